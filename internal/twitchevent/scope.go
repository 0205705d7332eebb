package twitchevent

import (
	"net/url"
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
