package reports

import (
	"slices"
	"time"

	"earshot/reports/query"
)

// keptDownloads is the sink of a sitting that shares.
type keptDownloads [][]download

func (k *keptDownloads) add(downloads []download) {
	if len(downloads) > 0 {
		*k = append(*k, slices.Clone(downloads))
	}
}

func (*keptDownloads) forget(int64) {}

// byDay adds up the downloads of each group and calendar day, which is all that most reports need.
func (k keptDownloads) byDay(zone *time.Location) keptDownloads {
	// latest has each group's place in sums, and the day of that.
	type place struct {
		index int
		day   query.Stretch
	}
	var sums []download
	var latest []place
	days := query.Finder{Period: Days(zone)}
	for _, downloads := range k {
		for _, d := range downloads {
			if int(d.group) >= len(latest) {
				latest = append(latest, make([]place, int(d.group)+1-len(latest))...)
			}
			if p := &latest[d.group]; p.day.Start <= d.at && d.at < p.day.End {
				sums[p.index].count++
			} else {
				*p, sums = place{len(sums), days.Of(d.at)}, append(sums, d)
			}
		}
	}
	return keptDownloads{sums}
}
