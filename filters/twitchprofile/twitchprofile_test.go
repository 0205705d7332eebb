package twitchprofile

import (
	"fmt"
	"maps"
	"testing"

	"earshot/event"
	"earshot/filters/filtertest"
	_ "earshot/filters/json"
	"earshot/internal/helix/helixtest"
	"earshot/internal/plugin"
	"earshot/internal/twitchevent"
)

func TestLookUpsAreBatchedRememberedAndRetried(t *testing.T) {
	server, env := helixtest.Start(t, 0), plugin.TestEnv()
	server.Fault = func(r helixtest.Request) helixtest.Fault {
		return map[helixtest.Request]helixtest.Fault{{Path: "/helix/users", Try: 1}: helixtest.Forbidden}[r]
	}
	chain, err := filtertest.Build("[json, twitch_profile: {"+server.YAML()+", teams: false}]", env)
	if err != nil {
		t.Fatal(err)
	}
	worker := chain.NewWorker()
	for turn, want := range []struct{ channels, calls int }{{51, 3}, {100, 4}, {0, 4}} {
		batch := event.NewBatch()
		for i := range 150 {
			batch.AddLine(event.ID{}, fmt.Sprintf(`{"user_id":"%d","viewers":5}`, 500_000+i))
		}
		for _, line := range []string{`{"channel":"User999"}`, `{"channel":"user999"}`, `{"channel":"closed"}`, `{"sweep_scope":"x"}`} {
			batch.AddLine(event.ID{}, line)
		}
		worker.Run(batch, uint64(turn))
		if len(batch.Events) != want.channels || server.Calls("/helix/users") != want.calls {
			t.Fatalf("batch %d: %d channels after %d calls, want %+v", turn, len(batch.Events), server.Calls("/helix/users"), want)
		}
		for _, e := range batch.Events {
			if e.GetText(twitchevent.Login) != fmt.Sprint("user", e.Get(twitchevent.Followers).Int()/10) || e.Get(twitchevent.Viewers).Present() {
				t.Fatalf("got %s", new(event.Encoder).Append(nil, e))
			}
		}
	}
	want := map[string]int64{"the channel's look-up failed": 100, "Twitch has no such channel": 1, "names no channel": 3, "the channel was looked up recently": 207}
	if got := env.Counters.Counts().Dropped; !maps.Equal(got, want) || server.Calls("/helix/teams/channel") > 0 {
		t.Errorf("dropped %v", got)
	}
}
