package store

import (
	"slices"

	"earshot/event"
	"earshot/internal/store/columnar"
)

// What bounds memory. Sizes are of rows as a columnar.Table holds them.
const (
	// chunkBytes of rows are gathered, sorted and committed together.
	chunkBytes = 32 << 20
	// A row group is read and written whole.
	groupBytes = 12 << 20
	groupRows  = 120 << 10
)

// layout is how a dataset's rows are best ordered. Nothing but size depends on it.
type layout struct {
	// keys are the fields to sort by, before time.
	keys []string
	// spread is set if rows with equal keys arrive too far apart to meet in one chunk.
	spread bool
}

func layoutOf(dataset string) layout {
	switch dataset {
	case "requests":
		return layout{keys: []string{"clientip", "listener_key", "request_path"}}
	case "listens":
		return layout{keys: []string{"clientip", "listener_key", "stream", "session_id"}}
	case "twitch_streams":
		return layout{keys: []string{"user_id", "stream_id"}, spread: true}
	case "twitch_channels":
		return layout{keys: []string{"user_id"}, spread: true}
	default:
		return layout{}
	}
}

func (l layout) order(s Schema) []int { return append(s.placesOf(l.keys...), timeColumn) }

// ownFileRows is how many rows of one period are always worth a file.
const ownFileRows = 2000

// fewPeriods is how many periods of each span get a file however few rows they have.
var fewPeriods = [...]int{Day: 8, Month: 48, Year: 48, Always: 1}

// splitByPeriod shares rows out among files: one for each day, except that many
// thin days are pooled by month, and so on. It reorders rows, and returns parts of it.
func splitByPeriod(t *columnar.Table, rows []int32, sorter *columnar.Sorter) [][]int32 {
	times := t.Column(timeColumn)
	day := func(row int32) int64 { return event.Day(times.Number(int(row))) }
	sorter.SortBy(rows, day)
	var parts [][]int32
	for span := Day; len(rows) > 0; span++ {
		var thin [][]int32
		for _, part := range runsOf(rows, span, day) {
			if len(part) >= ownFileRows {
				parts = append(parts, part)
			} else {
				thin = append(thin, part)
			}
		}
		if len(thin) <= fewPeriods[span] {
			return append(parts, thin...)
		}
		rows = slices.Concat(thin...)
	}
	return parts
}

// runsOf cuts rows, which are in the order of their days, where the period changes.
func runsOf(rows []int32, span Span, day func(int32) int64) [][]int32 {
	var runs [][]int32
	for len(rows) > 0 {
		period := periodOf(span, day(rows[0]))
		end, _ := slices.BinarySearchFunc(rows, period, func(row int32, period Period) int {
			if periodOf(span, day(row)) == period {
				return -1
			}
			return 1
		})
		runs, rows = append(runs, rows[:end]), rows[end:]
	}
	return runs
}

// allRows returns the numbers of a table's rows, in the memory of buffer.
func allRows(t *columnar.Table, buffer []int32) []int32 {
	buffer = slices.Grow(buffer[:0], t.Rows())[:t.Rows()]
	for i := range buffer {
		buffer[i] = int32(i)
	}
	return buffer
}
