package onstore

import (
	"context"
	"database/sql/driver"
	"errors"
	"math"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"earshot/internal/duck"
	"earshot/internal/store"
	"earshot/internal/store/columnar"
	"earshot/reports/query"
)

const (
	// maxGroups is where loading the groups into DuckDB takes as long as having it find them.
	maxGroups = 1 << 15
	// maxReaders bounds the memory of the row groups that are being read.
	maxReaders = 8
)

var errTooManyGroups = errors.New("too many groups")

// tally is a direct query's groups so far. It has counts and extremes; other measures are left to SQL.
type tally struct {
	keys     []keyReader
	measures []measureReader

	mu     sync.Mutex
	groups map[string]*group
	rows   int
}

type group struct {
	keys    []driver.Value
	figures []figure
}

// figure is what a measure has met: how many rows or numbers, and the extremes of those.
type figure struct{ count, least, most int64 }

var noFigure = figure{least: math.MaxInt64, most: math.MinInt64}

func (f figure) with(other figure) figure {
	return figure{f.count + other.count, min(f.least, other.least), max(f.most, other.most)}
}

func (f figure) value(m query.Measure) driver.Value {
	extreme := f.least
	if m.Func == query.FuncMax {
		extreme = f.most
	}
	switch {
	case m.Func == query.FuncCount:
		return f.count
	case f.count == 0:
		return nil
	case m.Type == query.Time:
		return time.UnixMilli(query.UnixMilli(extreme)).UTC()
	default:
		return float64(extreme)
	}
}

// measureReader measures the combinations of a row group's rows.
type measureReader func(g *store.Group, rows []int32, combinations *columnar.Combinations) []figure

func (d *direct) measureReader(m query.Measure) measureReader {
	var field storedField
	switch {
	case m.Func == query.FuncSum || m.Func == query.FuncDistinct:
		d.declined = true
	case m.Type == query.Time:
		field = d.fieldAs(m.Field, query.Time)
	case m.Func != query.FuncCount:
		field = d.fieldAs(m.Field, query.Int)
	}
	matches := d.matcher(m.Where)
	return func(g *store.Group, rows []int32, combinations *columnar.Combinations) []figure {
		figures, mask := slices.Repeat([]figure{noFigure}, len(combinations.Firsts)), matches(g)
		single := len(figures) == 1 && mask.IsAll()
		switch {
		case m.Func == query.FuncCount && single:
			figures[0].count = int64(len(rows))
			return figures
		case m.Func == query.FuncCount:
			for i, row := range rows {
				figures[combinations.Of[i]].count += int64(bit(mask.Has(row)))
			}
			return figures
		case single && len(rows) == g.Rows() && !field.isEmptyIn(g):
			least, most, _ := g.Extremes(field.place)
			return []figure{{int64(g.Values(field.place)), least, most}}
		}
		numbers, present := field.in(g).Numbers()
		for i, row := range rows {
			if f := &figures[combinations.Of[i]]; present[row] != 0 && mask.Has(row) {
				*f = f.with(figure{1, numbers[row], numbers[row]})
			}
		}
		return figures
	}
}

// groups returns a table of q's groups, or "" if it declines.
func (d *direct) groups(ctx context.Context, session *duck.Session, q query.Query) (string, error) {
	t, read := &tally{groups: map[string]*group{}}, d.reader(q.Where)
	for _, key := range q.Keys {
		t.keys = append(t.keys, d.keyReader(key))
	}
	for _, m := range q.Measures {
		t.measures = append(t.measures, d.measureReader(m))
	}
	if d.declined || len(q.Columns) > 0 {
		return "", nil
	}
	if len(q.Keys) == 0 {
		t.groups[""] = t.newGroup()
	}
	reading, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var readers errgroup.Group
	readers.SetLimit(min(runtime.GOMAXPROCS(0), maxReaders))
	for i := 0; i < len(d.Snapshot.Files) && reading.Err() == nil; i++ {
		readers.Go(func() error {
			return read(reading, d.Snapshot.Files[i], func(g *store.Group, rows []int32) {
				if !t.add(g, rows) {
					stop(errTooManyGroups)
				}
			})
		})
	}
	err := readers.Wait()
	if errors.Is(context.Cause(reading), errTooManyGroups) {
		return "", nil
	}
	if err = errors.Join(err, ctx.Err()); err != nil {
		return "", err
	}
	return t.load(ctx, session, q)
}

// worthIt is false where there are too many groups, or where so few rows share one that there soon will be.
func worthIt(groups, rows int) bool { return groups <= min(maxGroups, max(maxGroups/8, rows/4)) }

func (t *tally) newGroup() *group {
	return &group{figures: slices.Repeat([]figure{noFigure}, len(t.measures))}
}

// add reports false once there are too many groups.
func (t *tally) add(g *store.Group, rows []int32) bool {
	combinations, keys := columnar.Combine(rows), make([]coded, len(t.keys))
	for i, read := range t.keys {
		keys[i] = read(g, rows)
		combinations.Split(keys[i].codes, keys[i].count)
	}
	if !worthIt(len(combinations.Firsts), len(rows)) {
		return false
	}
	figures := make([][]figure, len(t.measures))
	for i, read := range t.measures {
		figures[i] = read(g, rows, combinations)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	var name []byte
	for combination, row := range combinations.Firsts {
		name = name[:0]
		for _, key := range keys {
			name = key.value(key.codes[row]).appendTo(name)
		}
		found := t.groups[string(name)]
		if found == nil {
			found = t.newGroup()
			for _, key := range keys {
				found.keys = append(found.keys, key.value(key.codes[row]).kept())
			}
			t.groups[string(name)] = found
		}
		for i := range figures {
			found.figures[i] = found.figures[i].with(figures[i][combination])
		}
	}
	t.rows += len(rows)
	return worthIt(len(t.groups), t.rows)
}

func (t *tally) load(ctx context.Context, session *duck.Session, q query.Query) (string, error) {
	var columns []duck.Column
	for _, c := range q.Output() {
		columns = append(columns, duck.Column{Name: c.Name, Type: duck.Type(c.Type.SQL())})
	}
	var rows [][]driver.Value
	for _, g := range t.groups {
		row := g.keys
		for i, m := range q.Measures {
			row = append(row, g.figures[i].value(m))
		}
		rows = append(rows, row)
	}
	name := query.NewTableName()
	return name, session.Load(ctx, name, columns, rows)
}
