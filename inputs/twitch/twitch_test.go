package twitch

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"earshot/event"
	"earshot/inputs"
	"earshot/inputs/inputtest"
	"earshot/internal/config"
	"earshot/internal/helix/helixtest"
	"earshot/internal/plugin"
	"earshot/internal/testenv"
	"earshot/internal/twitchevent"
)

type outcome struct {
	events  []*event.Event
	said    string
	damaged bool
}

func (o outcome) all(name event.Name) (values []string) {
	for _, e := range o.events {
		if e.Get(name).Present() {
			values = append(values, e.GetText(name))
		}
	}
	return values
}

// once runs one sweep, and checks what must hold for any.
func once(t *testing.T, env plugin.Env, options string) outcome {
	t.Helper()
	var said strings.Builder
	env.Once, env.Log = true, slog.New(slog.NewTextHandler(&said, nil))
	in, err := inputtest.Build("twitch: {"+options+"}", env)
	if err != nil {
		t.Fatal(err)
	}
	sink := &inputtest.Sink{}
	if err := in.Run(t.Context(), sink); err != nil {
		t.Fatal(err)
	}
	o := outcome{sink.Events(), said.String() + in.(inputs.Reporter).Status().LastError, env.Counters.Counts().Damaged > 0}
	if strings.Contains(o.said, "hunter2") || strings.Contains(o.said, "token-") {
		t.Errorf("a secret is in the log: %s", o.said)
	}
	ids := o.all(twitchevent.StreamID)
	if len(sortedSet(slices.Clone(ids))) != len(ids) || len(o.all(twitchevent.CapturedAt)) != len(o.events) {
		t.Error("a stream came twice, or a record has no captured_at")
	}
	return o
}

func TestFaults(t *testing.T) {
	const streams = 1250
	at := func(offset, tries int, fault helixtest.Fault) func(helixtest.Request) helixtest.Fault {
		return func(r helixtest.Request) helixtest.Fault {
			if r.Offset == offset && r.Try <= tries {
				return fault
			}
			return helixtest.None
		}
	}
	for name, c := range map[string]struct {
		fault func(helixtest.Request) helixtest.Fault
		want  int
		says  string
	}{
		"expired token":         {at(300, 1, helixtest.ExpiredToken), streams, ""},
		"429":                   {at(300, 1, helixtest.TooManyRequests), streams, ""},
		"503":                   {at(300, 2, helixtest.Unavailable), streams, ""},
		"cut-off reply":         {at(300, 1, helixtest.CutOffReply), streams, ""},
		"empty pages":           {at(300, 20, helixtest.EmptyPage), streams, ""},
		"repeated pages":        {at(300, 3, helixtest.RepeatedPage), streams, ""},
		"one loop":              {at(1100, 1, helixtest.LoopToStart), streams, ""},
		"cursor refused once":   {at(300, 1, helixtest.RefusedCursor), streams, ""},
		"endless loop":          {at(1200, 99, helixtest.LoopToStart), streams, "its cursor loops"},
		"endless empty pages":   {at(300, 999, helixtest.EmptyPage), 300, "could not be followed"},
		"cursor always refused": {at(300, 99, helixtest.RefusedCursor), 300, "its cursor was refused"},
		"forbidden halfway":     {at(700, 99, helixtest.Forbidden), 700, "403 Forbidden"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := helixtest.Start(t, streams)
			server.Fault = c.fault
			o := once(t, plugin.TestEnv(), server.YAML())
			if len(o.events) != c.want || server.Overruns() > 0 || !strings.Contains(o.said, c.says) {
				t.Errorf("%d events, %d overruns; it said %s", len(o.events), server.Overruns(), o.said)
			}
			if marked := len(o.all(twitchevent.SweepScope)) > 0; marked != (c.says == "") || o.damaged == marked {
				t.Errorf("marked complete: %v; damaged: %v", marked, o.damaged)
			}
		})
	}
}

func TestScopes(t *testing.T) {
	server := helixtest.Start(t, 1000)
	for options, want := range map[string]string{
		"min_viewers: 801":                      "200 events, 3 calls, [min_viewers=801]",
		"games: Game 2, languages: DE":          "100 events, 1 calls, [game_id=2&language=de&min_viewers=0]",
		"game_ids: [1, 2], games: [Game 1]":     "400 events, 4 calls, [game_id=1&game_id=2&min_viewers=0]",
		"channels: ['https://twitch.tv/User3']": "1 events, 1 calls, [min_viewers=0&user_login=user3]",
		"channels: [asleep]":                    "1 events, 1 calls, [min_viewers=0&user_login=asleep]",
		"channels: []":                          "0 events, 0 calls, []",
		"games: Chest":                          "0 events, 0 calls, []",
	} {
		before := server.Calls("/helix/streams")
		o := once(t, plugin.TestEnv(), server.YAML()+", "+options)
		if got := fmt.Sprintf("%d events, %d calls, %v", len(o.events), server.Calls("/helix/streams")-before, o.all(twitchevent.SweepScope)); got != want {
			t.Errorf("%s: got %s, want %s", options, got, want)
		}
	}
	if n := server.Calls("/oauth2/token"); n != 1 {
		t.Errorf("one application's inputs asked for %d tokens", n)
	}
}

func TestChannelsFromATable(t *testing.T) {
	server, list := helixtest.Start(t, 120), "login\nnot a login\nclosed\n"
	for i := range 150 {
		list += fmt.Sprintf("@User%d\n", i)
	}
	path, env := filepath.Join(t.TempDir(), "list.csv"), plugin.TestEnv()
	if err := os.WriteFile(path, []byte(list), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := config.DecodeText("list: "+path, &env.Tables); err != nil {
		t.Fatal(err)
	}
	if o := once(t, env, server.YAML()+", channels_table: list"); len(o.events) != 120 || len(o.all(twitchevent.SweepScope)) != 2 || !strings.Contains(o.said, "not a login") {
		t.Errorf("%d streams; it said %s", len(o.events), o.said)
	}
	o := once(t, env, server.YAML()+", channels_table: list, collect: channels")
	if len(o.all(twitchevent.Followers)) != 150 || len(o.all(twitchevent.Teams)) != 50 || server.Calls("/helix/users") != 2 {
		t.Errorf("%d channels in %d calls; it said %s", len(o.events), server.Calls("/helix/users"), o.said)
	}
}

func TestWithheldFollowers(t *testing.T) {
	server := helixtest.Start(t, 0)
	server.Fault = func(r helixtest.Request) helixtest.Fault {
		return map[string]helixtest.Fault{"/helix/channels/followers": helixtest.Forbidden}[r.Path]
	}
	o := once(t, plugin.TestEnv(), server.YAML()+", collect: channels, channels: [user0, user1]")
	if got := fmt.Sprint(o.all(twitchevent.Partner), o.all(twitchevent.Followers), server.Calls("/helix/channels/followers")); got != "[true false] [] 1" || !strings.Contains(o.said, "withholds") {
		t.Errorf("got %s; it said %s", got, o.said)
	}
}

func TestAWrongSecret(t *testing.T) {
	options := strings.Replace(helixtest.Start(t, 1).YAML(), helixtest.Secret, "hunter2-wrong", 1)
	if o := once(t, plugin.TestEnv(), options); len(o.events) > 0 || !o.damaged || !strings.Contains(o.said, "check client_id and client_secret") {
		t.Errorf("got %+v", o)
	}
	in, _ := inputtest.Build("twitch: {"+options+"}", plugin.TestEnv())
	if err := in.(plugin.Prober).Probe(t.Context()); err == nil {
		t.Error("the probe passed")
	}
}

func TestScheduleAndTrigger(t *testing.T) {
	server, sink := helixtest.Start(t, 0), &inputtest.Sink{}
	in, err := inputtest.Build("twitch: {"+server.YAML()+", collect: games, top: 130, schedule: 1h}", plugin.TestEnv())
	if err != nil {
		t.Fatal(err)
	}
	inputtest.Start(t, in, sink)
	if last := sink.Await(t, 130)[129]; last.GetText(twitchevent.Rank) != "130" || last.GetText(twitchevent.Game) != "Game 130" {
		t.Errorf("the last game is %s", new(event.Encoder).Append(nil, last))
	}
	testenv.Eventually(t, "the trigger to be taken", in.(inputs.Poller).Trigger)
	sink.Await(t, 260)
	if status := in.(inputs.Reporter).Status(); status.LastRun.IsZero() || status.NextRun.Sub(status.LastRun).Minutes() < 58 {
		t.Errorf("the status is %+v", status)
	}
}

func TestBadOptions(t *testing.T) {
	server := helixtest.Start(t, 0)
	for options, want := range map[string]string{
		"collect: channels":              "needs channels or channels_table",
		"collect: games, min_viewers: 5": "do not go with collect: games",
		"channels: [Ada Lovelace]":       "expected a login",
		"game_ids: [Chess]":              "names go under games",
		"languages: [English]":           "expected a code",
		"channels_table: list":           "declare it under tables",
		"schedule: often":                "expected an interval",
	} {
		if _, err := inputtest.Build("twitch: {"+server.YAML()+", "+options+"}", plugin.TestEnv()); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", options, err)
		}
	}
}
