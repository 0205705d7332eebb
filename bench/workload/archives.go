package workload

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"
)

// Forum names the rank-th most popular forum of Comments.
func Forum(rank int) string { return string(word([]byte("r_"), rank)) }

// Comments is a month of forum comments in time order, shaped like Reddit's dumps.
func Comments(random *rand.Rand, n int) Lines {
	return comments(random, func(i int) time.Time { return spread(i, n, 31*24*time.Hour) })
}

// ShuffledComments is Comments with times in no order over three years.
func ShuffledComments(random *rand.Rand, n int) Lines {
	return comments(random, func(int) time.Time { return spread(random.IntN(n), n, 3*365*24*time.Hour) })
}

func comments(random *rand.Rand, at func(i int) time.Time) Lines {
	return func(dst []byte, i int) []byte {
		created := at(i).Unix()
		dst = strconv.AppendInt(append(dst, `{"id":"c`...), int64(i)+1e9, 36)
		dst = strconv.AppendInt(append(dst, `","created_utc":"`...), created, 10)
		dst = word(append(dst, `","subreddit":"r_`...), skewed(random, 50_000))
		dst = word(append(dst, `","author":"u_`...), 20+skewed(random, 2_500_000))
		dst = strconv.AppendInt(append(dst, `","link_id":"t3_`...), int64(i/40+1e8-skewed(random, 20_000)), 36)
		dst = strconv.AppendInt(append(dst, `","score":`...), int64(skewed(random, 1+skewed(random, 5000))), 10)
		if dst = append(dst, `,"gilded":0,"distinguished":null,"edited":`...); random.IntN(40) == 0 {
			dst = strconv.AppendInt(dst, created+random.Int64N(9000), 10)
		} else {
			dst = append(dst, "false"...)
		}
		return append(sentence(append(dst, `,"body":"`...), random, 2+skewed(random, 150)), `"}`...)
	}
}

type broadcast struct {
	opening string
	viewers float64
	left    int
}

// TwitchStreams is Helix samples: a sweep of all live streams every ten minutes for two months.
func TwitchStreams(random *rand.Rand, n int) Lines {
	const every, mostSweeps = 10 * time.Minute, 60 * 24 * 6
	live := make([]broadcast, max(100, n/mostSweeps))
	return func(dst []byte, i int) []byte {
		b := &live[i%len(live)]
		at := End.Add(-time.Duration((n-1)/len(live)-i/len(live)+1)*every + time.Duration(i%len(live)/100)*time.Second)
		if b.left == 0 {
			// A channel keeps to one place in the sweep, so it is never live twice.
			channel := i%len(live) + len(live)*skewed(random, 12)
			own := rand.New(rand.NewPCG(uint64(channel), 4))
			login, game := string(word(nil, 20_000+channel))+strconv.Itoa(channel), skewed(random, 3000)
			b.left, b.viewers = 3+random.IntN(45), float64(45+skewed(own, 1+skewed(own, 60_000)))
			b.opening = fmt.Sprintf(`{"id":"%d","user_id":"%d","user_login":%q,"user_name":%q,"game_id":"%d","game_name":%q,"type":"live","title":%q,`+
				`"started_at":%q,"language":%q,"thumbnail_url":"https://previews.example/live_user_%s-{width}x{height}.jpg","tag_ids":[],"tags":["English",%q],"is_mature":false,"viewer_count":`,
				40e9+int64(i), 1e7+channel*37, login, login, 1000+game, word(nil, game), sentence(nil, random, 7),
				at.Add(-time.Duration(random.IntN(600))*time.Second).Format(time.RFC3339), pick(own, []string{"en", "es", "de", "ja"}), login, word(nil, skewed(own, 500)))
		}
		b.left, b.viewers = b.left-1, b.viewers*(1+0.05*random.NormFloat64())
		dst = strconv.AppendInt(append(dst, b.opening...), int64(b.viewers), 10)
		return append(at.AppendFormat(append(dst, `,"captured_at":"`...), time.RFC3339), `"}`...)
	}
}

// TwitchChat is raw IRC with tags.
func TwitchChat(random *rand.Rand, n int) Lines {
	return func(dst []byte, i int) []byte {
		chatter, channel := skewed(random, 200_000), skewed(random, 40)
		name := word(nil, 500+chatter)
		dst = fmt.Appendf(dst, "@badge-info=;badges=subscriber/6;color=#1E90FF;display-name=%s;emotes=;id=%016x;mod=0;room-id=%d;subscriber=1;tmi-sent-ts=%d;user-id=%d :%s!%[1]s@%[1]s.tmi.twitch.tv PRIVMSG #%[7]s :",
			name, random.Uint64(), 5000+channel, spread(i, n, 7*24*time.Hour).UnixMilli(), 9000+chatter, name, word(nil, 900+channel))
		return sentence(dst, random, 1+skewed(random, 20))
	}
}
