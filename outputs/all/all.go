// Package all links in every one of the outputs, with a file for each.
package all
