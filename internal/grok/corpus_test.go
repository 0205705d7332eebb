package grok

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"earshot/internal/grok/match"
)

func pick(r *rand.Rand, options ...string) string { return options[r.IntN(len(options))] }

func randomIP(r *rand.Rand) string {
	if r.IntN(10) == 0 {
		return fmt.Sprintf("2001:db8:%x::%x", r.IntN(1<<16), r.IntN(1<<16))
	}
	return fmt.Sprintf("%d.%d.%d.%d", 1+r.IntN(223), r.IntN(256), r.IntN(256), r.IntN(256))
}

// lines makes a log whose times advance by about a second a line.
func lines(n int, line func(r *rand.Rand, at time.Time) string) []string {
	r := rand.New(rand.NewPCG(3, 4))
	all := make([]string, n)
	for i := range all {
		all[i] = line(r, time.Date(2026, time.October, 5, 9, 50, i, r.IntN(1e9), time.UTC))
	}
	return all
}

func combinedLine(r *rand.Rand, at time.Time) string {
	return fmt.Sprintf(`%s - - [%s] "GET /audio/%s/episode-%d.mp3?context=%s&via=podcast&uuid=%x HTTP/1.1" %s %d "%s" "%s"`,
		randomIP(r), at.Format("02/Jan/2006:15:04:05 -0700"), pick(r, "news", "airtalk", "the-frame"), r.IntN(900),
		pick(r, "news", "airtalk"), r.Uint64(), pick(r, "200", "206", "302"), r.IntN(1<<(8+r.IntN(18))),
		pick(r, "-", "-", "https://radio.example/programs/"),
		pick(r, "Overcast/3.0 (+http://overcast.fm/; iOS podcast app)",
			"AppleCoreMedia/1.0.0.21G93 (iPhone; U; CPU OS 17_6_1 like Mac OS X; en_us)",
			"Mozilla/5.0 (Linux; Android 14) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0 Mobile Safari/537.36"))
}

func wideLine(r *rand.Rand, at time.Time) string {
	return fmt.Sprintf(`%s - - [%s] "GET /émissions/%s/%d.mp3 HTTP/1.1" 200 %d "https://例え.example/ニュース/番組" "%s"`,
		randomIP(r), at.Format("02/Jan/2006:15:04:05 -0700"), pick(r, "новости-дня", "今日のニュース"), r.IntN(900), r.IntN(1e7),
		pick(r, "Подкасты/1.1 (Айфон; русский язык) CFNetwork/1498", "ポッドキャスト/4023 CFNetwork/1498 Darwin/23.6.0"))
}

func syslogLine(r *rand.Rand, at time.Time) string {
	return fmt.Sprintf("%s %s sshd[%d]: %s for %s from %s port %d ssh2", at.Format(time.Stamp), pick(r, "web1", "db.example.org"),
		1+r.IntN(30000), pick(r, "Accepted publickey", "Failed password"), pick(r, "root", "deploy"), randomIP(r), 1024+r.IntN(60000))
}

func haproxyLine(r *rand.Rand, at time.Time) string {
	return fmt.Sprintf(`%s lb1 haproxy[%d]: %s:%d [%s] https-in~ media/web%d %d/0/%d/%d/%d 200 %d - - ---- 9/8/2/1/0 0/0 {radio.example} "GET /audio/%d.mp3?via=api HTTP/1.1"`,
		at.Format(time.Stamp), 1+r.IntN(30000), randomIP(r), 1024+r.IntN(60000), at.Format("02/Jan/2006:15:04:05.000"),
		r.IntN(4), r.IntN(20), r.IntN(20), r.IntN(200), r.IntN(2000), r.IntN(1e7), r.IntN(900))
}

func elbLine(r *rand.Rand, at time.Time) string {
	return fmt.Sprintf(`%s media-lb %s:%d 10.0.0.%d:80 %.6f %.6f %.6f 200 200 0 %d "GET https://radio.example:443/audio/%d.mp3?via=api HTTP/1.1"`,
		at.Format("2006-01-02T15:04:05.000000Z"), randomIP(r), 1024+r.IntN(60000), r.IntN(256),
		r.Float64(), r.Float64(), r.Float64(), r.IntN(1e7), r.IntN(900))
}

func cutLine(r *rand.Rand, at time.Time) string {
	line := combinedLine(r, at)
	return line[:len(line)-5]
}

func mustCompile(tb testing.TB, library *Library, source string) *Pattern {
	tb.Helper()
	p, err := library.Compile(source)
	if err != nil {
		tb.Fatalf("%s: %v", source, err)
	}
	return p
}

// fields returns the first text captured for each field, or nil if the line does not match.
func fields(p *Pattern, line string) map[string]string {
	m := p.NewMatcher()
	if m.Match(line) != match.Matched {
		return nil
	}
	found := map[string]string{}
	for _, capture := range p.Captures {
		_, known := found[capture.Field.String()]
		if start, end := m.Span(capture.Group); start >= 0 && !known {
			found[capture.Field.String()] = line[start:end]
		}
	}
	return found
}
