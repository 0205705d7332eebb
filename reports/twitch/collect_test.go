package twitch_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"earshot/internal/agent"
	"earshot/internal/helix/helixtest"
	"earshot/reports"
	"earshot/reports/reporttest"
)

// site is a folder with a config, which is run against the fake.
type site struct {
	t   *testing.T
	dir string
}

func (s site) write(name, text string) {
	s.t.Helper()
	path := filepath.Join(s.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		s.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

func (s site) collect() (string, error) {
	var said strings.Builder
	err := agent.RunOnce(s.t.Context(), &agent.ConfigFlags{Path: filepath.Join(s.dir, "twitch.yaml")}, &said)
	return said.String(), err
}

// expect runs a report as the command line does, with the config's tables, and compares its CSV without any period.
func (s site) expect(line string, want ...string) {
	s.t.Helper()
	c, err := agent.Load(filepath.Join(s.dir, "twitch.yaml"), nil)
	if err != nil {
		s.t.Fatal(err)
	}
	b := &reporttest.Backend{Tables: c.Report.Tables}
	if b.Backend, err = c.DefaultBackend().Queries(); err != nil {
		s.t.Fatal(err)
	}
	result := b.Run(s.t, line)
	rows := strings.Split(strings.TrimSpace(reporttest.CSV(s.t, result)), "\n")[1:]
	for i := range rows {
		if result.Columns[0] == reports.PeriodColumn {
			_, rows[i], _ = strings.Cut(rows[i], ",")
		}
	}
	if fmt.Sprintf("%q", rows) != fmt.Sprintf("%q", want) {
		s.t.Errorf("report %s gave %q, want %q", line, rows, want)
	}
}

func TestTheExample(t *testing.T) {
	server, s := helixtest.Start(t, 200), site{t, t.TempDir()}
	server.Streams[199].Login = "twitchdev"
	for _, name := range []string{"twitch.yaml", "twitch-watchlist.csv", "twitch-tags.csv"} {
		text, err := os.ReadFile("../../examples/" + name)
		if err != nil {
			t.Fatal(err)
		}
		s.write(name, string(text))
	}
	message := "@id=m1;tmi-sent-ts=1709640001000 :bob!b@b PRIVMSG #ada :hello\n"
	s.write("chat/ada/one.log", message+message)
	options := server.Options()
	for name, value := range map[string]string{
		"TWITCH_CLIENT_ID": helixtest.ClientID, "TWITCH_CLIENT_SECRET": helixtest.Secret,
		"TWITCH_API_URL": options.APIURL, "TWITCH_AUTH_URL": options.AuthURL, "IGDB_URL": options.IGDBURL, "FLOOR": "51",
	} {
		t.Setenv(name, value)
	}
	if said, err := s.collect(); err != nil || strings.Contains(said, helixtest.Secret) {
		t.Fatalf("%v\n%s", err, said)
	}
	for path, want := range map[string]int{"/oauth2/token": 1, "/helix/users": 3, "/helix/channels/followers": 102, "/helix/teams/channel": 102, "/v4/games": 1} {
		if got := server.Calls(path); got > want || got == 0 || server.Overruns() > 0 {
			t.Errorf("%s was called %d times, with %d overruns; want at most %d", path, got, server.Overruns(), want)
		}
	}
	s.expect("twitch-leaders --top 1", "Game 1,user0,200,3825")
	s.expect("twitch-games --where group=staff", "Game 5,1,1")
	s.expect("twitch-chat", "ada,1,1")
	s.expect("count --every all --dataset twitch_channels --distinct user_id --sum followers", "102,52490")
	s.expect("count --every all --dataset twitch_channels --where teams=crew --where partner=true", "34")
	s.expect("top --dataset twitch_games --by genres", "(none),101", "Puzzle,99")
	s.expect("top --dataset twitch_games --by developers --where rank=4", "Studio 7004,1")
	s.expect("twitch-tags", "Relaxed streams,151,18826")
	s.write("twitch-tags.csv", "tag;description\r\ncozy;Calm\r\n")
	s.expect("twitch-tags --where tag=Calm", "Calm,151,18826")
}

func streamsOnly(s site, server *helixtest.Server, options string) {
	s.write("twitch.yaml", "pipelines: [{inputs: [twitch: {"+server.YAML()+", "+options+"}], outputs: [store: {dir: store}]}]")
}

func TestOnlyCompleteSweepsEndStreams(t *testing.T) {
	server, s := helixtest.Start(t, 500), site{t, t.TempDir()}
	sweep := func(options string, complete bool, live string) {
		t.Helper()
		streamsOnly(s, server, options)
		if said, err := s.collect(); (err == nil) != complete || strings.Contains(said, "sweep is incomplete") == complete {
			t.Fatalf("%v\n%s", err, said)
		}
		s.expect("twitch-tags", "Cozy,"+live)
	}
	sweep("", true, "500,125250")
	server.Change(func() {
		server.Streams = server.Streams[2:]
		server.Fault = func(r helixtest.Request) helixtest.Fault {
			return map[int]helixtest.Fault{200: helixtest.Forbidden}[r.Offset]
		}
	})
	sweep("", false, "500,125250")
	sweep("game_ids: 1", true, "499,124750")
	sweep("channels: user7", true, "499,124750")
	server.Change(func() { server.Fault = nil })
	sweep("min_viewers: 400", true, "498,124251")
}

func TestALargeSweepWithEveryFault(t *testing.T) {
	server, s := helixtest.Start(t, 100_000), site{t, t.TempDir()}
	server.PerSecond = 300
	faults := map[int]helixtest.Fault{
		5_000: helixtest.ExpiredToken, 12_000: helixtest.TooManyRequests, 20_000: helixtest.Unavailable, 31_000: helixtest.RepeatedPage,
		42_000: helixtest.LoopToStart, 55_000: helixtest.EmptyPage, 60_000: helixtest.TooManyRequests, 77_000: helixtest.RepeatedPage,
		88_000: helixtest.RefusedCursor, 99_900: helixtest.LoopToStart,
	}
	server.Fault = func(r helixtest.Request) helixtest.Fault {
		defer delete(faults, r.Offset)
		return faults[r.Offset]
	}
	streamsOnly(s, server, "")
	if said, err := s.collect(); err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	s.expect("count --every all --dataset twitch_streams", "100000")
	s.expect("count --every all --dataset twitch_streams --distinct stream_id", "100000")
	if calls := server.Calls("/helix/streams"); server.Overruns() > 0 || calls > 1050 || len(faults) > 0 {
		t.Errorf("%d calls, %d of them over the limit; faults not met: %v", calls, server.Overruns(), faults)
	}
}
