package listener

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"earshot/internal/config"
)

// MinTokenLength is the shortest token that may guard a listener off loopback.
const MinTokenLength = 16

// CheckToken refuses a token that strangers could guess.
func CheckToken(a Address, token config.Secret) error {
	if token == "" || a.Loopback() || len(token.Reveal()) >= MinTokenLength {
		return nil
	}
	return config.At("token", fmt.Errorf("a token off loopback needs at least %d characters; `openssl rand -hex 16` makes one", MinTokenLength))
}

// Guard lets a request through only if it has the token, when there is one, and
// is not a change asked for by a web page of another origin. Without a token, a
// loopback listener also answers only to loopback names: a page could otherwise
// point its own name at 127.0.0.1 and become the same origin.
func Guard(a Address, token config.Secret, next http.Handler) http.Handler {
	next = http.NewCrossOriginProtection().Handler(next)
	want := sha256.Sum256([]byte(token.Reveal()))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case token != "" && !carries(r, want):
			w.Header().Set("WWW-Authenticate", `Basic realm="earshot"`)
			w.Header().Set("Connection", "close")
			http.Error(w, "expected the token, as `Authorization: Bearer TOKEN` or as the password of any user", http.StatusUnauthorized)
		case token == "" && a.Loopback() && !isLoopback((&url.URL{Host: r.Host}).Hostname()):
			http.Error(w, "without a token, this listener answers only to localhost or a loopback address", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// carries compares hashes, so that the time taken tells nothing of the token, not even its length.
func carries(r *http.Request, want [sha256.Size]byte) bool {
	matches := 0
	for _, offered := range offeredTokens(r) {
		got := sha256.Sum256([]byte(offered))
		matches |= subtle.ConstantTimeCompare(got[:], want[:])
	}
	return matches == 1
}

func offeredTokens(r *http.Request) []string {
	scheme, value, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	value = strings.TrimSpace(value)
	// Basic and Elasticsearch's ApiKey are both base64 of NAME:SECRET.
	pair, _ := base64.StdEncoding.DecodeString(value)
	_, secret, _ := strings.Cut(string(pair), ":")
	switch strings.ToLower(scheme) {
	case "bearer":
		return []string{value}
	case "basic":
		return []string{secret}
	case "apikey":
		return []string{value, secret}
	default:
		return nil
	}
}
