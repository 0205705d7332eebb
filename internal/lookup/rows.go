package lookup

import (
	"fmt"
	"slices"
	"strings"

	"earshot/event"
	"earshot/internal/config"
)

// A table lives in memory, so it has limits.
const (
	maxRows      = 5_000_000
	maxColumns   = 1000
	maxFileBytes = 256 << 20
)

// grid is a table as its source gave it. A row may be shorter than the columns.
type grid struct {
	origin  string
	columns []string
	rows    [][]event.Value
	// unit and places say where each row stands in the origin, as in "line" 7.
	unit   string
	places []int
}

func (g *grid) add(place int, row []event.Value) error {
	if len(g.rows) == maxRows || len(g.columns) > maxColumns {
		return fmt.Errorf("a table holds at most %d rows and %d columns", maxRows, maxColumns)
	}
	if slices.ContainsFunc(row, event.Value.Present) {
		g.rows, g.places = append(g.rows, row), append(g.places, place)
	}
	return nil
}

func textCell(text string) event.Value {
	if text = strings.TrimSpace(text); text == "" {
		return event.Value{}
	}
	return event.Text(text)
}

// columnName spells a heading as a field: "Display Name" is display_name.
func columnName(heading string) string {
	return strings.Join(strings.Fields(strings.ToLower(heading)), "_")
}

// keyOf ignores letter case, and the ".0" that data frames put after whole numbers.
func keyOf(text string) string {
	if whole, ok := strings.CutSuffix(text, ".0"); ok && whole != "" && strings.Trim(whole, "0123456789") == "" {
		return whole
	}
	return strings.ToLower(text)
}

// usualKeys are the headings that are taken for the key, in this order, when the config names none.
var usualKeys = []string{"key", "login", "user_login", "channel", "id", "tag", "tag_id", "game_id"}

// Rows is a table at one moment. It never changes.
type Rows struct {
	// Columns are in lower case, with _ for a space.
	Columns []string
	// Key is the index of the key column.
	Key int

	label int
	keys  []string
	byKey map[string][]event.Value
}

func index(g *grid, spec Spec) (*Rows, error) {
	r := &Rows{Columns: g.columns, byKey: make(map[string][]event.Value, len(g.rows))}
	if err := r.chooseColumns(spec); err != nil {
		return nil, fmt.Errorf("%s: %w", g.origin, err)
	}
	for i, row := range g.rows {
		row = append(row, make([]event.Value, len(g.columns)-len(row))...)
		key := keyOf(row[r.Key].String())
		switch earlier, repeated := r.byKey[key]; {
		case key == "":
			return nil, fmt.Errorf("%s, %s %d: the key column %q is empty", g.origin, g.unit, g.places[i], r.Columns[r.Key])
		case !repeated:
			r.byKey[key], r.keys = row, append(r.keys, row[r.Key].String())
		case !slices.Equal(earlier[:r.Key], row[:r.Key]) || !slices.Equal(earlier[r.Key+1:], row[r.Key+1:]):
			return nil, fmt.Errorf("%s, %s %d: %s %q has an earlier row with other values; keep one, or name another column as key",
				g.origin, g.unit, g.places[i], r.Columns[r.Key], row[r.Key].String())
		}
	}
	return r, nil
}

func (r *Rows) chooseColumns(spec Spec) (err error) {
	if len(r.Columns) == 0 {
		return nil
	}
	for i, name := range r.Columns {
		if slices.Index(r.Columns, name) < i {
			return fmt.Errorf("two columns are called %q", name)
		}
	}
	if i := slices.IndexFunc(usualKeys, func(name string) bool { return slices.Contains(r.Columns, name) }); i >= 0 && spec.Key == "" {
		spec.Key = usualKeys[i]
	}
	if spec.Key == "" && spec.File != "" && len(r.Columns) == 1 {
		return fmt.Errorf("%q may be a heading or the first value; put the heading login or id above it, or name it as the table's key", r.Columns[0])
	}
	if spec.Key != "" {
		if r.Key, err = r.Column(spec.Key); err != nil {
			return err
		}
	}
	if spec.Label != "" {
		r.label, err = r.Column(spec.Label)
	} else if r.Key == 0 {
		r.label = min(1, len(r.Columns)-1)
	}
	return err
}

// Column returns the index of the column with a heading.
func (r *Rows) Column(heading string) (int, error) {
	if i := slices.Index(r.Columns, columnName(heading)); i >= 0 {
		return i, nil
	}
	return 0, config.Unknown("column", heading, r.Columns)
}

// Find returns the row with a key, or nil. An empty cell is absent.
func (r *Rows) Find(key string) []event.Value { return r.byKey[keyOf(key)] }

// Keys lists the keys in the table's order.
func (r *Rows) Keys() []string { return r.keys }

// Label returns the name that reports show for a key, which is the key if the table has none.
func (r *Rows) Label(key string) string {
	if row := r.Find(key); row != nil && row[r.label].Present() {
		return row[r.label].String()
	}
	return key
}
