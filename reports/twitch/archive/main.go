// Command archive writes an invented archive of Helix samples, for timing imports and reports.
package main

import (
	"bufio"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"time"
)

const record = `{"id":"%d","user_id":"%d","user_login":"streamer_%[2]d","user_name":"Streamer_%[2]d","game_id":"%d","game_name":"Game number %[3]d",` +
	`"type":"live","title":"Day %d of the long road | !socials !merch","viewer_count":%d,"started_at":"%s","language":"en",` +
	`"thumbnail_url":"https://static-cdn.jtvnw.net/previews-ttv/live_user_streamer_%[2]d-{width}x{height}.jpg","tag_ids":[],` +
	`"tags":["English","Tag%[3]d"],"is_mature":false,"captured_at":"%[7]s"}` + "\n"

type stream struct {
	id, user, game, viewers int
	started                 string
}

func main() {
	samples := flag.Int("samples", 1_000_000, "how many records to write")
	live := flag.Int("live", 2000, "how many streams are live at a time, out of ten times as many channels")
	every := flag.Duration("every", 10*time.Minute, "the time between sweeps")
	flag.Parse()
	r, out := rand.New(rand.NewPCG(1, 2)), bufio.NewWriterSize(os.Stdout, 1<<20)
	streams, now := make([]stream, *live), time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	var captured string
	for n := range *samples {
		place := n % *live
		if place == 0 {
			now = now.Add(*every)
		}
		if place%100 == 0 {
			captured = now.Add(time.Duration(place)*2*time.Millisecond + time.Duration(r.IntN(100))*time.Millisecond).Format(time.RFC3339Nano)
		}
		s := &streams[place]
		if s.id == 0 || r.Int64N(int64(4*time.Hour)) < int64(*every) {
			*s = stream{id: 40_000_000_000 + n, user: 10_000_000 + place*10 + r.IntN(10), game: r.IntN(500), viewers: 45 + 100_000/(place+1), started: now.Format(time.RFC3339)}
		}
		if r.IntN(30) == 0 {
			s.game = r.IntN(500)
		}
		fmt.Fprintf(out, record, s.id, s.user, s.game, s.id%997, s.viewers+r.IntN(s.viewers/2), s.started, captured)
	}
	if err := out.Flush(); err != nil {
		log.Fatal(err)
	}
}
