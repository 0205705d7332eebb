// Command traffic writes a month of made-up podcast requests or StreamMachine listens, to time reports on:
//
//	go run ./reports/reporttest/traffic -n 10000000 | earshot import -
//	go run ./reports/reporttest/traffic -n 2000000 -listens | earshot import --format streammachine -
package main

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"time"
)

const (
	shows    = 20
	episodes = 3000
	size     = 30_000_000
)

var agents = []string{
	"Overcast/3.0 (+http://overcast.fm/; iOS podcast app)", "AntennaPod/3.4.1", "Spotify/8.9.76 Android/34 (Pixel 8)",
	"AppleCoreMedia/1.0.0.21G93 (iPhone; U; CPU OS 17_6_1 like Mac OS X; en_us)", "Podcasts/1650.1 CFNetwork/1498 Darwin/23.6.0", "curl/8.5.0",
}

func main() {
	lines := flag.Int("n", 1_000_000, "how many lines to write")
	days := flag.Int("days", 30, "how many days they span, from 1 October 2026")
	listens := flag.Bool("listens", false, "write StreamMachine listens")
	flag.Parse()
	out, r := bufio.NewWriterSize(os.Stdout, 1<<20), rand.New(rand.NewPCG(1, 1))
	popular := rand.NewZipf(r, 1.2, 4, episodes-1)
	start, step := time.Date(2026, 10, 1, 0, 0, 0, 0, time.UTC), time.Duration(*days)*24*time.Hour/time.Duration(*lines)
	for written := 0; written < *lines; {
		listener := r.IntN(max(*lines/8, 1))
		v := visit{
			out: out, r: r, at: start.Add(time.Duration(written) * step), agent: agents[listener%len(agents)],
			address: fmt.Sprintf("10.%d.%d.%d", listener>>16&255, listener>>8&255, listener&255),
		}
		if *listens {
			written += v.listen(written, *lines-written)
		} else {
			written += v.download(int(popular.Uint64()), *lines-written)
		}
	}
	if err := out.Flush(); err != nil {
		log.Fatal(err)
	}
}

type visit struct {
	out            io.Writer
	r              *rand.Rand
	at             time.Time
	address, agent string
}

// download writes one session, and returns how many lines that took.
func (v visit) download(episode, most int) int {
	type response struct{ status, start, bytes int }
	responses := []response{{200, 0, size}}
	switch kind := v.r.IntN(10); {
	case episode%50 == 7:
		responses[0].bytes = 400_000
	case kind == 0:
		responses[0].bytes = v.r.IntN(900_000)
	case kind == 1:
		responses = []response{{206, 0, 500_000}, {206, 400_000, 500_000}, {206, 900_000, v.r.IntN(200_000)}}
	case kind < 4:
		responses = []response{{206, 0, 2}, {206, 0, size - v.r.IntN(size/2)}}
	}
	responses = responses[:min(len(responses), most)]
	for i, sent := range responses {
		byteRange := "-"
		if sent.status == 206 {
			byteRange = fmt.Sprintf("bytes=%d-", sent.start)
		}
		fmt.Fprintf(v.out, "%s - - [%s] \"GET /audio/show%d/episode-%d.mp3?context=show%[3]d&via=rss HTTP/1.1\" %[5]d %d \"-\" \"%s\" 0.100 - . \"%s\"\n",
			v.address, v.at.Add(time.Duration(i)*time.Second).Format("02/Jan/2006:15:04:05 -0700"), episode%shows, episode,
			sent.status, sent.bytes, v.agent, byteRange)
	}
	return len(responses)
}

func (v visit) listen(id, most int) int {
	count := min(1+int(v.r.ExpFloat64()*40), most)
	for i := range count {
		fmt.Fprintf(v.out, `{"type":"listen","time":%q,"session_id":"s%d","stream":"live%d","duration":30,"kbytes":240,"client":{"ip":%q,"ua":%q}}`+"\n",
			v.at.Add(time.Duration(i)*30*time.Second).Format(time.RFC3339), id, id%3, v.address, v.agent)
	}
	return count
}
