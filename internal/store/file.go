package store

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"earshot/event"
)

const microsPerDay = int64(24 * time.Hour / time.Microsecond)

// Span is the length of a Period. The numbers are stored.
type Span uint8

// The spans, from fine to coarse.
const (
	Day Span = iota
	Month
	Year
	Always
)

// Period is the stretch of UTC time to which a file's rows belong.
type Period struct {
	Span Span `json:"span"`
	// Start is the first day, counted from the Unix epoch.
	Start int64 `json:"start"`
}

func dateOf(day int64) time.Time { return time.Unix(day*24*60*60, 0).UTC() }

// periodOf returns the period of a span that holds a day.
func periodOf(span Span, day int64) Period {
	switch span {
	case Day:
		return Period{Day, day}
	case Month:
		return Period{Month, day - int64(dateOf(day).Day()-1)}
	case Year:
		return Period{Year, day - int64(dateOf(day).YearDay()-1)}
	default:
		return Period{Span: Always}
	}
}

// enclosing returns the shortest period that holds two times.
func enclosing(first, last int64) Period {
	for span := Day; ; span++ {
		if p := periodOf(span, event.Day(first)); p == periodOf(span, event.Day(last)) {
			return p
		}
	}
}

func (p Period) String() string {
	if p.Span == Always {
		return "any"
	}
	return dateOf(p.Start).Format([]string{Day: "2006-01-02", Month: "2006-01", Year: "2006"}[p.Span])
}

// ordinal maps signed numbers to unsigned ones in the same order.
func ordinal(n int64) uint64 { return uint64(n) ^ 1<<63 }

func fromOrdinal(key []byte) int64 { return int64(binary.BigEndian.Uint64(key) ^ 1<<63) }

const (
	periodKeyBytes = 9
	fileKeyBytes   = periodKeyBytes + 8
)

func (p Period) key() []byte {
	return binary.BigEndian.AppendUint64([]byte{byte(p.Span)}, ordinal(p.Start))
}

func periodFromKey(key []byte) Period {
	return Period{Span(key[0]), fromOrdinal(key[1:])}
}

// File is the catalog's record of one Parquet file.
type File struct {
	Period Period `json:"period"`
	// Serial rises with each file that the dataset takes.
	Serial uint64 `json:"serial"`
	Rows   int64  `json:"rows"`
	Bytes  int64  `json:"bytes"`
	// First and Last are the extremes of @timestamp, in microseconds.
	First int64 `json:"first"`
	Last  int64 `json:"last"`
	// Columns are places in the dataset's Schema.
	Columns []int `json:"columns"`
	// Memory is about what the rows take once they are decoded.
	Memory int64 `json:"memory"`
	// Sum and FooterSum are XXH3 hashes of the file, and of its last FooterBytes.
	Sum         uint64 `json:"sum,string"`
	FooterSum   uint64 `json:"footer_sum,string"`
	FooterBytes int64  `json:"footer_bytes"`
}

// Name returns the file's name in the dataset's data folder.
func (f File) Name() string { return fmt.Sprintf("%s_%08d.parquet", f.Period, f.Serial) }

func (f File) key() []byte { return binary.BigEndian.AppendUint64(f.Period.key(), f.Serial) }

// Range is the times from First to Last inclusive, in microseconds.
type Range struct{ First, Last int64 }

// AllTime is the Range that leaves nothing out.
var AllTime = Range{math.MinInt64, math.MaxInt64}

// Between is the Range from one time up to, but without, another. A zero time sets no bound.
func Between(from, to time.Time) Range {
	r := AllTime
	if !from.IsZero() {
		r.First = from.UnixMicro()
	}
	if !to.IsZero() {
		r.Last = to.UnixMicro() - 1
	}
	return r
}

// noTime is the Range that any other widens.
var noTime = Range{math.MaxInt64, math.MinInt64}

func (r Range) with(other Range) Range {
	return Range{min(r.First, other.First), max(r.Last, other.Last)}
}

func (r Range) overlaps(other Range) bool { return r.First <= other.Last && other.First <= r.Last }

// Holds reports whether all of a file's rows are in the range.
func (r Range) Holds(f File) bool { return r.First <= f.First && f.Last <= r.Last }

func (f File) times() Range { return Range{f.First, f.Last} }

// meets reports whether the period has days in the range.
func (p Period) meets(r Range) bool {
	return periodOf(p.Span, r.firstDay()).Start <= p.Start && p.Start <= periodOf(p.Span, event.Day(r.Last)).Start
}

// firstDay is safe from overflow for AllTime.
func (r Range) firstDay() int64 { return event.Day(max(r.First, math.MinInt64+microsPerDay)) }
