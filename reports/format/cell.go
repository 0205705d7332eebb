package format

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Kind is the type of a value.
type Kind uint8

// The kinds of values.
const (
	Null Kind = iota
	Text
	Integer
	// Decimal is shown to two decimals.
	Decimal
	// Number is shown with all of its digits.
	Number
	Bool
	// Time is shown in RFC 3339.
	Time
	// JSON is a list or an object, as JSON text.
	JSON
)

// Cell is one value. The zero Cell is null, and cells can be compared with ==.
type Cell struct {
	text string
	bits uint64
	kind Kind
}

// TextCell holds text.
func TextCell(text string) Cell { return Cell{kind: Text, text: text} }

// IntegerCell holds a whole number.
func IntegerCell(n int64) Cell { return Cell{kind: Integer, bits: uint64(n)} }

// DecimalCell holds a fraction that is shown to two decimals.
func DecimalCell(f float64) Cell { return Cell{kind: Decimal, bits: math.Float64bits(f)} }

// NumberCell holds a number that is already spelled in full, so that no digit is lost.
func NumberCell(digits string) Cell { return Cell{kind: Number, text: digits} }

// BoolCell holds true or false.
func BoolCell(b bool) Cell { return Cell{kind: Bool, text: strconv.FormatBool(b)} }

// TimeCell holds a time, shown in its own zone.
func TimeCell(t time.Time) Cell { return Cell{kind: Time, text: t.Format(time.RFC3339Nano)} }

// JSONCell holds valid JSON.
func JSONCell(text string) Cell { return Cell{kind: JSON, text: text} }

// CellOf holds a scalar that database/sql scanned.
func CellOf(value any) Cell {
	switch v := value.(type) {
	case nil:
		return Cell{}
	case string:
		return TextCell(v)
	case int64:
		return IntegerCell(v)
	case bool:
		return BoolCell(v)
	case time.Time:
		return TimeCell(v)
	case float64:
		return NumberCell(strconv.FormatFloat(v, 'f', -1, 64))
	case int, int8, int16, int32, uint8, uint16, uint32, uint64, float32, *big.Int:
		return NumberCell(fmt.Sprint(v))
	default:
		return TextCell(fmt.Sprint(v))
	}
}

// Kind returns the cell's kind.
func (c Cell) Kind() Kind { return c.kind }

// Numeric reports whether the kind is a number.
func (k Kind) Numeric() bool { return k == Integer || k == Decimal || k == Number }

// Float returns a number's value, unrounded, and 0 for anything else.
func (c Cell) Float() float64 {
	switch c.kind {
	case Integer:
		return float64(int64(c.bits))
	case Decimal:
		return math.Float64frombits(c.bits)
	case Number:
		f, _ := strconv.ParseFloat(c.text, 64)
		return f
	default:
		return 0
	}
}

// Int returns a number's whole part.
func (c Cell) Int() int64 {
	if c.kind == Integer {
		return int64(c.bits)
	}
	return int64(c.Float())
}

// String returns the value as CSV has it; null is empty.
func (c Cell) String() string {
	switch c.kind {
	case Integer:
		return strconv.FormatInt(c.Int(), 10)
	case Decimal:
		return strconv.FormatFloat(hundredths(c.Float()), 'f', 2, 64)
	default:
		return c.text
	}
}

// hundredths rounds halves away from zero, as a spreadsheet does. Rounding to
// eight decimals first keeps the order in which a sum was added from deciding a half.
func hundredths(f float64) float64 {
	if math.Abs(f) > 1e9 {
		return f
	}
	if rounded := math.Round(math.Round(f*1e8)/1e6) / 100; rounded != 0 {
		return rounded
	}
	return 0 // never -0
}

// Harmless spells out the characters with which text could steer a terminal or reorder a line.
func Harmless(text string) string {
	steers := func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) }
	text = strings.ToValidUTF8(text, "\uFFFD")
	if !strings.ContainsFunc(text, steers) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if steers(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
