package cli

import (
	"regexp"
	"strings"
)

// Quote spells a word of a command line that the user is to paste into a shell.
func Quote(word string) string {
	if regexp.MustCompile(`^[\w@%+=:,./-]+$`).MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
