// Package workload generates the benchmarks' inputs from a seed.
package workload

import (
	"bufio"
	"io"
	"math"
	"math/rand/v2"
	"time"
)

// End is when every workload's time ends.
var End = time.Date(2026, 11, 30, 0, 0, 0, 0, time.UTC)

// Lines appends the i-th line of a workload, without a line end. Lines are asked for in order.
type Lines func(dst []byte, i int) []byte

// Generator makes a workload of n lines.
type Generator func(random *rand.Rand, n int) Lines

// Write writes n lines.
func Write(w io.Writer, generate Generator, seed uint64, n int) error {
	next, buffered := generate(rand.New(rand.NewPCG(seed, 0)), n), bufio.NewWriterSize(w, 1<<20)
	var line []byte
	for i := range n {
		line = append(next(line[:0], i), '\n')
		if _, err := buffered.Write(line); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

// skewed picks from 0 to n-1, with a frequency that falls as 1/rank, as popularity does.
func skewed(random *rand.Rand, n int) int {
	return min(n, int(math.Pow(float64(n+1), random.Float64()))) - 1
}

func pick[T any](random *rand.Rand, from []T) T { return from[skewed(random, len(from))] }

// spread returns the time of the i-th of n evenly spaced lines in a span before End.
func spread(i, n int, span time.Duration) time.Time {
	return End.Add(-time.Duration(float64(span) * float64(n-i) / float64(n)))
}

// scramble gives each number a fixed value that looks random.
func scramble(n int) uint64 { return rand.NewPCG(uint64(n), 1).Uint64() }

// word returns a pronounceable word for each number, longer for rarer ones.
func word(dst []byte, n int) []byte {
	const consonants, vowels = "tnshrdlcmwfgypbv", "eaoiu"
	for bits, rest := scramble(n), n+16; rest > 0; bits, rest = bits/80, rest/24 {
		dst = append(dst, consonants[bits%16], vowels[bits/16%5])
	}
	return dst
}

func sentence(dst []byte, random *rand.Rand, words int) []byte {
	for i := range words {
		if i > 0 {
			dst = append(dst, ' ')
		}
		dst = word(dst, skewed(random, 60_000))
	}
	return dst
}
