package demo

import (
	"fmt"
	"io"
	"math"
	"net/url"
	"slices"
	"time"
)

// line is a line of a log, which is written in order of time.
type line struct {
	at   time.Time
	text string
}

func (s scene) writeInOrder(w io.Writer, lines []line) {
	slices.SortStableFunc(lines, func(a, b line) int { return a.at.Compare(b.at) })
	for _, l := range lines {
		if s.holds(l.at) {
			fmt.Fprintln(w, l.text)
		}
	}
}

// requests writes nginx's log of the podcasts.
func (s scene) requests(w io.Writer, episodes []episode) {
	var lines []line
	crowd := s.crowd(14_000, podcastApps)
	for _, e := range episodes {
		for hour := e.published; hour.Before(s.now); hour = hour.Add(time.Hour) {
			if hour.Before(s.start) {
				continue
			}
			// Subscribers' apps fetch it within hours, others come in the first days, and a few for ever after.
			age := hour.Sub(e.published).Hours()
			share := 0.07*math.Exp(-age/4) + rhythm(hour)*(0.024*math.Exp(-age/48)+0.0004)
			for range s.times(e.reach * share * s.growth(hour)) {
				lines = append(lines, s.visit(e, s.someone(crowd), hour.Add(time.Duration(s.IntN(3600))*time.Second))...)
			}
		}
	}
	for i := range 3 {
		at := s.now.Add(-time.Duration(5+i*17) * time.Hour)
		lines = append(lines, line{at, fmt.Sprintf("%s [error] 812#812: *%d upstream timed out (110: Connection timed out) while reading response header",
			at.Format("2006/01/02 15:04:05"), 40_112+i*977)})
	}
	s.writeInOrder(w, lines)
}

// visit returns the requests of one attempt at an episode, in one of the ways that apps and bots go about it.
func (s scene) visit(e episode, who listener, at time.Time) (lines []line) {
	target := e.path() + "?context=" + url.PathEscape(e.show.name) + "&via=" + pick(s.Rand, []choice{{8, "rss"}, {2, "web"}})
	request := func(verb string, status, bytes int, byteRange string) {
		at = at.Add(time.Duration(1+s.IntN(4)) * time.Second)
		lines = append(lines, line{at, fmt.Sprintf(`%s - - [%s] "%s %s HTTP/1.1" %d %d "-" "%s" %.3f - . "%s"`,
			who.address, at.Format("02/Jan/2006:15:04:05 -0700"), verb, target, status, bytes, who.agent, float64(bytes)/6e6, byteRange)})
	}
	size := e.size()
	switch way := s.IntN(100); {
	case way < 7:
		who.agent = pick(s.Rand, bots)
		request("GET", 200, size, "-")
	case way < 14: // gives up within a minute
		request("GET", 200, 30_000+s.IntN(800_000), "-")
	case way < 17:
		request("GET", 304, 0, "-")
	case way < 24:
		request("HEAD", 200, 0, "-")
		request("GET", 200, size, "-")
	case way < 45: // probes, then streams in parts
		request("GET", 206, 2, "bytes=0-1")
		for start, parts := 0, 1+s.IntN(4); parts > 0; parts-- {
			bytes := 500_000 + s.IntN(size/6)
			request("GET", 206, bytes, fmt.Sprintf("bytes=%d-%d", start, size-1))
			start += bytes
		}
	default:
		request("GET", 200, size, "-")
	}
	return lines
}
