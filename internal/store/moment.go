package store

import (
	"bytes"
	"encoding/json"
	"errors"
)

// Moment is a dataset as it was at one time, for snapshots of several ranges that must agree
// with one another. It keeps files in place as a Snapshot does. One goroutine uses it at a time.
type Moment struct {
	// seen has the files that any range has needed so far.
	seen    Snapshot
	records []record
}

// record is a file's entry in the catalog, which is decoded only if a range needs it.
type record struct {
	period  Period
	encoded []byte
	file    *File
	checked bool
}

// Moment returns the dataset as it is now. Close it after.
func (d *Dataset) Moment() (*Moment, error) {
	pinned, err := d.pin()
	if err != nil {
		return nil, err
	}
	m := &Moment{seen: Snapshot{Dataset: d, pinned: pinned}}
	err = d.view(func(c catalog) {
		m.seen.Schema, m.seen.Extent = c.schema(), c.extent()
		cursor := c.tx.Bucket(filesBucket).Cursor()
		for key, encoded := cursor.First(); key != nil; key, encoded = cursor.Next() {
			m.records = append(m.records, record{period: periodFromKey(key), encoded: bytes.Clone(encoded)})
		}
	})
	if err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

// Within returns the files that hold a range of time, which last as long as the moment. It quickly names each one
// that is missing, cut short or has a changed footer. The pages have checksums of their own, which are tested as they are read.
func (m *Moment) Within(r Range) (*Snapshot, error) {
	s := &Snapshot{Dataset: m.seen.Dataset, Schema: m.seen.Schema, Extent: m.seen.Extent}
	var problems []error
	for i := range m.records {
		entry := &m.records[i]
		if !entry.period.meets(r) {
			continue
		}
		if entry.file == nil {
			if err := json.Unmarshal(entry.encoded, &entry.file); err != nil {
				return nil, &DamageError{s.path(catalogFile), err}
			}
		}
		if r.overlaps(entry.file.times()) {
			s.Files, problems = append(s.Files, *entry.file), append(problems, m.check(entry))
		}
	}
	return s, errors.Join(problems...)
}

func (m *Moment) check(entry *record) error {
	if entry.checked {
		return nil
	}
	f := *entry.file
	if err := m.seen.checkTail(f, f.FooterBytes, f.FooterSum); err != nil {
		return err
	}
	entry.checked, m.seen.Files = true, append(m.seen.Files, f)
	return nil
}

// CheckSums is Snapshot.CheckSums for the files that Within has given.
func (m *Moment) CheckSums() error { return m.seen.CheckSums() }

// Close lets replaced files be deleted.
func (m *Moment) Close() error { return m.seen.Close() }
