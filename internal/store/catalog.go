package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"earshot/event"
)

// The catalog's buckets.
var (
	metaBucket     = []byte("meta")      // schemaKey → Schema; its sequence is the last File.Serial
	filesBucket    = []byte("files")     // File.key → File
	coversBucket   = []byte("covers")    // see cover.record
	coversOfBucket = []byte("covers_of") // File.key → how each of its keys in coversBucket begins
	untidyBucket   = []byte("untidy")    // Period.key → the serial of its latest file, until it is compacted
	retiredBucket  = []byte("retired")   // names of replaced files that a reader may still need

	schemaKey = []byte("schema")
)

// catalog is one transaction on a dataset's catalog.
type catalog struct{ tx *bbolt.Tx }

// badRecord is the panic with which a catalog's methods meet a record that they
// cannot read. bbolt meets a bad page the same way, and withCatalog reports both.
type badRecord struct{ error }

func (d *Dataset) createCatalog() error {
	draft := d.path(catalogFile + ".new")
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	db, err := bbolt.Open(draft, fileMode, &bbolt.Options{PageSize: 4096, NoGrowSync: true})
	if err != nil {
		return err
	}
	err = db.Update(func(tx *bbolt.Tx) error {
		for _, name := range [][]byte{metaBucket, filesBucket, coversBucket, coversOfBucket, untidyBucket, retiredBucket} {
			if _, err := tx.CreateBucket(name); err != nil {
				return err
			}
		}
		return catalog{tx}.putSchema(newSchema())
	})
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	return os.Rename(draft, d.path(catalogFile))
}

// withCatalog opens the catalog for a moment: bbolt lets one process at a time have it for writing.
func (d *Dataset) withCatalog(write bool, use func(*bbolt.DB) error) (err error) {
	lock := d.lock(catalogLock)
	take := lock.RLock
	if write {
		take = lock.Lock
	}
	if err := take(); err != nil {
		return err
	}
	defer lock.Close()

	path := d.path(catalogFile)
	var file *os.File
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			releaseAbandoned(file)
			err = &DamageError{path, fmt.Errorf("%v", cause)}
		}
	}()
	// bbolt would take a missing or empty file for a new catalog.
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return &DamageError{path, errMissing}
	}
	db, err := bbolt.Open(path, fileMode, &bbolt.Options{ReadOnly: !write, NoStatistics: true,
		OpenFile: func(name string, flag int, mode os.FileMode) (_ *os.File, err error) {
			file, err = os.OpenFile(name, flag, mode)
			return file, err
		}})
	if errors.Is(err, bolterrors.ErrInvalid) || errors.Is(err, bolterrors.ErrChecksum) {
		return &DamageError{path, err}
	} else if err != nil {
		return fmt.Errorf("opening %s: %w", path, err)
	}
	db.AllocSize = 64 << 10
	return errors.Join(use(db), db.Close())
}

func (d *Dataset) view(read func(catalog)) error {
	return d.withCatalog(false, func(db *bbolt.DB) error {
		return db.View(func(tx *bbolt.Tx) error {
			read(catalog{tx})
			return nil
		})
	})
}

func (d *Dataset) update(change func(catalog) error) error { return d.transact(change, func() {}) }

// transact is update with a step to take once the change is durable, before any other can begin.
func (d *Dataset) transact(change func(catalog) error, committed func()) error {
	return d.withCatalog(true, func(db *bbolt.DB) error {
		return db.Update(func(tx *bbolt.Tx) error {
			tx.OnCommit(committed)
			return change(catalog{tx})
		})
	})
}

func decode[T Schema | File](record []byte) (value T) {
	if err := json.Unmarshal(record, &value); err != nil {
		panic(badRecord{err})
	}
	return value
}

func put[T Schema | File](bucket *bbolt.Bucket, key []byte, value T) error {
	record, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return bucket.Put(key, record)
}

func (c catalog) schema() Schema { return decode[Schema](c.tx.Bucket(metaBucket).Get(schemaKey)) }

func (c catalog) putSchema(s Schema) error { return put(c.tx.Bucket(metaBucket), schemaKey, s) }

func (c catalog) lastSerial() uint64 { return c.tx.Bucket(metaBucket).Sequence() }

func (c catalog) file(key []byte) File { return decode[File](c.tx.Bucket(filesBucket).Get(key)) }

// files returns the live files with rows in a range, and reads the records of few others.
func (c catalog) files(r Range) []File {
	var files []File
	cursor := c.tx.Bucket(filesBucket).Cursor()
	for span := Day; span <= Always; span++ {
		last := periodOf(span, event.Day(r.Last)).key()
		key, record := cursor.Seek(periodOf(span, r.firstDay()).key())
		for ; key != nil && bytes.Compare(key[:periodKeyBytes], last) <= 0; key, record = cursor.Next() {
			if f := decode[File](record); r.overlaps(f.times()) {
				files = append(files, f)
			}
		}
	}
	return files
}

// filesOf returns the live files that belong to exactly this period.
func (c catalog) filesOf(p Period) []File {
	var files []File
	cursor, prefix := c.tx.Bucket(filesBucket).Cursor(), p.key()
	for key, record := cursor.Seek(prefix); bytes.HasPrefix(key, prefix); key, record = cursor.Next() {
		files = append(files, decode[File](record))
	}
	return files
}

// extent returns the first and last time in the dataset, from the outermost periods of each span.
func (c catalog) extent() Range {
	extent := noTime
	cursor := c.tx.Bucket(filesBucket).Cursor()
	for span := Day; span <= Always; span++ {
		first, _ := cursor.Seek([]byte{byte(span)})
		if first == nil || Span(first[0]) != span {
			continue
		}
		last, _ := lastBefore(cursor, []byte{byte(span + 1)})
		for _, f := range append(c.filesOf(periodFromKey(first)), c.filesOf(periodFromKey(last))...) {
			extent = extent.with(f.times())
		}
	}
	return extent
}

func lastBefore(cursor *bbolt.Cursor, bound []byte) (key, value []byte) {
	if key, _ := cursor.Seek(bound); key == nil {
		return cursor.Last()
	}
	return cursor.Prev()
}

// keys returns copies of a bucket's keys.
func (c catalog) keys(bucket []byte) [][]byte {
	var keys [][]byte
	cursor := c.tx.Bucket(bucket).Cursor()
	for key, _ := cursor.First(); key != nil; key, _ = cursor.Next() {
		keys = append(keys, bytes.Clone(key))
	}
	return keys
}

func (c catalog) hasKeys(bucket []byte) bool {
	key, _ := c.tx.Bucket(bucket).Cursor().First()
	return key != nil
}
