package twitch_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"earshot/reports/reporttest"
)

func log(preset string, lines ...string) reporttest.Log {
	return reporttest.Log{Filters: "[preset: " + preset + "]", Lines: strings.Join(lines, "\n")}
}

func TestWorkedArchive(t *testing.T) {
	archive, err := os.ReadFile("testdata/twitch-archive.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	reporttest.Both(t, []reporttest.Log{log("twitch-streams", string(archive))}, func(t *testing.T, b *reporttest.Backend) {
		result := b.Expect(t, "twitch-channels --explain", "period,channel,median_viewers,hours_streamed,hours_watched", "2020-05-01,ada,250.00,1.50,4700.00")
		if notes := strings.Join(result.Notes, "\n"); !strings.Contains(notes, "could not be parsed are left out: 1") {
			t.Errorf("the cut-off line is not in the notes:\n%s", notes)
		}
		var left []int64
		for _, step := range result.Funnel {
			left = append(left, step.Left)
		}
		if fmt.Sprint(left) != "[6 6 6 5 4]" {
			t.Errorf("the funnel is %+v", result.Funnel)
		}
		b.Expect(t, "twitch-categories", "period,channel,category,hours_streamed", "2020-05-01,ada,Chess,1.00", "2020-05-01,ada,Just Chatting,0.50")
		b.Expect(t, "twitch-categories --top 1", "period,channel,category,hours_streamed", "2020-05-01,ada,Chess,1.00")
		b.Expect(t, "twitch-channels --every hour --to 2020-05-01T12:00:00Z --change", "period,channel,median_viewers,hours_streamed,hours_watched,change,change_percent",
			"2020-05-01T10:00:00Z,ada,150.00,1.00,2375.00,,", "2020-05-01T11:00:00Z,ada,4650.00,0.50,2325.00,4500.00,3000.00")
		if _, err := b.Try(t, "twitch-games --from 2020-05-01"); err == nil {
			t.Error("a report on a moment took --from")
		}
	})
}

// seen is a sample at a time of day on 5 October 2026.
func seen(clock, login, game string, viewers int, more string) string {
	return fmt.Sprintf(`{"captured_at":"2026-10-05T%sZ","id":"s-%s","user_login":%[2]q,"game_id":"%[5]d","game_name":%[3]q,"viewer_count":%[4]d%[6]s}`,
		clock, login, game, viewers, len(game), more)
}

func swept(clock, scope string) string {
	return fmt.Sprintf(`{"captured_at":"2026-10-05T%s.500Z","sweep_started":"2026-10-05T%[1]sZ","sweep_scope":%q}`, clock, scope)
}

func TestWhatIsLive(t *testing.T) {
	logs := []reporttest.Log{log("twitch-streams",
		seen("11:50:00", "ada", "Go", 1, `,"tags":["Old"]`),
		seen("12:00:00", "ada", "Chess", 500, `,"language":"en","tags":["Cozy","English"],"started_at":"2026-10-05T11:45:00Z","title":"Hi"`),
		seen("12:00:00", "bob", "Chess", 40, `,"language":"de","tags":["Cozy"],"started_at":"2026-10-05T11:44:59Z"`),
		seen("12:00:00", "cy", "Go", 300, `,"language":"en"`),
		seen("12:00:00", "di", "Go", 7, `,"language":"fr"`),
		seen("12:00:00", "eve", "Go", 6, `,"language":"en"`),
		seen("12:00:00", "rex", "Go", 9000, `,"type":"rerun"`),
		swept("12:01:00", "min_viewers=0&user_login=bob&user_login=zed"),
		swept("12:02:00", "language=fr&min_viewers=0"),
		swept("12:03:00", "game_id=5&min_viewers=0"),
		swept("12:04:00", "min_viewers=45"),
		swept("12:05:00", "min_viewers=0&something_new=1"),
	)}
	reporttest.Both(t, logs, func(t *testing.T, b *reporttest.Backend) {
		const games = "game,viewers,streams"
		for clock, want := range map[string][]string{
			"11:59:59": {games, "Go,1,1"},
			"12:00:00": {games, "Chess,540,2", "Go,313,3"},
			"12:01:30": {games, "Chess,500,1", "Go,313,3"},
			"12:02:30": {games, "Chess,500,1", "Go,306,2"},
			"12:03:30": {games, "Go,306,2"},
			"12:29:59": {games, "Go,6,1"},
			"12:30:00": {games},
		} {
			b.Expect(t, "twitch-games --at 2026-10-05T"+clock+"Z", want...)
		}
		const at = " --at 2026-10-05T12:00:00Z"
		b.Expect(t, "twitch-games --where game=Go"+at, games, "Go,313,3")
		b.Expect(t, "twitch-tags"+at, "tag,streams,viewers", "Cozy,2,540", "English,1,500")
		b.Expect(t, "twitch-new"+at, "channel,game,started_at,viewers,title", "ada,Chess,2026-10-05T11:45:00Z,500,Hi")
		b.Expect(t, "twitch-leaders"+at, "game,channel,viewers,game_viewers", "Chess,ada,500,540", "Go,cy,300,313")
		b.Expect(t, "twitch-leaders --top 1"+at, "game,channel,viewers,game_viewers", "Chess,ada,500,540")
		if notes := fmt.Sprint(b.Run(t, "twitch-games").Notes); !strings.Contains(notes, "--at 2026-10-05T12:05:01Z") {
			t.Errorf("an empty moment has the notes %s", notes)
		}
	})
}

func TestGrowthAndChat(t *testing.T) {
	logs := []reporttest.Log{
		log("twitch-channels",
			`{"name":"ada","followers":100,"partner":false,"created_at":"2019-01-01T00:00:00Z","teams":[{"name":"old"}],"captured_at":"2020-01-05"}`,
			`{"_id":7,"name":"ada","followers":120,"partner":false,"captured_at":"2020-01-20"}`,
			`{"id":"7","login":"lady_ada","total":150,"broadcaster_type":"partner","teams":[{"team_name":"b"},{"team_name":"a"}],"captured_at":"2020-02-05"}`,
			`{"_id":8,"name":"bob","followers":1000,"partner":true,"teams":["a"],"captured_at":"2020-01-05"}`,
			`{"id":"8","login":"bob","followers":950,"broadcaster_type":"","teams":[],"captured_at":"2020-02-05"}`,
			`{"_id":9,"name":"cy","followers":100,"partner":true,"captured_at":"2020-01-05"}`,
			`{"_id":9,"name":"cy","followers":104,"captured_at":"2020-01-06"}`,
			`{"_id":10,"name":"di","followers":5,"captured_at":"2020-01-06"}`),
		log("twitch-chat",
			`@room-id=7;tmi-sent-ts=1709640001000 :bob!bob@bob.tmi.twitch.tv PRIVMSG #ada :hello`,
			`[2024-03-5 12:00:02] #ada Bob: again`,
			`[2024-03-5 12:00:03] #ada bob has been timed out for 10 seconds`,
			`[2024-03-5 12:00:04] #other bob: hi`,
			"@room-id=7;tmi-sent-ts=1709650001000 :cy!cy@cy.tmi.twitch.tv PRIVMSG #lady_ada :\x01ACTION waves\x01",
			`[2024-03-6 00:00:00] #lady_ada cy: late`),
	}
	reporttest.Both(t, logs, func(t *testing.T, b *reporttest.Backend) {
		const growth = "period,channel,first_followers,last_followers,growth_percent,age_days,partnership,teams,trend"
		const ada = `2020-01-05,lady_ada,100,150,50.00,400,gained,"a; b",rising`
		b.Expect(t, "twitch-growth", growth, ada,
			"2020-01-05,cy,100,104,4.00,,kept,,stable", "2020-01-05,di,5,5,,,,,", "2020-01-05,bob,1000,950,-5.00,,lost,,declining")
		b.Expect(t, "twitch-growth --top 1", growth, ada)
		b.Expect(t, "twitch-growth --every month --change --where channel=Lady_Ada", growth+",change,change_percent",
			"2020-01-01,lady_ada,100,120,20.00,384,none,old,rising,,", `2020-02-01,lady_ada,150,150,,,kept,"a; b",,30,25.00`)
		b.Expect(t, "twitch-chat --change", "period,channel,messages,chatters,change,change_percent",
			"2024-03-05,lady_ada,3,2,,", "2024-03-05,other,1,1,,", "2024-03-06,lady_ada,1,1,-2,-66.67", "2024-03-06,other,0,0,-1,-100.00")
		b.Expect(t, "twitch-chat --every all --where channel=lady_ada --where chatter!=cy", "period,channel,messages,chatters", "2024-03-05,lady_ada,2,1")
	})
}
