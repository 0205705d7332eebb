package reports

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"earshot/internal/store/columnar"
	"earshot/reports/query"
)

// groups numbers the combinations of values that some fields have. Any goroutine may use it.
type groups struct {
	fields []string

	mu      sync.Mutex
	numbers map[string]int32
	values  [][]string
}

// of returns the group of each of a block's rows, in which the fields are at the places from first on.
func (g *groups) of(block *query.Block, first int) []int32 {
	combinations, columns := columnar.Combine(block.Rows), make([]*columnar.Column, len(g.fields))
	for i := range columns {
		columns[i] = block.Column(first + i)
		combinations.Split(columns[i].Codes(), columns[i].CodeCount())
	}
	numbers, values := make([]int32, len(combinations.Firsts)), make([]string, len(columns))
	var name []byte
	g.mu.Lock()
	for combination, row := range combinations.Firsts {
		for i, column := range columns {
			values[i] = column.Text(int(row))
		}
		name = appendName(name[:0], values)
		number, known := g.numbers[string(name)]
		if !known {
			number = g.add(string(name), values)
		}
		numbers[combination] = number
	}
	g.mu.Unlock()
	for i, combination := range combinations.Of {
		combinations.Of[i] = numbers[combination]
	}
	return combinations.Of
}

// appendName joins texts so that their boundaries cannot blur. Each ends at a byte that UTF-8 never has.
func appendName(name []byte, texts []string) []byte {
	for _, text := range texts {
		name = append(append(name, text...), nameSeparator...)
	}
	return name
}

const nameSeparator = "\xff"

func (g *groups) add(name string, values []string) int32 {
	g.numbers[name] = int32(len(g.values))
	g.values = append(g.values, strings.Split(name, nameSeparator)[:len(values)])
	return g.numbers[name]
}

func (g *groups) valuesOf(group int32) []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.values[group]
}

// compare orders groups by their values, with an absent one last.
func (g *groups) compare(a, b int32) int {
	if a == b {
		return 0
	}
	return slices.CompareFunc(g.valuesOf(a), g.valuesOf(b), func(x, y string) int {
		return strings.Compare(cmp.Or(x, nameSeparator), cmp.Or(y, nameSeparator))
	})
}
