package lookup

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"earshot/event"
)

// jsonGrid collects rows whose members become columns as they appear.
type jsonGrid struct {
	grid
	key string
	// scratch makes values of JSON. Its batch is never reset, so they last.
	scratch *event.Event
}

// parseJSON reads an array of rows, one row a line, an object that maps keys to rows or names, or such an array under "data".
func parseJSON(text, key string) (*grid, error) {
	documents, err := splitJSON(text)
	if err != nil {
		return nil, err
	}
	g := &jsonGrid{grid: grid{unit: "row"}, key: cmp.Or(key, "key"), scratch: event.NewBatch().Add(event.ID{})}
	switch top := documents[0]; {
	case len(documents) > 1 || key != "" && top.Get(gjson.Escape(key)).Exists():
	case top.IsArray():
		documents = top.Array()
	case top.Get("data").IsArray():
		documents = top.Get("data").Array()
	default:
		top.ForEach(func(name, row gjson.Result) bool {
			err = g.addRow(textCell(name.Str), row)
			return err == nil
		})
		return &g.grid, err
	}
	for _, row := range documents {
		if err := g.addRow(event.Value{}, row); err != nil {
			return nil, err
		}
	}
	return &g.grid, nil
}

func splitJSON(text string) (documents []gjson.Result, err error) {
	for decoder := json.NewDecoder(strings.NewReader(text)); ; {
		var raw json.RawMessage
		switch err := decoder.Decode(&raw); {
		case err == nil:
			documents = append(documents, gjson.ParseBytes(raw))
		case errors.Is(err, io.EOF):
			return documents, nil
		default:
			at := len(strings.TrimRight(text, "\r\n"))
			if syntax := (*json.SyntaxError)(nil); errors.As(err, &syntax) {
				at = min(at, int(syntax.Offset))
			}
			return nil, fmt.Errorf("line %d: not valid JSON: %w", strings.Count(text[:at], "\n")+1, err)
		}
	}
}

func (g *jsonGrid) addRow(key event.Value, record gjson.Result) error {
	var row []event.Value
	set := func(heading string, value event.Value) bool {
		name := columnName(heading)
		i := slices.Index(g.columns, name)
		if i < 0 {
			i, g.columns = len(g.columns), append(g.columns, name)
		}
		row = append(row, make([]event.Value, max(0, i+1-len(row)))...)
		row[i] = value
		return len(g.columns) <= maxColumns
	}
	if key.Present() {
		set(g.key, key)
	}
	switch {
	case record.IsObject():
		record.ForEach(func(name, member gjson.Result) bool { return set(name.Str, g.cell(member)) })
	case key.Present():
		set("value", g.cell(record))
	case record.IsArray():
		return fmt.Errorf("row %d: expected an object or a single value, found an array", len(g.rows)+1)
	default:
		set(g.key, g.cell(record))
	}
	return g.add(len(g.rows)+1, row)
}

func (g *jsonGrid) cell(member gjson.Result) event.Value {
	if member.Type == gjson.String || member.Type == gjson.Null {
		return textCell(member.Str)
	}
	return g.scratch.ValueOf(member.Raw)
}
