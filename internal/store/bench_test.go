package store_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"earshot/event"
	"earshot/internal/store"
	"earshot/internal/store/storetest"
)

// requests returns events with the fields of the nginx preset, about two to a session.
func requests(count int, step time.Duration) []*event.Event {
	r, events := rand.New(rand.NewPCG(1, 1)), lines(count, step)
	listeners, episodes := rand.NewZipf(r, 1.05, 2000, uint64(count/8)), rand.NewZipf(r, 1.2, 5, 2000)
	var listener, episode uint64
	for _, e := range events {
		if r.IntN(2) == 0 {
			listener, episode = listeners.Uint64(), episodes.Uint64()
		}
		key := event.SourceOf(fmt.Sprint(listener))
		e.Delete(event.Message)
		for name, text := range map[string]string{
			"clientip": fmt.Sprintf("%d.%d.%d.%d", byte(key), byte(key>>8), byte(key>>16), byte(key>>24)), "verb": "GET", "httpversion": "1.1",
			"agent":        fmt.Sprintf("AppleCoreMedia/1.0.0.21F%d (iPhone; U; CPU OS 17_5 like Mac OS X; en_us)", key%300),
			"request_path": fmt.Sprintf("/audio/show%d/episode%d.mp3", episode%20, episode), "extension": "mp3",
			"qcontext": fmt.Sprint("show", episode%20), "qvia": "podcast", "app": "Apple Podcasts", "device": "iPhone",
			"listener_key": fmt.Sprintf("%016x", key), "session_key": fmt.Sprintf("%016x", event.SourceOf(fmt.Sprint(listener, episode))),
		} {
			e.Set(event.NameOf(name), event.Text(text))
		}
		e.Set(event.NameOf("response"), event.Int(200+6*r.Int64N(2)))
		e.Set(event.NameOf("bytes"), event.Int(r.Int64N(30e6)))
		e.Set(event.NameOf("bot"), event.Bool(false))
	}
	return events
}

func importAll(b *testing.B, d *store.Dataset, events []*event.Event) {
	w, err := d.NewWriter(func(store.Commit) {})
	must(b, err)
	defer w.Close()
	for batch := range slices.Chunk(events, event.BatchEvents) {
		must(b, w.Write(b.Context(), batch))
	}
	must(b, w.Flush(b.Context()))
}

func BenchmarkWriteRequests(b *testing.B) {
	events := requests(400_000, time.Second/2)
	for _, again := range []bool{false, true} {
		b.Run(fmt.Sprint("already stored=", again), func(b *testing.B) {
			d := storetest.Dataset(b, b.TempDir(), "requests")
			importAll(b, d, events)
			for b.Loop() {
				if !again {
					d = storetest.Dataset(b, b.TempDir(), "requests")
				}
				importAll(b, d, events)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(events)), "ns/row")
		})
	}
}

// BenchmarkAfterTailing times an agent's start with its first commit, and the opening
// of one day, after some days of a log that is rotated daily and committed hourly.
func BenchmarkAfterTailing(b *testing.B) {
	for _, days := range []int{1, 365} {
		d, events := storetest.Dataset(b, b.TempDir(), "requests"), requests(2400, 36*time.Second)
		day := day0
		for range days {
			ids := event.NewChain(day.String())
			for n, e := range events {
				e.ID = ids.Next("line")
				e.SetTime(day.UnixMicro() + int64(n)*36e6)
			}
			storetest.Write(b, d, slices.Collect(slices.Chunk(events, 100))...)
			busy := store.Between(day, time.Time{})
			must(b, d.Compact(b.Context(), store.Compaction{Goal: store.Settled, Busy: &busy}))
			day = day.AddDate(0, 0, 1)
		}
		b.Run(fmt.Sprint("open a day/days=", days), func(b *testing.B) {
			for b.Loop() {
				moment, err := d.Moment()
				must(b, err)
				_, err = moment.Within(store.Between(day.AddDate(0, 0, -1), day))
				must(b, err)
				must(b, moment.Close())
			}
			b.ReportMetric(float64(len(storetest.Files(b, d)))/float64(days), "files/day")
		})
		b.Run(fmt.Sprint("start and commit/days=", days), func(b *testing.B) {
			for b.Loop() {
				events[0].ID.Position += 1e6
				storetest.Write(b, d, events[:1])
			}
		})
	}
}
