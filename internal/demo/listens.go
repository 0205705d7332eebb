package demo

import (
	"fmt"
	"io"
	"math"
	"time"
)

// listenSeconds is how often a session is logged. StreamMachine does it every 30 s, which would only make the demo slower.
const listenSeconds = 200

// listens writes StreamMachine's log of three live streams.
func (s scene) listens(w io.Writer) {
	crowd, session := s.crowd(5000, radioApps), 0
	for minute := s.start.Add(-4 * time.Hour); minute.Before(s.now); minute = minute.Add(time.Minute) {
		for range s.times(2.2 * rhythm(minute) * s.growth(minute)) {
			who, stream := s.someone(crowd), pick(s.Rand, []choice{{6 * rhythm(minute), "news"}, {1.3, "classical"}, {0.7, "jazz"}})
			at := minute.Add(time.Duration(s.IntN(60)) * time.Second)
			session++
			for left := min(int(math.Exp(6.7+1.35*s.NormFloat64()))+5, 6*3600); left > 0; left -= listenSeconds {
				seconds := min(left, listenSeconds)
				if at = at.Add(time.Duration(seconds) * time.Second); s.holds(at) {
					fmt.Fprintf(w, `{"type":"listen","time":"%s","session_id":"s%d","stream":"%s","duration":%d,"kbytes":%d,"client":{"ip":"%s","ua":"%s","output":"raw"}}`+"\n",
						at.Format(time.RFC3339), session, stream, seconds, seconds*8, who.address, who.agent)
				}
			}
		}
	}
}
