package twitch_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"earshot/reports/reporttest"
)

// truth is a sample as it really was, whatever its record leaves out.
type truth struct {
	at                    time.Time
	stream, viewers       int
	channel, game, record string
	rerun                 bool
}

var epoch = time.Date(2020, 10, 29, 0, 0, 0, 0, time.UTC)

// randomArchive spans the end of a month and a clock change. Every third channel changes its login after its third stream.
func randomArchive(r *rand.Rand) (all []truth) {
	for user := 1; user <= 12; user++ {
		at, login, final := epoch, fmt.Sprint("user", user), fmt.Sprint("user", user)
		if user%3 == 0 {
			final = fmt.Sprint("renamed", user)
		}
		for n := range 6 {
			if at = at.Add(time.Duration(r.IntN(30*3600)) * time.Second); n == 3 {
				login = final
			}
			s := truth{stream: user*100 + n, channel: final, game: "Chess", rerun: n == 1 && user%2 == 0}
			for i := range 1 + r.IntN(40) {
				if r.IntN(2) == 0 {
					s.viewers = r.IntN(4) * (1 + r.IntN(2)*user*50)
				}
				if r.IntN(5) == 0 {
					s.game = []string{"Chess", "Go", "Just Chatting"}[r.IntN(3)]
				}
				at = at.Add([]time.Duration{1, 60, 200, 600, 600, 1800, 4000}[r.IntN(7)] * time.Second)
				s.at, s.record = at, ""
				all = append(all, s.spelled(min(i, 1)*r.IntN(4), user, login))
				if r.IntN(8) == 0 {
					all = append(all, s.spelled(r.IntN(4), user, login))
				}
			}
		}
	}
	return all
}

func (s truth) spelled(shape, user int, login string) truth {
	kind := map[bool]string{false: "live", true: "rerun"}[s.rerun]
	helix := fmt.Sprintf(`"id":"%d","user_id":"%d","game_name":%q,"viewer_count":%d,"type":%q`, s.stream, user, s.game, s.viewers, kind)
	v5 := fmt.Sprintf(`"_id":%d,"game":%q,"viewers":%d,"stream_type":%q`, s.stream, s.game, s.viewers, kind)
	s.record = []string{
		fmt.Sprintf(`{%s,"user_login":%q,"user_name":"別名","captured_at":%q}`, helix, login, s.at.In(time.FixedZone("", 3600)).Format(time.RFC3339)),
		fmt.Sprintf(`{"data":[{%s,"user_name":%q}],"pagination":{},"captured_at":%d}`, helix, strings.ToUpper(login), s.at.Unix()),
		fmt.Sprintf(`{%s,"channel":{"_id":%d,"name":%q},"captured_at":%d}`, v5, user, login, s.at.Unix()),
		fmt.Sprintf(`{%s,"channel_name":%q,"captured_at":%d}`, v5, login, s.at.UnixMilli()),
	}[shape]
	return s
}

type plainSums struct {
	viewers        []int
	hours, watched float64
}

// plainCount applies the rules to the whole archive, and only then chooses. Samples are in the order of time within a stream.
func plainCount(all []truth, key func(truth) string) map[string]*plainSums {
	known, previous, sums := map[string]bool{}, map[int]truth{}, map[string]*plainSums{}
	for _, s := range all {
		same := fmt.Sprint(s.stream, s.viewers, s.game, s.at.Unix()/600)
		if s.rerun || known[same] {
			continue
		}
		known[same] = true
		if sums[key(s)] == nil {
			sums[key(s)] = &plainSums{}
		}
		sums[key(s)].viewers = append(sums[key(s)].viewers, s.viewers)
		if before, ok := previous[s.stream]; ok {
			hours := s.at.Sub(before.at).Hours()
			sums[key(before)].hours += hours
			sums[key(before)].watched += hours * float64(before.viewers+s.viewers) / 2
		}
		previous[s.stream] = s
	}
	delete(sums, "")
	return sums
}

func TestRandomArchivesEqualAPlainCount(t *testing.T) {
	zone, _ := time.LoadLocation("America/Los_Angeles")
	from, to := epoch.Add(50*time.Hour+17*time.Minute), epoch.Add(99*time.Hour+3*time.Minute)
	month := func(s truth) string { return s.at.Format("2006-01") + "-01" }
	only := func(wanted bool, period string) string { return map[bool]string{true: period}[wanted] }
	cases := map[string]func(truth) string{
		"":                                       month,
		"--every day --zone America/Los_Angeles": func(s truth) string { return s.at.In(zone).Format(time.DateOnly) },
		"--where game=Go":                        func(s truth) string { return only(s.game == "Go", month(s)) },
		"--where channel=renamed3":               func(s truth) string { return only(s.channel == "renamed3", month(s)) },
		"--from " + from.Format(time.RFC3339) + " --to " + to.Format(time.RFC3339): func(s truth) string {
			return only(!s.at.Before(from) && s.at.Before(to), month(s))
		},
	}
	for seed := range uint64(2) {
		r := rand.New(rand.NewPCG(seed, 5))
		all := randomArchive(r)
		var archive strings.Builder
		for _, i := range r.Perm(len(all)) {
			archive.WriteString(all[i].record + []string{"\n", "\n", "\r\n\n", ""}[r.IntN(4)])
		}
		reporttest.Both(t, []reporttest.Log{log("twitch-streams", archive.String())}, func(t *testing.T, b *reporttest.Backend) {
			for flags, period := range cases {
				want := map[string][]float64{}
				for key, sums := range plainCount(all, func(s truth) string { return only(period(s) != "", period(s)+" "+s.channel) }) {
					v := slices.Sorted(slices.Values(sums.viewers))
					want[key] = []float64{float64(v[(len(v)-1)/2]+v[len(v)/2]) / 2, sums.hours, sums.watched}
				}
				compare(t, b, "twitch-channels "+flags, 2, want)
				want = map[string][]float64{}
				for key, sums := range plainCount(all, func(s truth) string { return only(period(s) != "", period(s)+" "+s.channel+" "+s.game) }) {
					want[key] = []float64{sums.hours}
				}
				compare(t, b, "twitch-categories "+flags, 3, want)
			}
		})
	}
}

// compare takes a row of zeros and no row for the same.
func compare(t *testing.T, b *reporttest.Backend, line string, keyColumns int, want map[string][]float64) {
	t.Helper()
	if len(want) == 0 {
		t.Fatalf("%s: the archive has nothing to compare", line)
	}
	for _, row := range b.Run(t, line).Rows {
		var parts []string
		for _, c := range row[:keyColumns] {
			parts = append(parts, c.String())
		}
		key := strings.Join(parts, " ")
		for i, c := range row[keyColumns:] {
			if figures := append(want[key], 0, 0, 0); math.Abs(c.Float()-figures[i]) > 1e-6 {
				t.Errorf("%s: %s has %v, want %v", line, key, row[keyColumns:], want[key])
			}
		}
		delete(want, key)
	}
	if maps.DeleteFunc(want, func(_ string, figures []float64) bool { return slices.Max(figures) == 0 }); len(want) > 0 {
		t.Errorf("%s lacks %v", line, want)
	}
}
