// Package helixtest is a loopback stand-in for Twitch's token service, Helix and
// IGDB, with the limits that they document and the faults that their users report.
package helixtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"earshot/internal/config"
	"earshot/internal/helix"
)

// The credentials that the server accepts.
const (
	ClientID = "test-client"
	Secret   = "hunter2-of-the-test"
)

// Fault is something that goes wrong with one request.
type Fault int

// The faults. Those from EmptyPage on are for lists.
const (
	None Fault = iota
	ExpiredToken
	TooManyRequests
	Unavailable
	Forbidden
	CutOffReply
	EmptyPage
	RepeatedPage
	LoopToStart
	RefusedCursor
)

// Request is what a test knows of a call when it picks a fault.
type Request struct {
	Path string
	// Offset is how far into its list the page begins. Try counts the calls for this path and offset, from 1.
	Offset, Try int
}

// Server is the fake. Set its fields before the first call, or inside Change.
type Server struct {
	URL string
	// Streams are sorted by viewers.
	Streams []Stream
	// PerSecond is the rate limit. Twitch's window is a minute, which tests cannot wait for.
	PerSecond int
	Fault     func(Request) Fault

	mu        sync.Mutex
	tokens    int
	tries     map[Request]int
	calls     map[string]int
	window    int64
	spent     int
	igdbCalls []time.Time
	overruns  int
}

// Start serves this many invented streams until the test ends.
func Start(tb testing.TB, streams int) *Server {
	tb.Helper()
	s := &Server{Streams: Invent(streams), PerSecond: 800, tries: map[Request]int{}, calls: map[string]int{}}
	listener := httptest.NewServer(s)
	tb.Cleanup(listener.Close)
	s.URL = listener.URL
	return s
}

// Options point a client at the server.
func (s *Server) Options() helix.Options {
	return helix.Options{ClientID: ClientID, ClientSecret: config.Secret(Secret), APIURL: s.URL + "/helix", AuthURL: s.URL + "/oauth2", IGDBURL: s.URL + "/v4"}
}

// YAML is Options as entries of a flow mapping.
func (s *Server) YAML() string {
	return fmt.Sprintf("client_id: %s, client_secret: %s, api_url: '%[3]s/helix', auth_url: '%[3]s/oauth2', igdb_url: '%[3]s/v4'", ClientID, Secret, s.URL)
}

// Change runs change while no request is being served.
func (s *Server) Change(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// Calls returns how often a path, such as /helix/streams, was asked for.
func (s *Server) Calls(path string) (n int) {
	s.Change(func() { n = s.calls[path] })
	return n
}

// Overruns returns how many calls came although the rate limit was spent.
func (s *Server) Overruns() (n int) {
	s.Change(func() { n = s.overruns })
	return n
}

func (s *Server) token() string { return "token-" + strconv.Itoa(s.tokens) }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls[r.URL.Path]++
	if r.URL.Path == "/oauth2/token" {
		s.grant(w, r)
		return
	}
	fault := s.pickFault(r)
	if fault == ExpiredToken {
		s.tokens++
	}
	switch {
	case r.Header.Get("Client-Id") != ClientID || r.Header.Get("Authorization") != "Bearer "+s.token():
		refuse(w, http.StatusUnauthorized, "Invalid OAuth token")
	case r.URL.Path == "/v4/games":
		s.igdb(w, r)
	case !s.spend(w, fault == TooManyRequests):
		refuse(w, http.StatusTooManyRequests, "Too Many Requests")
	case fault == Unavailable:
		http.Error(w, "<html>upstream connect error</html>", http.StatusServiceUnavailable)
	case fault == Forbidden:
		refuse(w, http.StatusForbidden, "not for "+r.Header.Get("Authorization"))
	case fault == CutOffReply:
		fmt.Fprint(w, `{"data":[{"id":"1`)
	default:
		s.helix(w, strings.TrimPrefix(r.URL.Path, "/helix"), r.URL.Query(), fault)
	}
}

func (s *Server) pickFault(r *http.Request) Fault {
	if s.Fault == nil {
		return None
	}
	request := Request{Path: r.URL.Path}
	request.Offset, _ = offsetOf(r.URL.Query().Get("after"))
	s.tries[request]++
	request.Try = s.tries[request]
	return s.Fault(request)
}

func (s *Server) grant(w http.ResponseWriter, r *http.Request) {
	switch secret := r.PostFormValue("client_secret"); {
	case r.PostFormValue("client_id") != ClientID || r.PostFormValue("grant_type") != "client_credentials":
		refuse(w, http.StatusBadRequest, "invalid client")
	case secret != Secret:
		refuse(w, http.StatusForbidden, "invalid client secret "+secret)
	default:
		s.tokens++
		fmt.Fprintf(w, `{"access_token":%q,"expires_in":5011271,"token_type":"bearer"}`, s.token())
	}
}

// spend takes a point from the bucket. Drained stands for another program that has used them all.
func (s *Server) spend(w http.ResponseWriter, drained bool) bool {
	now := time.Now()
	if now.Unix() != s.window {
		s.window, s.spent = now.Unix(), 0
	}
	if s.spent >= s.PerSecond {
		s.overruns++
	}
	if drained {
		s.spent = s.PerSecond
	}
	s.spent++
	w.Header().Set("Date", now.UTC().Format(http.TimeFormat))
	w.Header().Set("Ratelimit-Limit", strconv.Itoa(s.PerSecond))
	w.Header().Set("Ratelimit-Remaining", strconv.Itoa(max(0, s.PerSecond-s.spent)))
	w.Header().Set("Ratelimit-Reset", strconv.FormatInt(s.window+1, 10))
	return s.spent <= s.PerSecond
}

func refuse(w http.ResponseWriter, status int, message string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"error":%q,"status":%d,"message":%q}`, http.StatusText(status), status, message)
}

func reply[T any](w http.ResponseWriter, body T) { _ = json.NewEncoder(w).Encode(body) }
