package twitchevent

import (
	"net/url"
	"slices"
	"strconv"
)

// Scope is the set of streams that one sweep asks for. An empty list stands for all.
type Scope struct {
	GameIDs, Languages, Logins []string
	MinViewers                 int64
}

// Query returns the scope's parameters for Get Streams.
func (s Scope) Query() url.Values {
	return url.Values{"game_id": s.GameIDs, "language": s.Languages, "user_login": s.Logins}
}

// String returns the value of sweep_scope, such as "game_id=743&min_viewers=45". Reports read it back.
func (s Scope) String() string {
	query := s.Query()
	query.Set("min_viewers", strconv.FormatInt(s.MinViewers, 10))
	return query.Encode()
}

// ParseScope reads what String wrote. It reports false for a scope with a limit that this release does not know.
func ParseScope(text string) (Scope, bool) {
	query, _ := url.ParseQuery(text) // what is malformed is left out, and so fails the comparison
	s := Scope{GameIDs: query["game_id"], Languages: query["language"], Logins: query["user_login"]}
	s.MinViewers, _ = strconv.ParseInt(query.Get("min_viewers"), 10, 64)
	return s, s.String() == text
}

// Covers reports whether a stream of one of the scope's channels is in the scope.
func (s Scope) Covers(gameID, language string, viewers int64) bool {
	return viewers >= s.MinViewers &&
		(len(s.GameIDs) == 0 || slices.Contains(s.GameIDs, gameID)) && (len(s.Languages) == 0 || slices.Contains(s.Languages, language))
}
