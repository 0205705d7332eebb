package query

import (
	"slices"
	"time"
)

// Stretch is a period's first instant and the next period's, in Unix milliseconds.
type Stretch struct{ Start, End int64 }

// Finder finds the periods of many times quickly, by remembering those that it has met.
type Finder struct {
	Period Period
	// Met are the periods, in the order in which they were first asked for.
	Met []Stretch

	// inOrder has indexes into Met, by time.
	inOrder []int32
	latest  Stretch
	index   int32
}

// Of returns the period that holds a time in Unix milliseconds.
func (f *Finder) Of(at int64) Stretch {
	f.Index(at)
	return f.latest
}

// Index returns the place in Met of the period that holds a time in Unix milliseconds.
func (f *Finder) Index(at int64) int32 {
	if at < f.latest.Start || at >= f.latest.End {
		f.search(at)
	}
	return f.index
}

func (f *Finder) search(at int64) {
	low, high := 0, len(f.inOrder)
	for low < high {
		if middle := (low + high) / 2; f.Met[f.inOrder[middle]].End <= at {
			low = middle + 1
		} else {
			high = middle
		}
	}
	if low == len(f.inOrder) || f.Met[f.inOrder[low]].Start > at {
		t := time.UnixMilli(at)
		f.inOrder = slices.Insert(f.inOrder, low, int32(len(f.Met)))
		f.Met = append(f.Met, Stretch{f.Period.Start(t).UnixMilli(), f.Period.Next(t).UnixMilli()})
	}
	f.index = f.inOrder[low]
	f.latest = f.Met[f.index]
}
