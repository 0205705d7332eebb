// Package credentials knows which URL parameters hold secrets, and hides their values.
package credentials

import (
	"slices"
	"strings"

	"earshot/event"
	"earshot/internal/percent"
)

// Redacted stands in for a credential's value.
const Redacted = "REDACTED"

// maxNesting is how many URLs deep, each escaped inside the one before, a credential is looked for.
const maxNesting = 3

// Names adds parameter names to the built-in ones. The zero Names has only those.
type Names []string

// Has reports whether a parameter of this name holds a credential. Names are
// judged by their words, so that api_key and X-Amz-Signature do, and keyword and author do not.
func (n Names) Has(name string) bool {
	var room [32]byte
	word := room[:0]
	for i := range len(name) {
		c := name[i]
		isLetter := c|0x20-'a' < 26
		if !isLetter || c < 'a' && i > 0 && name[i-1] >= 'a' {
			if secretWord(word) {
				return true
			}
			word = word[:0]
		}
		if isLetter && len(word) < len(room) {
			word = append(word, c|0x20)
		}
	}
	return secretWord(word) || strings.EqualFold(name, "md5") ||
		slices.ContainsFunc(n, func(extra string) bool { return strings.EqualFold(extra, name) })
}

var secretEndings = [...]string{"token", "secret", "password", "passwd", "signature", "email", "credential", "credentials"}

func secretWord(word []byte) bool {
	switch string(word) {
	case "key", "apikey", "accesskey", "authkey", "secretkey", "privatekey", "feedkey", "userkey", "licensekey",
		"auth", "oauth", "authorization", "authcode", "bearer", "jwt", "otp", "pass", "passcode", "passphrase", "pw", "pwd",
		"sig", "hmac", "policy", "hdnts", "hdnea", "hdntl", "mail", "phpsessid", "jsessionid", "tokenid", "emailaddress":
		return true
	}
	for i := 0; len(word) >= len("token") && i < len(secretEndings); i++ {
		if ending := secretEndings[i]; len(word) >= len(ending) && word[len(word)-1] == ending[len(ending)-1] &&
			string(word[len(word)-len(ending):]) == ending {
			return true
		}
	}
	return false
}

// Redact hides the credentials in text that holds URLs: parameters' values, and
// user:password before a host. It allocates only when it finds one.
func (n Names) Redact(text string) string { return n.redact(text, maxNesting) }

func (n Names) redact(text string, nesting int) string {
	text = redactUser(text)
	var out []byte
	copied := 0
	for at := 0; ; {
		equals := strings.IndexByte(text[at:], '=')
		if equals < 0 {
			break
		}
		name := text[at : at+equals]
		name = name[lastSeparator(name)+1:]
		at += equals + 1
		end := at
		if n.hasEscaped(name) {
			end += valueLength(text[at:], '&')
		} else if value := text[at : at+valueLength(text[at:], '=')]; nesting > 0 && n.hides(value, nesting-1) {
			end += len(value)
		}
		if end > at && text[at:end] != Redacted {
			out = append(append(slices.Grow(out, len(text)-copied+len(Redacted)), text[copied:at]...), Redacted...)
			copied = end
		}
		at = end
	}
	if out == nil {
		return text
	}
	return event.View(append(out, text[copied:]...))
}

func (n Names) hasEscaped(name string) bool {
	if !percent.Path.Escaped(name) {
		return n.Has(name)
	}
	return n.Has(event.View(percent.Path.Append(nil, name)))
}

// hides reports whether an escaped value is a URL with a credential of its own.
func (n Names) hides(value string, nesting int) bool {
	if !percent.Path.Escaped(value) || !strings.Contains(value, "%3D") && !strings.Contains(value, "%3d") && !strings.Contains(value, "%253") {
		return false
	}
	decoded := "=" + event.View(percent.Path.Append(nil, value))
	return n.redact(decoded, nesting) != decoded
}

func lastSeparator(text string) int {
	i := len(text) - 1
	for i >= 0 && text[i] != '&' && text[i] != '?' && text[i] != ';' && text[i] != '#' && text[i] != '/' && text[i] != ' ' {
		i--
	}
	return i
}

// valueLength returns where a part of a URL ends: at stop, or where the next parameter or the URL does.
func valueLength(text string, stop byte) int {
	for i := range len(text) {
		if c := text[i]; c == stop || c == '?' || c <= '&' && (c == '&' || c == '#' || c == ' ' || c == '"') {
			return i
		}
	}
	return len(text)
}

func redactUser(text string) string {
	if strings.IndexByte(text, '@') < 0 {
		return text
	}
	scheme, rest, found := strings.Cut(text, "://")
	at := strings.LastIndexByte(rest[:valueLength(rest, '/')], '@')
	if !found || at < 0 || rest[:at] == Redacted {
		return text
	}
	return scheme + "://" + Redacted + rest[at:]
}
