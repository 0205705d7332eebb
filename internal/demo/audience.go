package demo

import (
	"fmt"
	"math/rand/v2"
	"time"
)

// choice is a value and how often it comes up.
type choice struct {
	weight float64
	value  string
}

func pick(r *rand.Rand, choices []choice) string {
	total := 0.0
	for _, c := range choices {
		total += c.weight
	}
	left := r.Float64() * total
	for _, c := range choices {
		if left -= c.weight; left < 0 {
			return c.value
		}
	}
	return choices[0].value
}

const (
	applePodcasts = "Podcasts/4023.540.3 CFNetwork/1498.700.2 Darwin/23.6.0"
	iPhonePlayer  = "AppleCoreMedia/1.0.0.22B91 (iPhone; U; CPU OS 18_1 like Mac OS X; en_us)"
	chrome        = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 Safari/537.36"
	safari        = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.1 Safari/605.1.15"
	alexa         = "AlexaMediaPlayer/2.1.4676.0 (Linux;Android 5.1.1) ExoPlayerLib/1.5.9"
	sonos         = "Linux UPnP/1.0 Sonos/81.1-58210 (ZPS27)"
)

var (
	podcastApps = []choice{
		{14, applePodcasts}, {22, "Podcasts/1.1.0 (iPhone; iOS 18.1; Scale/3.00)"}, {13, "Spotify/8.9.96 iOS/18.1 (iPhone15,4)"}, {11, "Spotify/8.9.96 Android/34 (Pixel 8)"},
		{10, "Overcast/3.0 (+http://overcast.fm/; iOS podcast app)"}, {7, "Pocket Casts/7.78 (Android 14)"}, {6, iPhonePlayer},
		{5, chrome}, {2.5, safari}, {3.5, alexa}, {2, "AntennaPod/3.5.0 (Android 14)"}, {1, sonos},
	}
	radioApps = []choice{
		{30, iPhonePlayer}, {22, alexa}, {17, chrome}, {13, "TuneIn Radio/34.2 (Linux;Android 14) ExoPlayerLib/2.19.1"}, {11, sonos}, {4, "VLC/3.0.21 LibVLC/3.0.21"},
	}
	bots = []choice{
		{4, "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"}, {2, "curl/8.5.0"}, {2, "python-requests/2.32.3"},
		{6, "atc/1.0 watchOS/11.1 model/Watch7,5 hwp/t8310 build/22R585"},
	}
	// regions are the first digits of a network. The demo's config gives each its country.
	regions = []choice{{71, "1"}, {9, "a"}, {7, "b"}, {5, "c"}, {3.5, "d"}, {2.5, "e"}, {1.5, "f"}}
)

type listener struct{ address, agent string }

// crowd invents listeners, at addresses that are reserved for documentation.
func (s scene) crowd(size int, apps []choice) []listener {
	crowd := make([]listener, size)
	for i := range crowd {
		address := fmt.Sprintf("2001:db8:%s%03x:%x::1", pick(s.Rand, regions), s.IntN(1<<12), 1+s.IntN(1<<15))
		if i%50 == 0 {
			address = fmt.Sprintf("%s.%d", []string{"192.0.2", "198.51.100", "203.0.113"}[s.IntN(3)], 1+s.IntN(254))
		}
		crowd[i] = listener{address, pick(s.Rand, apps)}
	}
	return crowd
}

// someone picks from a crowd in which a few are regulars.
func (s scene) someone(crowd []listener) listener {
	return crowd[int(s.Float64()*s.Float64()*float64(len(crowd)))]
}

// rhythm is how much listening begins at a time of day, from 0 to 1. Weekdays have two commutes.
func rhythm(t time.Time) float64 {
	hours := [24]float64{.14, .09, .07, .07, .12, .34, .78, 1, .88, .62, .52, .52, .58, .52, .5, .6, .8, .86, .62, .44, .36, .3, .25, .19}
	if t.Weekday() == time.Saturday || t.Weekday() == time.Sunday {
		hours = [24]float64{.17, .12, .08, .07, .08, .14, .3, .52, .7, .76, .72, .62, .54, .48, .45, .44, .46, .48, .45, .4, .36, .32, .27, .21}
	}
	part := float64(t.Minute()) / 60
	return hours[t.Hour()]*(1-part) + hours[(t.Hour()+1)%24]*part
}

// growth lets the audience grow by some percent a week.
func (s scene) growth(t time.Time) float64 { return 1 + 0.011*t.Sub(s.start).Hours()/24 }

// times rounds an expected number up or down by chance.
func (s scene) times(expected float64) int { return int(expected + s.Float64()) }
