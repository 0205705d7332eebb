package format

import (
	"bufio"
	"encoding/json"
	"io"
	"math"
)

// jsonWriter writes an array of flat objects, one to a line.
type jsonWriter struct {
	out     *bufio.Writer
	keys    [][]byte
	line    []byte
	started bool
}

func newJSON(w io.Writer, head Head) Writer {
	j := &jsonWriter{out: bufio.NewWriter(w)}
	for _, column := range head.Columns {
		j.keys = append(j.keys, append(TextCell(column.Name).appendJSON(nil), ':'))
	}
	return j
}

func (j *jsonWriter) Row(cells []Cell) error {
	before := ",\n{"
	if !j.started {
		before, j.started = "[\n{", true
	}
	j.line = append(j.line[:0], before...)
	for i, cell := range cells {
		if i > 0 {
			j.line = append(j.line, ',')
		}
		j.line = cell.appendJSON(append(j.line, j.keys[i]...))
	}
	j.line = append(j.line, '}')
	_, err := j.out.Write(j.line)
	return err
}

func (j *jsonWriter) Close() error {
	end := "\n]\n"
	if !j.started {
		end = "[]\n"
	}
	_, _ = j.out.WriteString(end) // Flush returns its error
	return j.out.Flush()
}

// MarshalJSON implements json.Marshaler.
func (c Cell) MarshalJSON() ([]byte, error) { return c.appendJSON(nil), nil }

func (c Cell) appendJSON(out []byte) []byte {
	switch f := c.Float(); {
	case c.kind == Null:
		return append(out, "null"...)
	case c.kind == Text || c.kind == Time || math.IsNaN(f) || math.IsInf(f, 0):
		quoted, _ := json.Marshal(c.String()) // a string always can be
		return append(out, quoted...)
	default:
		return append(out, c.String()...)
	}
}
