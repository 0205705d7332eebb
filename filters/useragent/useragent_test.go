package useragent_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"earshot/event"
	"earshot/filters/filtertest"
	_ "earshot/filters/json"
	_ "earshot/filters/useragent"
)

func TestUserAgent(t *testing.T) {
	filtertest.Expect(t, []filtertest.Case{
		{
			Filters: "- json\n- useragent: {missing: listener, prefix: ua_}",
			Line:    `{}`,
			Want:    `{"ua_app":"Unknown","ua_device":"Unknown","ua_bot":false}`,
		},
	})
}

func TestBadOptions(t *testing.T) {
	filtertest.Refuses(t, map[string]string{
		`- useragent: {opawg: nowhere}`: `expected a folder with opawg's`,
	})
}

func expectAgents(t *testing.T, options string, agents map[string]string) {
	t.Helper()
	lines := slices.Collect(maps.Keys(agents))
	// The second round is answered from the cache.
	for _, e := range filtertest.Run(t, "- useragent: {field: message, "+options+"}", append(lines, lines...)...) {
		got := e.GetText(event.NameOf("app")) + ", " + e.GetText(event.NameOf("device"))
		if e.Get(event.NameOf("bot")).Bool() {
			got += ", bot"
		}
		if got != agents[e.Raw()] {
			t.Errorf("%s: got %s, want %s", e.Raw(), got, agents[e.Raw()])
		}
	}
}

func TestBuiltInTable(t *testing.T) {
	expectAgents(t, "", map[string]string{
		`Overcast/3.0 (+http://overcast.fm/; iOS podcast app)`:                           "Overcast, iOS",
		`Podcasts/1555.2.1 CFNetwork/1237 Darwin/20.4.0`:                                 "Apple Podcasts, Other Apple device",
		`AppleCoreMedia/1.0.0.21E219 (iPhone; U; CPU OS 17_4 like Mac OS X; en_us)`:      "AppleCoreMedia, iPhone",
		`AppleCoreMedia/1.0.0.21T216 (Apple Watch; U; CPU OS 10_4 like Mac OS X; en_us)`: "AppleCoreMedia, Apple Watch",
		`Spotify/8.9.10 Android/34 (Pixel 7)`:                                            "Spotify, Android",
		`Dalvik/2.1.0 (Linux; U; Android 10; CUBOT_X30 Build/QP1A)`:                      "Dalvik, Android",
		`PodcastAddict/v5 (+https://podcastaddict.com/; Android podcast app)`:            "Podcast Addict, Android",
		`Linux UPnP/1.0 Sonos/78.1-52020 (ZPS27)`:                                        "Sonos, Smart speaker",
		`okhttp/4.12.0`:            "okhttp, Other",
		`VLC/3.0.20 LibVLC/3.0.20`: "VLC, Other",
		`Abbott Player/1.0`:        "Other, Other",
		`Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0.0.0 Safari/537.36 Edg/120.0.0.0`: "Edge, Windows",
		`Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.4 Safari/605.1.15`:         "Safari, Mac",
		`Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; bingbot/2.0) Chrome/116.0.1938.76 Safari/537.36`:                "Bingbot, Bot, bot",
		`atc/1.0 watchOS/10.4 model/Watch6,2`:        "Apple Watch copy, Bot, bot",
		`(null)/(null) watchOS/5.0.1 model/Watch3,1`: "Apple Watch copy, Bot, bot",
		`"curl/8.5.0"`:         "curl, Bot, bot",
		`Wget/1.21`:            "Wget, Bot, bot",
		`python-requests/2.31`: "Python, Bot, bot",
		`NewShinyBot`:          "Other bot, Bot, bot",
		`UptimeRobot/2.0`:      "Monitor, Bot, bot",
		`-`:                    "Unknown, Unknown, bot",
	})
}

func TestOpawgFiles(t *testing.T) {
	dir := t.TempDir()
	for name, entries := range map[string]string{
		"bots.json":      `{"name":"Fetcher","pattern":"^Tuner/.*(fetch|sync)"}`,
		"apps.json":      `{"name":"Tuner","pattern":"^Tuner/|^Подкаст"},{"name":"Numbers","pattern":"^\\d+$"}`,
		"libraries.json": `{"name":"Grabber","pattern":"(?i)grab(ber)?/","category":"bot"}`,
		"browsers.json":  `{"name":"Late","pattern":"Tuner"}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(`{"entries":[`+entries+`]}`), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	expectAgents(t, "opawg: "+dir, map[string]string{
		"Tuner/2 sync": "Fetcher, Bot, bot", "Tuner/2 (iPad)": "Tuner, iPad", "Подкасты/1": "Tuner, Other", "tuner/2": "Other, Other",
		"My Tuner/2": "Late, Other", "12345": "Numbers, Other", "GRAB/1": "Grabber, Bot, bot",
	})
}

func BenchmarkUserAgent(b *testing.B) {
	for name, count := range map[string]int{"cached": 100, "new on every line": 200_000} {
		lines := make([]string, count)
		for i := range lines {
			lines[i] = fmt.Sprintf("Mozilla/5.0 (Linux; Android 14; Pixel 7) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0.%d.0 Mobile Safari/537.36", i)
		}
		b.Run(name, func(b *testing.B) { filtertest.Benchmark(b, "- useragent: message", lines) })
	}
}
