package event

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"time"
	"unicode/utf8"
)

const microsPerDay = 24 * 60 * 60 * 1e6

// Encoder writes events as JSON objects. The zero Encoder is ready; one goroutine uses it at a time.
type Encoder struct {
	day  int64
	date []byte // `"2006-01-02T` of day
}

// Append writes the event on one line, without a line end.
func (enc *Encoder) Append(dst []byte, e *Event) []byte {
	start := len(dst)
	infos := *names.infos.Load()
	for i := range e.fields {
		f := &e.fields[i]
		if f.kind == KindAbsent {
			continue
		}
		dst = append(dst, infos[f.name].jsonKey...)
		if f.kind == KindText {
			dst = AppendJSONString(dst, f.text)
		} else {
			dst = enc.AppendValue(dst, Value{text: f.text, num: f.num, kind: f.kind})
		}
	}
	if len(dst) == start {
		return append(dst, "{}"...)
	}
	dst[start] = '{' // over the first key's comma
	return append(dst, '}')
}

// AppendValue writes one value as JSON.
func (enc *Encoder) AppendValue(dst []byte, v Value) []byte {
	switch v.kind {
	case KindText:
		return AppendJSONString(dst, v.text)
	case KindInt:
		return strconv.AppendInt(dst, v.num, 10)
	case KindFloat:
		return appendFloat(dst, v.Float())
	case KindBool:
		return strconv.AppendBool(dst, v.Bool())
	case KindTime:
		return enc.appendTime(dst, v.num)
	case KindList:
		dst = append(dst, '[')
		separator := ""
		for item := range v.Items() {
			dst = AppendJSONString(append(dst, separator...), item)
			separator = ","
		}
		return append(dst, ']')
	case KindJSON:
		return append(dst, v.text...)
	default:
		return append(dst, "null"...)
	}
}

// appendFloat keeps a whole float a float, so that no reader types its field as an integer.
func appendFloat(dst []byte, f float64) []byte {
	size := math.Abs(f)
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return append(dst, "null"...)
	case size >= 1e21 || size < 1e-9 && size != 0:
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	case f == math.Trunc(f):
		return append(strconv.AppendFloat(dst, f, 'f', -1, 64), ".0"...)
	default:
		return strconv.AppendFloat(dst, f, 'f', -1, 64)
	}
}

// Day returns the UTC day of a time in microseconds, counted from the Unix epoch.
func Day(micros int64) int64 {
	if micros < 0 {
		micros -= microsPerDay - 1
	}
	return micros / microsPerDay
}

func (enc *Encoder) appendTime(dst []byte, micros int64) []byte {
	day := Day(micros)
	if day != enc.day || enc.date == nil {
		enc.day, enc.date = day, time.UnixMicro(micros).UTC().AppendFormat(enc.date[:0], `"2006-01-02T`)
	}
	clock := uint64(micros - day*microsPerDay)
	seconds, fraction := clock/1e6, clock%1e6
	hour, minute, second := byte(seconds/3600), byte(seconds/60%60), byte(seconds%60)
	dst = append(append(dst, enc.date...),
		'0'+hour/10, '0'+hour%10, ':', '0'+minute/10, '0'+minute%10, ':', '0'+second/10, '0'+second%10)
	if fraction != 0 {
		point := len(dst)
		if fraction%1000 == 0 {
			dst = strconv.AppendUint(dst, 1000+fraction/1000, 10)
		} else {
			dst = strconv.AppendUint(dst, 1e6+fraction, 10)
		}
		dst[point] = '.' // over the leading 1 that kept the zeros
	}
	return append(dst, 'Z', '"')
}

// AppendJSONString quotes text, with U+FFFD for each byte that is not UTF-8.
func AppendJSONString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	start := 0
	for i := plainPrefix(s); i < len(s); i += plainPrefix(s[i:]) {
		c := s[i]
		if c >= utf8.RuneSelf {
			if r, size := utf8.DecodeRuneInString(s[i:]); r != utf8.RuneError || size > 1 {
				i += size
				continue
			}
		}
		dst = appendEscape(append(dst, s[start:i]...), c)
		i++
		start = i
	}
	return append(append(dst, s[start:]...), '"')
}

func appendEscape(dst []byte, c byte) []byte {
	const hex = "0123456789abcdef"
	switch {
	case c == '"' || c == '\\':
		return append(dst, '\\', c)
	case c == '\n':
		return append(dst, `\n`...)
	case c == '\t':
		return append(dst, `\t`...)
	case c >= utf8.RuneSelf:
		return utf8.AppendRune(dst, utf8.RuneError)
	default:
		return append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
	}
}

// plainPrefix returns how many leading bytes are ASCII that JSON need not escape.
func plainPrefix(s string) int {
	b := bytesOf(s)
	if len(b) < 8 {
		for i, c := range b {
			if c < ' ' || c == '"' || c == '\\' || c >= utf8.RuneSelf {
				return i
			}
		}
		return len(b)
	}
	last := len(b) - 8
	for i := 0; ; i += 8 {
		i = min(i, last) // the final word overlaps the one before it
		if found := specialBytes(binary.LittleEndian.Uint64(b[i:])); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
		if i == last {
			return len(b)
		}
	}
}

// specialBytes sets the high bit of the first byte in word that is not plain; later bytes may be wrong.
func specialBytes(word uint64) uint64 {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	return (word | (word - ones*' ') | ((word ^ ones*'"') - ones) | ((word ^ ones*'\\') - ones)) & highs
}
