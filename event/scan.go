package event

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// The functions here take the position where a piece of JSON starts, and return
// the position after it, or one of these. They build text in a batch, or on the heap if it is nil.
const (
	badSyntax = -1
	tooDeep   = -2
)

func byteAt(text string, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

func skipSpace(text string, i int) int {
	for uint(i) < uint(len(text)) && text[i] <= ' ' && (text[i] == ' ' || text[i] == '\n' || text[i] == '\t' || text[i] == '\r') {
		i++
	}
	return i
}

func scanValue(b *Batch, text string, i int) (Value, int) {
	switch c := byteAt(text, i); {
	case c == '"':
		s, end := scanString(b, text, i)
		return Text(s), end
	case c == '-' || c-'0' < 10:
		return scanNumber(text, i)
	case c == 't':
		return Bool(true), skipWord(text, i, "true")
	case c == 'f':
		return Bool(false), skipWord(text, i, "false")
	case c == 'n':
		return JSON("null"), skipWord(text, i, "null")
	case c == '[':
		if list, end := scanList(b, text, i); end >= 0 {
			return list, end
		}
	}
	end := skipValue(text, i, 1)
	if end < 0 {
		return Value{}, end
	}
	return JSON(oneLine(text[i:end])), end
}

func skipWord(text string, i int, word string) int {
	if strings.HasPrefix(text[i:], word) {
		return i + len(word)
	}
	return badSyntax
}

// skipValue checks a value that stands inside depth objects and arrays.
func skipValue(text string, i, depth int) int {
	switch byteAt(text, i) {
	case '"':
		end, _ := skipString(text, i)
		return end
	case '{':
		return skipItems(text, i, depth+1, '}')
	case '[':
		return skipItems(text, i, depth+1, ']')
	case 't':
		return skipWord(text, i, "true")
	case 'f':
		return skipWord(text, i, "false")
	case 'n':
		return skipWord(text, i, "null")
	default:
		end, _ := skipNumber(text, i)
		return end
	}
}

func skipItems(text string, i, depth int, closer byte) int {
	if depth > MaxDepth {
		return tooDeep
	}
	if i = skipSpace(text, i+1); byteAt(text, i) == closer {
		return i + 1
	}
	for {
		if closer == '}' {
			if byteAt(text, i) != '"' {
				return badSyntax
			}
			i, _ = skipString(text, i)
			if i = skipSpace(text, i); byteAt(text, i) != ':' {
				return badSyntax
			}
			i = skipSpace(text, i+1)
		}
		if i = skipValue(text, i, depth); i < 0 {
			return i
		}
		switch i = skipSpace(text, i); byteAt(text, i) {
		case ',':
			i = skipSpace(text, i+1)
		case closer:
			return i + 1
		default:
			return badSyntax
		}
	}
}

// skipString also reports whether the string holds an escape.
func skipString(text string, i int) (end int, escaped bool) {
	for i++; ; escaped = true {
		i = nextInString(text, i)
		if c := byteAt(text, i); c == '"' {
			return i + 1, escaped
		} else if c != '\\' {
			return badSyntax, false
		}
		switch byteAt(text, i+1) {
		case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
			i += 2
		default:
			if escapedRune(text[i:]) < 0 {
				return badSyntax, false
			}
			i += len(`\u0000`)
		}
	}
}

// nextInString returns the position of the next quote, backslash or control character.
func nextInString(text string, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for b := bytesOf(text); i+8 <= len(b); i += 8 {
		word := binary.LittleEndian.Uint64(b[i:])
		// Flipping bit 1 puts the quote next to the control characters.
		if found := ((word ^ ones*2) - ones*0x21 | ((word ^ ones*'\\') - ones)) &^ word & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(text) && text[i] >= ' ' && text[i] != '"' && text[i] != '\\' {
		i++
	}
	return i
}

// escapedRune reads \uXXXX, or returns -1.
func escapedRune(text string) rune {
	if len(text) < len(`\u0000`) || text[:2] != `\u` {
		return -1
	}
	var r rune
	for _, c := range []byte(text[2:6]) {
		switch {
		case c-'0' < 10:
			r = r<<4 | rune(c-'0')
		case c|0x20-'a' < 6:
			r = r<<4 | rune(c|0x20-'a'+10)
		default:
			return -1
		}
	}
	return r
}

func scanString(b *Batch, text string, i int) (string, int) {
	end, escaped := skipString(text, i)
	switch {
	case end < 0:
		return "", end
	case !escaped:
		return text[i+1 : end-1], end
	case b == nil:
		return View(appendUnescaped(nil, text[i+1:end-1])), end
	default:
		return b.Keep(appendUnescaped(b.Room(end-i), text[i+1:end-1])), end
	}
}

func appendUnescaped(dst []byte, text string) []byte {
	for {
		i := strings.IndexByte(text, '\\')
		if i < 0 {
			return append(dst, text...)
		}
		dst, text = AppendJSONEscape(append(dst, text[:i]...), text[i:])
	}
}

// AppendJSONEscape decodes the escape that text begins with, and returns the rest.
// A backslash that begins none is copied, and half a surrogate pair is U+FFFD.
func AppendJSONEscape(dst []byte, text string) (extended []byte, rest string) {
	if i := strings.IndexByte(`"\/bfnrt`, byteAt(text, 1)); i >= 0 {
		return append(dst, "\"\\/\b\f\n\r\t"[i]), text[2:]
	}
	r := escapedRune(text)
	if r < 0 {
		return append(dst, '\\'), text[1:]
	}
	if rest = text[6:]; utf16.IsSurrogate(r) {
		if r = utf16.DecodeRune(r, escapedRune(rest)); r != utf8.RuneError {
			rest = rest[6:]
		}
	}
	return utf8.AppendRune(dst, r), rest
}

// scanList reads an array that holds only strings.
func scanList(b *Batch, text string, i int) (Value, int) {
	var packed []byte
	if b != nil {
		packed = b.Scratch()
	}
	i = skipSpace(text, i+1)
	for more := byteAt(text, i) != ']'; more; {
		if byteAt(text, i) != '"' {
			return Value{}, badSyntax
		}
		item, end := scanString(nil, text, i) // the list is using the scratch space
		if end < 0 {
			return Value{}, end
		}
		packed, i = AppendItem(packed, item), skipSpace(text, end)
		if more = byteAt(text, i) == ','; more {
			i = skipSpace(text, i+1)
		}
	}
	switch {
	case byteAt(text, i) != ']':
		return Value{}, badSyntax
	case b == nil:
		return List(View(packed)), i + 1
	default:
		return List(b.Keep(packed)), i + 1
	}
}

// oneLine makes nested JSON fit for NDJSON: UTF-8, with no line breaks.
func oneLine(raw string) string {
	if strings.IndexByte(raw, '\n') >= 0 || strings.IndexByte(raw, '\r') >= 0 {
		raw = gjson.Get(raw, "@ugly").Raw
	}
	return repaired(raw)
}

// repaired has U+FFFD for each byte that is not UTF-8, as the encoder writes.
func repaired(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return string([]rune(text))
}

func skipDigits(text string, i int) int {
	start := i
	for byteAt(text, i)-'0' < 10 {
		i++
	}
	if i == start {
		return badSyntax
	}
	return i
}

// skipNumber also reports whether the number is written as an integer.
func skipNumber(text string, i int) (end int, whole bool) {
	if byteAt(text, i) == '-' {
		i++
	}
	if byteAt(text, i) == '0' {
		i++
	} else {
		i = skipDigits(text, i)
	}
	wholeEnd := i
	if byteAt(text, i) == '.' {
		i = skipDigits(text, i+1)
	}
	if byteAt(text, i)|0x20 == 'e' {
		if i++; byteAt(text, i) == '+' || byteAt(text, i) == '-' {
			i++
		}
		i = skipDigits(text, i)
	}
	return i, i == wholeEnd
}

func scanNumber(text string, i int) (Value, int) {
	end, whole := skipNumber(text, i)
	if end < 0 {
		return Value{}, end
	}
	raw := text[i:end]
	if whole {
		if n, err := strconv.Atoi(raw); err == nil {
			return Int(int64(n)), end
		}
	} else if f, err := strconv.ParseFloat(raw, 64); err == nil && holds(f, raw) {
		return Float(f), end
	}
	return JSON(raw), end
}

// holds reports whether f has every digit of the number that it was read from.
func holds(f float64, raw string) bool {
	const safeDigits, smallest = 15, 1e-300
	if len(raw) <= safeDigits+1 && (f > smallest || f < -smallest) {
		return true
	}
	var written, printed [32]byte
	digits := significant(written[:0], bytesOf(raw))
	if len(digits) == 0 || len(digits) > 17 {
		return len(digits) == 0
	}
	return string(digits) == string(significant(printed[:0], strconv.AppendFloat(printed[:0], f, 'e', -1, 64))) ||
		string(digits) == string(significant(printed[:0], strconv.AppendFloat(printed[:0], f, 'e', len(digits)-1, 64)))
}

// significant appends a number's digits without the zeros at either end. It may work in place.
func significant(digits, number []byte) []byte {
	for _, c := range number {
		if c|0x20 == 'e' {
			break
		}
		if c-'0' < 10 && (c != '0' || len(digits) > 0) {
			digits = append(digits, c)
		}
	}
	for len(digits) > 0 && digits[len(digits)-1] == '0' {
		digits = digits[:len(digits)-1]
	}
	return digits
}
