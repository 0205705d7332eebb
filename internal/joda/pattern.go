// Package joda reads the date patterns that Logstash uses, such as dd/MMM/yyyy:HH:mm:ss Z.
package joda

import (
	"fmt"
	"strings"
)

// Token is a run of one pattern letter, or literal text when Letter is 0.
type Token struct {
	Letter byte
	Count  int
	Text   string
	// joined is set when digits follow at once, so that only Count tells where this number ends.
	joined bool
}

// Tokenize splits a pattern. Text in single quotes is literal, and two quotes are one.
func Tokenize(pattern string) ([]Token, error) {
	var tokens []Token
	quoted := false
	for rest := pattern; rest != ""; {
		c, size := rest[0], 1
		switch {
		case strings.HasPrefix(rest, "''"):
			tokens, size = addLiteral(tokens, "'"), 2
		case c == '\'':
			quoted = !quoted
		case !quoted && c|0x20 >= 'a' && c|0x20 <= 'z':
			size = len(rest) - len(strings.TrimLeft(rest, rest[:1]))
			tokens = append(tokens, Token{Letter: c, Count: size})
		default:
			tokens = addLiteral(tokens, rest[:1])
		}
		rest = rest[size:]
	}
	if quoted {
		return nil, fmt.Errorf("date pattern %q has a quote that is never closed", pattern)
	}
	return tokens, nil
}

func addLiteral(tokens []Token, text string) []Token {
	if last := len(tokens) - 1; last >= 0 && tokens[last].Letter == 0 {
		tokens[last].Text += text
		return tokens
	}
	return append(tokens, Token{Text: text})
}
