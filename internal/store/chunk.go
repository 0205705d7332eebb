package store

import (
	"strings"

	"earshot/event"
	"earshot/internal/store/columnar"
)

// kindNull stands for JSON's null, where no field is absent.
const kindNull = event.KindAbsent

var typeOfKind = [...]columnar.Type{
	kindNull: columnar.Null, event.KindText: columnar.Text, event.KindInt: columnar.Int, event.KindFloat: columnar.Float,
	event.KindBool: columnar.Bool, event.KindTime: columnar.Time, event.KindList: columnar.List, event.KindJSON: columnar.JSON,
}

func kindOf(v event.Value) event.Kind {
	if v.Kind() == event.KindJSON && v.Text() == "null" {
		return kindNull
	}
	return v.Kind()
}

// slot is a field with values of one kind.
type slot struct {
	name event.Name
	kind event.Kind
}

// field is the name under which a slot is stored. An @timestamp that is no time gives way, as it does in Logstash.
func (s slot) field() string {
	if s.name == event.Timestamp && s.kind != event.KindTime {
		return "_" + s.name.String()
	}
	return s.name.String()
}

// overflowed stands in chunk.columns for the overflow column.
var overflowed = &columnar.Column{}

// chunk turns events into the rows of one commit.
type chunk struct {
	table columnar.Table
	// columns is indexed by event.Name and event.Kind.
	columns  [][len(typeOfKind)]*columnar.Column
	times    Range
	overflow []byte
	encoder  event.Encoder
}

func (c *chunk) reset() {
	c.table.Reset()
	clear(c.columns)
}

func (c *chunk) column(s slot) *columnar.Column {
	if int(s.name) >= len(c.columns) {
		return nil
	}
	return c.columns[s.name][s.kind]
}

// bind sends a slot's values to the column at a place, or to the overflow if that is negative.
func (c *chunk) bind(s slot, place int) {
	if missing := int(s.name) + 1 - len(c.columns); missing > 0 {
		c.columns = append(c.columns, make([][len(typeOfKind)]*columnar.Column, missing)...)
	}
	c.columns[s.name][s.kind] = overflowed
	if place >= 0 {
		c.columns[s.name][s.kind] = c.table.Add(place, typeOfKind[s.kind])
	}
}

// unbound returns the slots of some events that have no column yet.
func (c *chunk) unbound(events []*event.Event) []slot {
	var slots []slot
	listed := map[slot]bool{}
	for _, e := range events {
		for name, v := range e.Fields() {
			if s := (slot{name, kindOf(v)}); c.column(s) == nil && !listed[s] {
				listed[s], slots = true, append(slots, s)
			}
		}
	}
	return slots
}

// add appends all the events or, if one has an unbound slot, none.
func (c *chunk) add(events []*event.Event) bool {
	t := &c.table
	start := t.Rows()
	if start == 0 {
		c.times = noTime
	}
	t.Resize(start + len(events))
	times, sources := t.Add(timeColumn, columnar.Time), t.Add(sourceColumn, columnar.Int)
	positions, checks := t.Add(positionColumn, columnar.Int), t.Add(checkColumn, columnar.Int32)
	for i, e := range events {
		row, at := start+i, e.Time()
		if !c.setFields(row, e) {
			t.Resize(start)
			return false
		}
		c.times = c.times.with(Range{at, at})
		times.SetNumber(row, at)
		sources.SetNumber(row, int64(e.ID.Source))
		positions.SetNumber(row, int64(e.ID.Position))
		checks.SetNumber(row, int64(e.ID.Check))
		if e.ID.Part != 0 {
			t.Add(partColumn, columnar.Int).SetNumber(row, int64(e.ID.Part))
		}
		if !e.Dated() {
			t.Add(undatedColumn, columnar.Bool).SetNumber(row, 1)
		}
	}
	t.Settle()
	return true
}

func (c *chunk) setFields(row int, e *event.Event) bool {
	c.overflow = c.overflow[:0]
	for name, v := range e.Fields() {
		kind := kindOf(v)
		switch column := c.column(slot{name, kind}); {
		case column == nil:
			return false
		case column == overflowed:
			c.addOverflow(name, v)
		case kind == event.KindText || kind >= event.KindList:
			column.SetText(row, v.Text())
		case kind == kindNull:
			column.SetNumber(row, 1)
		default:
			column.SetNumber(row, v.Int())
		}
	}
	if len(c.overflow) > 0 {
		c.overflow[0] = '{' // over the first comma
		c.overflow = append(c.overflow, '}')
		c.table.Add(overflowColumn, columnar.JSON).SetText(row, string(c.overflow))
	}
	return true
}

func (c *chunk) addOverflow(name event.Name, v event.Value) {
	c.overflow = append(c.overflow, ',')
	if object := strings.TrimSpace(v.Text()); name == event.Overflow && v.Kind() == event.KindJSON && strings.HasPrefix(object, `{"`) {
		c.overflow = append(c.overflow, object[1:len(object)-1]...)
		return
	}
	c.overflow = c.encoder.AppendValue(append(event.AppendJSONString(c.overflow, name.String()), ':'), v)
}
