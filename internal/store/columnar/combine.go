package columnar

import "slices"

// Combinations numbers the combinations of codes that some rows have, from 0 in the order in which they come.
type Combinations struct {
	// Of has the combination of each of the rows, in their order, and Firsts the first row of each combination.
	Of, Firsts []int32

	rows  []int32
	table []int32
}

// Combine starts with all the rows in one combination.
func Combine(rows []int32) *Combinations {
	return &Combinations{Of: make([]int32, len(rows)), Firsts: slices.Clone(rows[:min(1, len(rows))]), rows: rows}
}

// Split parts the rows whose codes differ. The codes are below count.
func (c *Combinations) Split(codes []uint32, count int) {
	if count == 1 {
		return
	}
	size := len(c.Firsts) * count
	c.Firsts = c.Firsts[:0]
	if size > denseFactor*len(c.rows) {
		c.splitSparse(codes)
		return
	}
	c.table = resized(c.table[:0], size)
	for i, row := range c.rows {
		known := &c.table[int(c.Of[i])*count+int(codes[row])]
		if *known == 0 {
			c.Firsts = append(c.Firsts, row)
			*known = int32(len(c.Firsts))
		}
		c.Of[i] = *known - 1
	}
}

// denseFactor is how many slots for each row are still quicker to clear than a map is to fill.
const denseFactor = 16

func (c *Combinations) splitSparse(codes []uint32) {
	known := map[uint64]int32{}
	previous, number := ^uint64(0), int32(0)
	for i, row := range c.rows {
		if pair := uint64(c.Of[i])<<32 | uint64(codes[row]); pair != previous {
			var found bool
			if number, found = known[pair]; !found {
				number, c.Firsts = int32(len(c.Firsts)), append(c.Firsts, row)
				known[pair] = number
			}
			previous = pair
		}
		c.Of[i] = number
	}
}
