package store

import (
	"cmp"
	"math/bits"
	"slices"
)

// Goal is how far compaction goes with a period's files.
type Goal int

// The goals, from the least work to the most.
const (
	// Growing merges files only once there are many of one size, so that a row is rewritten few times.
	Growing Goal = iota
	// Imported merges small files, and large ones only where that makes them much smaller.
	Imported
	// Settled merges all files, but rewrites no large one for the sake of a few late rows.
	Settled
	// Thorough merges all files.
	Thorough
)

const (
	// fullBytes on disk are enough for one file.
	fullBytes = 32 << 20
	// smallMemory is a file that costs next to nothing to rewrite.
	smallMemory = chunkBytes / 8
	// tierFiles of about one size are merged into one of the next.
	tierFiles = 8
	// A merge holds a row group of each of its files.
	mergeFiles = 64
	mergeBytes = 6 * groupBytes
)

// planMerge returns the next files of one period to merge: two or more, or none.
func planMerge(files []File, l layout, goal Goal) []File {
	pool := slices.DeleteFunc(slices.Clone(files), func(f File) bool {
		return f.Bytes >= fullBytes || f.Period.Span != Day && f.Memory > chunkBytes/2
	})
	slices.SortStableFunc(pool, func(a, b File) int { return cmp.Compare(a.Memory, b.Memory) })
	small, _ := slices.BinarySearchFunc(pool, smallMemory, func(f File, size int64) int { return cmp.Compare(f.Memory, size) })
	switch {
	case len(pool) < 2:
	case goal == Growing:
		pool = fullTier(pool)
	case goal == Thorough || pool[0].Period.Span != Day:
	case goal == Imported && !l.spread:
		pool = pool[:small]
	default:
		for len(pool) > max(small, 1) && pool[len(pool)-1].Memory > 4*memoryOf(pool[:len(pool)-1]) {
			pool = pool[:len(pool)-1]
		}
	}
	if len(pool) < 2 {
		return nil
	}
	pool = pool[:affordable(pool)]
	// The order of arrival is the one in which ids compress best.
	slices.SortFunc(pool, func(a, b File) int { return cmp.Compare(a.Serial, b.Serial) })
	return pool
}

// fullTier returns the first run of at least tierFiles whose sizes have the same logarithm.
func fullTier(sorted []File) []File {
	tier := func(f File) int { return bits.Len64(uint64(f.Memory)>>14) / 3 }
	for start, end := 0, 0; start < len(sorted); start = end {
		for end < len(sorted) && tier(sorted[end]) == tier(sorted[start]) {
			end++
		}
		if end-start >= tierFiles {
			return sorted[start:end]
		}
	}
	return nil
}

// affordable returns how many of the files, from the first, one merge has the memory for.
func affordable(files []File) int {
	var held int64
	for i, f := range files {
		limit := int64(mergeBytes)
		if f.Period.Span == Day {
			held += min(f.Memory, groupBytes)
		} else {
			held, limit = held+f.Memory, chunkBytes*5/4 // read whole, to be shared out anew
		}
		if i >= 2 && (held > limit || i == mergeFiles) {
			return i
		}
	}
	return len(files)
}

func memoryOf(files []File) (total int64) {
	for _, f := range files {
		total += f.Memory
	}
	return total
}
