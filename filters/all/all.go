// Package all links in every one of the filters, with a file for each.
package all
