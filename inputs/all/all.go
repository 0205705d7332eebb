// Package all links in every one of the inputs, with a file for each.
package all
