package helixtest

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Games is how many categories there are. Category n has the id n, the name "Game n" and, if n is even, the IGDB id 7000+n.
const Games = 250

const (
	maxIDs    = 100
	firstUser = 500_000
)

// Stream is a live stream as the API reference spells it. The fake shares no record type with the client.
type Stream struct {
	ID        string   `json:"id"`
	UserID    string   `json:"user_id"`
	Login     string   `json:"user_login"`
	Name      string   `json:"user_name"`
	GameID    string   `json:"game_id"`
	Game      string   `json:"game_name"`
	Type      string   `json:"type"`
	Title     string   `json:"title"`
	Tags      []string `json:"tags"`
	Viewers   int      `json:"viewer_count"`
	StartedAt string   `json:"started_at"`
	Language  string   `json:"language"`
	Thumbnail string   `json:"thumbnail_url"`
	TagIDs    []string `json:"tag_ids"`
}

// Invent returns streams with n, n-1 … 1 viewers. Stream i is by "user<i>", who has 10·i
// followers, plays category i%5+1, speaks German if i is odd, and is a partner in the team "crew" if i%3 is 0.
func Invent(n int) []Stream {
	streams, started := make([]Stream, n), time.Now().UTC().Add(-time.Hour).Format(time.RFC3339)
	for i := range streams {
		number, game := strconv.Itoa(i), strconv.Itoa(i%5+1)
		streams[i] = Stream{
			ID: "9" + number, UserID: strconv.Itoa(firstUser + i), Login: "user" + number, Name: "User" + number,
			GameID: game, Game: "Game " + game, Type: "live", Title: "Day " + number, Tags: []string{"Cozy"}, Viewers: n - i,
			StartedAt: started, Language: []string{"en", "de"}[i%2], Thumbnail: "{width}x{height}.jpg", TagIDs: []string{},
		}
	}
	return streams
}

type game struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	IGDBID string `json:"igdb_id"`
}

func games() (all []game) {
	for n := 1; n <= Games; n++ {
		all = append(all, game{strconv.Itoa(n), "Game " + strconv.Itoa(n), []string{strconv.Itoa(7000 + n), ""}[n%2]})
	}
	return all
}

var validLogin = regexp.MustCompile(`^[a-z0-9]\w{0,24}$`)

func (s *Server) helix(w http.ResponseWriter, path string, query url.Values, fault Fault) {
	for key, values := range query {
		malformed := strings.HasSuffix(key, "login") && slices.ContainsFunc(values, func(v string) bool { return !validLogin.MatchString(v) })
		if len(values) > maxIDs || malformed {
			refuse(w, http.StatusBadRequest, "Malformed query params.")
			return
		}
	}
	asked := func(key, value string) bool { return !query.Has(key) || slices.Contains(query[key], value) }
	user, _ := strconv.Atoi(query.Get("broadcaster_id"))
	switch user -= firstUser; path {
	case "/streams":
		streams := s.Streams
		if query.Has("game_id") || query.Has("language") || query.Has("user_login") {
			streams = slices.DeleteFunc(slices.Clone(streams), func(s Stream) bool {
				return !asked("game_id", s.GameID) || !asked("language", s.Language) || !asked("user_login", s.Login)
			})
		}
		list(w, streams, query, fault, s.calls["/helix"+path])
	case "/games/top":
		list(w, games(), query, fault, s.calls["/helix"+path])
	case "/games":
		list(w, slices.DeleteFunc(games(), func(g game) bool { return !asked("name", g.Name) }), url.Values{"first": {"100"}}, None, 0)
	case "/users":
		users(w, query)
	case "/channels/followers":
		fmt.Fprintf(w, `{"total":%d,"data":[],"pagination":{}}`, 10*user)
	case "/teams/channel":
		if user%3 == 0 {
			fmt.Fprint(w, `{"data":[{"id":"6","team_name":"crew","team_display_name":"The Crew"}]}`)
		} else {
			fmt.Fprint(w, `{"data":null}`)
		}
	default:
		refuse(w, http.StatusNotFound, "")
	}
}

func users(w http.ResponseWriter, query url.Values) {
	var records []string
	add := func(i int, err error) {
		if err == nil && i >= 0 {
			records = append(records, fmt.Sprintf(`{"id":"%d","login":"user%d","display_name":"User%[2]d","type":"","broadcaster_type":%q,"created_at":"2016-12-14T20:32:28Z"}`,
				firstUser+i, i, []string{"partner", "affiliate", ""}[i%3]))
		}
	}
	for _, id := range query["id"] {
		n, err := strconv.Atoi(id)
		add(n-firstUser, err)
	}
	for _, login := range query["login"] {
		add(strconv.Atoi(strings.TrimPrefix(login, "user")))
	}
	fmt.Fprintf(w, `{"data":[%s]}`, strings.Join(records, ","))
}

func offsetOf(cursor string) (offset int, err error) {
	if cursor != "" {
		text, _ := base64.StdEncoding.DecodeString(cursor)
		_, err = fmt.Sscanf(string(text), "%d/", &offset)
	}
	return offset, err
}

// list serves a page. The serial makes every cursor differ, as Twitch's may.
func list[T any](w http.ResponseWriter, all []T, query url.Values, fault Fault, serial int) {
	size, _ := strconv.Atoi(cmp.Or(query.Get("first"), "20"))
	from, err := offsetOf(query.Get("after"))
	if err != nil || size < 1 || size > maxIDs || fault == RefusedCursor {
		refuse(w, http.StatusBadRequest, "Invalid cursor or page size")
		return
	}
	switch fault {
	case RepeatedPage:
		from = max(0, from-size)
	case EmptyPage:
		size = 0
	}
	var body struct {
		Data       []T               `json:"data"`
		Pagination map[string]string `json:"pagination"`
	}
	next := min(from+size, len(all))
	body.Data, body.Pagination = append([]T{}, all[min(from, next):next]...), map[string]string{}
	if fault == LoopToStart {
		next = 0
	}
	if next < len(all) {
		body.Pagination["cursor"] = base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%d/%d", next, serial))
	}
	reply(w, body)
}

var igdbQuery = regexp.MustCompile(`^fields [\w.,]+; where id = \(([\d,]+)\);(?: limit (\d+);)?$`)

// igdb knows every game but 7002, and gives ten unless asked for more.
func (s *Server) igdb(w http.ResponseWriter, r *http.Request) {
	s.igdbCalls = append(s.igdbCalls, time.Now())
	if n := len(s.igdbCalls); n > 4 && time.Since(s.igdbCalls[n-5]) < time.Second {
		s.overruns++
		refuse(w, http.StatusTooManyRequests, "Too Many Requests")
		return
	}
	body, _ := io.ReadAll(r.Body)
	match := igdbQuery.FindStringSubmatch(string(body))
	if r.Method != http.MethodPost || match == nil {
		refuse(w, http.StatusBadRequest, "Syntax Error")
		return
	}
	limit, _ := strconv.Atoi(cmp.Or(match[2], "10"))
	var records []string
	for id := range strings.SplitSeq(match[1], ",") {
		if id != "7002" && len(records) < limit {
			records = append(records, `{"id":`+id+`,"first_release_date":1431993600,"total_rating":81.5,"genres":[{"id":9,"name":"Puzzle"}],`+
				`"involved_companies":[{"id":1,"company":{"id":2,"name":"Studio `+id+`"},"developer":true,"publisher":false}]}`)
		}
	}
	fmt.Fprintf(w, "[%s]", strings.Join(records, ","))
}
