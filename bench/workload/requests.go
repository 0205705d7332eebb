package workload

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"
)

const (
	nginxTime   = "02/Jan/2006:15:04:05 -0700"
	requestSpan = 90 * 24 * time.Hour
)

var shows = []string{"morning-report", "city-desk", "science-hour", "the-long-read", "kitchen-table", "night-shift", "local-heroes", "ballot-box"}

// Each agent has a %d for a version, so that a log has some thousands of them.
var agents = []string{
	"AppleCoreMedia/1.0.0.21E%d (iPhone; U; CPU OS 17_4 like Mac OS X; en_us)",
	"Spotify/8.9.%d Android/34 (SM-S911B)",
	"Podcasts/4023.%d CFNetwork/1494.0.7 Darwin/23.4.0",
	"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/124.0.6367.%d Safari/537.36",
	"Overcast/3.0.%d (+http://overcast.fm/; iOS podcast app)",
	"Dalvik/2.1.0 (Linux; U; Android 14; Pixel 7 Build/AP2A.240805.%03d)",
	"Pocket Casts/7.%d", "AntennaPod/3.4.%d", "AlexaMediaPlayer/2.1.%d.0 (Linux;Android 5.1.1) ExoPlayerLib/1.5.9",
	"Mozilla/5.0 (compatible; Googlebot/2.%d; +http://www.google.com/bot.html)", "atc/1.0 watchOS/10.%d model/Watch6,2", "curl/8.%d.0",
}

// request is one line of a podcast server's log.
type request struct {
	at                              time.Time
	client, target, referrer, agent string
	status, size, offset            int
	left                            int // further range requests in this session
}

// traffic has returning listeners, shows of unequal popularity, episodes that fade, and players that fetch in ranges.
type traffic struct {
	random *rand.Rand
	n      int
	span   time.Duration
	open   [32]request
}

func (t *traffic) next(i int) *request {
	r := &t.open[t.random.IntN(len(t.open))]
	r.at = spread(i, t.n, t.span)
	if r.left > 0 {
		r.left, r.offset, r.size = r.left-1, r.offset+r.size, 200_000+t.random.IntN(3_000_000)
		return r
	}
	listener := int(float64(t.n/25+10) * t.random.Float64() * t.random.Float64())
	own := rand.New(rand.NewPCG(uint64(listener), 2))
	r.client, r.agent = address(own), fmt.Sprintf(pick(own, agents), skewed(own, 300))
	show := pick(t.random, shows)
	published := r.at.AddDate(0, 0, -skewed(t.random, 200))
	r.target = "/audio/" + published.Format("20060102") + "_" + show + ".mp3?context=" + show + "&via=" + pick(own, []string{"podcast", "web", "api"})
	if own.IntN(4) == 0 {
		r.target += fmt.Sprintf("&uuid=%016x%016x", t.random.Uint64(), t.random.Uint64())
	}
	r.referrer, r.status, r.offset = "-", 200, 0
	if r.agent[0] == 'M' {
		r.referrer = "https://radio.example/shows/" + show
	}
	r.size = 8_000_000 + int(scramble(published.YearDay()*len(show))%40_000_000)
	switch roll := t.random.IntN(100); {
	case roll < 25:
		r.status, r.size, r.left = 206, 2, 1+skewed(t.random, 8)
	case roll < 35:
		r.size = t.random.IntN(r.size)
	case roll < 45:
		r.target, r.status, r.size = "/feeds/"+show+".xml", 304, 0
	}
	return r
}

func address(random *rand.Rand) string {
	if n := random.Uint32(); n%8 != 0 {
		return fmt.Sprintf("%d.%d.%d.%d", 11+n>>24%110, byte(n>>16), byte(n>>8), byte(n))
	}
	return fmt.Sprintf("2001:db8:%x:%x::%x", 1+random.IntN(0xffff), 1+random.IntN(0xffff), 1+random.IntN(0xffff))
}

func (r *request) combined(dst []byte) []byte {
	dst = r.at.AppendFormat(append(append(dst, r.client...), " - - ["...), nginxTime)
	dst = append(append(append(dst, `] "GET `...), r.target...), ` HTTP/1.1" `...)
	dst = strconv.AppendInt(append(strconv.AppendInt(dst, int64(r.status), 10), ' '), int64(r.size), 10)
	return append(append(append(append(append(dst, ` "`...), r.referrer...), `" "`...), r.agent...), '"')
}

// requests writes the same traffic in any format.
func requests(format func(dst []byte, r *request, random *rand.Rand) []byte) Generator {
	return requestsOver(requestSpan, format)
}

func requestsOver(span time.Duration, format func(dst []byte, r *request, random *rand.Rand) []byte) Generator {
	return func(random *rand.Rand, n int) Lines {
		t := &traffic{random: random, n: n, span: span}
		return func(dst []byte, i int) []byte { return format(dst, t.next(i), random) }
	}
}

func combined(dst []byte, r *request, _ *rand.Rand) []byte { return r.combined(dst) }

// Requests in the formats of several servers.
var (
	Combined = requests(combined)
	// OneDay is Combined within a single day.
	OneDay = requestsOver(24*time.Hour, combined)
	// Ranged is Combined with timings and the Range header.
	Ranged = requests(func(dst []byte, r *request, random *rand.Rand) []byte {
		dst = fmt.Appendf(r.combined(dst), " %.3f - . ", random.ExpFloat64())
		if r.status != 206 {
			return append(dst, `"-"`...)
		}
		return fmt.Appendf(dst, `"bytes=%d-%d"`, r.offset, r.offset+r.size-1)
	})
	NginxJSON = requests(func(dst []byte, r *request, _ *rand.Rand) []byte {
		return fmt.Appendf(dst, `{"time_iso8601":"%s","remote_addr":%q,"request":"GET %s HTTP/1.1","status":"%d","body_bytes_sent":"%d","http_referer":%q,"http_user_agent":%q}`,
			r.at.Format("2006-01-02T15:04:05-07:00"), r.client, r.target, r.status, r.size, r.referrer, r.agent)
	})
	NewAgents = requests(func(dst []byte, r *request, random *rand.Rand) []byte {
		unique := *r
		unique.agent += " id/" + strconv.FormatUint(random.Uint64(), 36)
		return unique.combined(dst)
	})
	NonASCII = requests(func(dst []byte, r *request, _ *rand.Rand) []byte {
		foreign := *r
		foreign.target, foreign.agent = "/%E3%83%A9%E3%82%B8%E3%82%AA/émission"+r.target, `Bal\xC3\xA1dos ポッドキャスト Подкасты `+r.agent
		return foreign.combined(dst)
	})
	Icecast = requests(func(dst []byte, r *request, random *rand.Rand) []byte {
		listen := *r
		seconds := skewed(random, 20_000)
		listen.target, listen.status, listen.size = pick(random, []string{"/live", "/jazz", "/news"}), 200, seconds*16_000
		return fmt.Appendf(listen.combined(dst), " %d", seconds)
	})
	HLS = requests(func(dst []byte, r *request, _ *rand.Rand) []byte {
		segment := *r
		segment.target, segment.status = fmt.Sprintf("/live/main/%d.ts?session_id=%x", r.at.Unix()/6, r.client), 200
		return segment.combined(dst)
	})
	HAProxy = requests(func(dst []byte, r *request, random *rand.Rand) []byte {
		return fmt.Appendf(dst, `%s edge2 haproxy[811]: %s:%d [%s] public~ audio/node%d %d/0/1/%d/%d %d %d - - ---- 41/40/3/1/0 0/0 "GET %s HTTP/1.1"`,
			r.at.Format(time.Stamp), r.client, 1024+random.IntN(60000), r.at.Format("02/Jan/2006:15:04:05.000"),
			random.IntN(4), random.IntN(9), random.IntN(90), random.IntN(9000), r.status, r.size, r.target)
	})
	LoadBalancer = requests(func(dst []byte, r *request, random *rand.Rand) []byte {
		return fmt.Appendf(dst, `%s audio-lb %s:%d 10.1.2.%d:80 0.000041 %.6f 0.000023 %d %d 0 %d "GET https://radio.example:443%s HTTP/1.1" %q - -`,
			r.at.Format("2006-01-02T15:04:05.000000Z"), r.client, 1024+random.IntN(60000), random.IntN(9), random.Float64(), r.status, r.status, r.size, r.target, r.agent)
	})
	Syslog = requests(func(dst []byte, r *request, random *rand.Rand) []byte {
		return fmt.Appendf(dst, "%s edge2 sshd[%d]: %s publickey for %s from %s port %d ssh2: ED25519 SHA256:%x", r.at.Format(time.Stamp),
			1+random.IntN(32000), pick(random, []string{"Accepted", "Failed"}), word(nil, skewed(random, 50)), r.client, 1024+random.IntN(60000), random.Uint64())
	})
	KeyValue = requests(func(dst []byte, r *request, _ *rand.Rand) []byte {
		return fmt.Appendf(dst, "time=%s client=%s target=%q status=%d size=%d agent=%q", r.at.Format(time.RFC3339), r.client, r.target, r.status, r.size, r.agent)
	})
	CSV = requests(func(dst []byte, r *request, _ *rand.Rand) []byte {
		return fmt.Appendf(dst, "%s,%s,%s,%d,%d,%q", r.at.Format(time.RFC3339), r.client, r.target, r.status, r.size, r.agent)
	})
)

// StreamMachine is listen events, one every 30 s from each of a changing crowd of sessions.
func StreamMachine(random *rand.Rand, n int) Lines {
	const span = 7 * 24 * time.Hour
	crowd := make([]string, max(1, n/int(span/(30*time.Second))))
	return func(dst []byte, i int) []byte {
		session := &crowd[i%len(crowd)]
		if *session == "" || random.IntN(60) == 0 {
			own := rand.New(rand.NewPCG(uint64(skewed(random, n/50+1)), 3))
			*session = fmt.Sprintf(`"session_id":"%016x","stream":%q,"client":{"ip":%q,"ua":%q,"output":"raw"}}`,
				random.Uint64(), pick(own, []string{"live", "jazz"}), address(own), fmt.Sprintf(pick(own, agents), skewed(own, 300)))
		}
		return fmt.Appendf(dst, `{"type":"listen","time":"%s","duration":30,"kbytes":480,%s`, spread(i, n, span).Format("2006-01-02T15:04:05.000Z"), *session)
	}
}
