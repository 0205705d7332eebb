package kv

import (
	"errors"
	"strings"
)

var errSeparators = errors.New("expected one or more ASCII characters")

// role is what a byte does between pairs.
type role uint8

const (
	plain role = iota
	blank
	endsKey
	endsPair
)

// next reads one pair. A word with no value gives no key.
func (f *filter) next(text string) (key, value, rest string) {
	i := 0
	for i < len(text) && f.role[text[i]] < endsKey {
		i++
	}
	key = strings.Trim(text[:i], " ")
	spaced := i < len(text) && text[i] == ' '
	for i+1 < len(text) && text[i] == ' ' && (text[i+1] == ' ' || f.role[text[i+1]] == endsKey) {
		i++
	}
	if i == len(text) || f.role[text[i]] != endsKey {
		return "", "", text[min(i+1, len(text)):]
	}
	// Where a space ends pairs, "a= b=1" has an empty value, and "a = 1" has not.
	if text = text[i+1:]; spaced || f.role[' '] == blank {
		text = strings.TrimLeft(text, " ")
	}
	value, rest = f.value(text)
	return key, value, rest
}

func (f *filter) value(text string) (value, rest string) {
	if end := f.closer(text); end > 0 {
		return text[1:end], text[end+1:]
	}
	i := 0
	for i < len(text) && f.role[text[i]] != endsPair {
		i++
	}
	return text[:i], text[min(i+1, len(text)):]
}

// closer returns where a quoted value ends, or 0 if text begins with none.
func (f *filter) closer(text string) int {
	const openers, closers, quotes = `"'([<`, `"')]>`, 2
	kind := strings.Index(openers, text[:min(1, len(text))])
	if text == "" || kind < 0 || kind >= quotes && !f.IncludeBrackets {
		return 0
	}
	for i := 1; ; i++ {
		next := strings.IndexByte(text[i:], closers[kind])
		if i += next; next < 0 {
			return 0
		}
		if backslashes := i - len(strings.TrimRight(text[:i], `\`)); backslashes%2 == 1 {
			continue
		}
		if i+1 < len(text) && f.role[text[i+1]] != endsPair && text[i+1] != ' ' {
			return 0
		}
		return i
	}
}
