package query

import (
	"context"
	"time"

	"earshot/internal/store/columnar"
)

// Block is some rows of a query's Columns, which are of the types Text, Int and Time. It lives until its visit ends.
// Absent text may come as empty text. A Time is in Unix microseconds, of which only UnixMilli is the same on both backends.
type Block struct {
	// Rows are the places in the columns that count.
	Rows []int32
	// Column gives the query's column at a place. Only the first call for a place may take time.
	Column func(place int) *columnar.Column
	// Marks are the places that match a second filter.
	Marks Mask
}

// Piece is a part of a query's rows that any goroutine may read, while others read the rest.
type Piece struct {
	// From is not after any of its events.
	From time.Time
	Read func(ctx context.Context, visit func(*Block)) error
}

// Scanner is a Source that can hand over the rows of most queries more quickly than through SQL.
type Scanner interface {
	// Pieces returns q's rows, in the order of From, marked where they match a filter. It reports false if it cannot.
	Pieces(ctx context.Context, q Query, marks Filter) ([]Piece, bool, error)
}

// UnixMilli cuts microseconds to the precision that both backends keep.
func UnixMilli(micros int64) int64 {
	if micros < 0 {
		micros -= 999
	}
	return micros / 1000
}
