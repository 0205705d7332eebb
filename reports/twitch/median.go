package twitch

import (
	"math/rand/v2"
	"slices"
)

// median reorders the values, of which there is at least one. Selecting is several times quicker than sorting.
func median(values []uint32) float64 {
	middle := len(values) / 2
	for low, high := 0, len(values); high-low > 1; {
		pivot := values[low+rand.IntN(high-low)]
		less := low + moveDown(values[low:high], uint64(pivot))
		if middle < less {
			high = less
		} else if low = less + moveDown(values[less:high], uint64(pivot)+1); middle < low {
			break
		}
	}
	if len(values)%2 == 1 {
		return float64(values[middle])
	}
	return (float64(slices.Max(values[:middle])) + float64(values[middle])) / 2
}

// moveDown puts the values under a limit first, and returns their number. It has no branch to mispredict.
func moveDown(values []uint32, limit uint64) (n int) {
	for i, v := range values {
		values[i], values[n] = values[n], v
		n += int((uint64(v) - limit) >> 63)
	}
	return n
}
