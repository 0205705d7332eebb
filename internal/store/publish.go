package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"earshot/internal/durable"
)

// publishingFile, in the work folder, has the keys of the files that the latest
// transaction moved into the data folder. It outlives only one that did not end well.
const publishingFile = "publishing"

// change is one commit.
type change struct {
	add  []*draft
	drop []File
	// check, if set, can call the change off.
	check func(catalog) error
}

// publish makes a change, all of it or none, and durably. The caller discards the drafts afterwards.
func (d *Dataset) publish(ch change) error {
	retired := false
	err := d.transact(func(c catalog) error {
		if err := d.deleteUnpublished(c); err != nil {
			return err
		}
		if ch.check != nil {
			if err := ch.check(c); err != nil {
				return err
			}
		}
		if err := d.moveIn(c, ch.add); err != nil {
			return err
		}
		if err := c.record(ch); err != nil {
			return err
		}
		retired = c.hasKeys(retiredBucket)
		return nil
	}, func() { _ = os.Remove(d.path(workDir, publishingFile)) })
	if err == nil && retired {
		_ = d.deleteRetired() // the change stands, and the next one tries again
	}
	return err
}

// moveIn numbers the drafts and puts them in the data folder.
func (d *Dataset) moveIn(c catalog, drafts []*draft) error {
	if len(drafts) == 0 {
		return nil
	}
	var keys []byte
	first := c.lastSerial() + 1
	for i, added := range drafts {
		keys = append(keys, File{Period: added.Period, Serial: first + uint64(i)}.key()...)
	}
	if err := os.WriteFile(d.path(workDir, publishingFile), keys, fileMode); err != nil {
		return err
	}
	for i, added := range drafts {
		numbered := added.File
		numbered.Serial = first + uint64(i)
		if err := os.Rename(added.file.Name(), d.Path(numbered)); err != nil {
			return err
		}
		added.File = numbered
	}
	if err := c.tx.Bucket(metaBucket).SetSequence(drafts[len(drafts)-1].Serial); err != nil {
		return err
	}
	return durable.SyncDir(d.path(dataDir))
}

func (c catalog) record(ch change) error {
	schema := c.schema()
	files := c.tx.Bucket(filesBucket)
	var problems []error
	for _, f := range ch.drop {
		if files.Get(f.key()) == nil {
			return fmt.Errorf("%s was replaced by a process that did not hold %s", f.Name(), upkeepLock)
		}
		for _, place := range f.Columns {
			schema[place].Files--
		}
		problems = append(problems, files.Delete(f.key()), c.deleteCovers(f), c.tx.Bucket(retiredBucket).Put([]byte(f.Name()), []byte{}))
	}
	for _, added := range ch.add {
		for _, place := range added.Columns {
			schema[place].Files++
		}
		for _, place := range added.wide {
			schema[place].Wide = true
		}
		problems = append(problems, put(files, added.key(), added.File), c.putCovers(added.File, &added.covered),
			c.tx.Bucket(untidyBucket).Put(added.Period.key(), binary.BigEndian.AppendUint64(nil, added.Serial)))
	}
	return errors.Join(append(problems, c.putSchema(schema))...)
}

// deleteUnpublished deletes the files that a failed or killed transaction left in the data folder.
func (d *Dataset) deleteUnpublished(c catalog) error {
	path := d.path(workDir, publishingFile)
	keys, err := os.ReadFile(path)
	if err != nil {
		return ignoreMissing(err)
	}
	for key := range slices.Chunk(keys[:len(keys)/fileKeyBytes*fileKeyBytes], fileKeyBytes) {
		f := File{Period: periodFromKey(key), Serial: binary.BigEndian.Uint64(key[periodKeyBytes:])}
		if f.Serial > c.lastSerial() && f.Period.Span <= Always {
			if err := ignoreMissing(os.Remove(d.Path(f))); err != nil {
				return err
			}
		}
	}
	return os.Remove(path)
}

// deleteRetired deletes replaced files, if no reader is at work. Whoever comes later cannot know of them.
func (d *Dataset) deleteRetired() error {
	var names [][]byte
	if err := d.view(func(c catalog) { names = c.keys(retiredBucket) }); err != nil || len(names) == 0 {
		return err
	}
	lock := d.lock(readersLock)
	if alone, err := lock.TryLock(); !alone {
		return err
	}
	if err := lock.Close(); err != nil {
		return err
	}
	for _, name := range names {
		if err := ignoreMissing(os.Remove(d.path(dataDir, string(name)))); err != nil {
			return err
		}
	}
	return d.update(func(c catalog) (err error) {
		for _, name := range names {
			err = errors.Join(err, c.tx.Bucket(retiredBucket).Delete(name))
		}
		return err
	})
}

// sweep deletes what killed processes left behind, and what was kept for readers who have gone.
func (d *Dataset) sweep() error {
	entries, err := os.ReadDir(d.path(workDir))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), draftSuffix) {
			deleteIfAbandoned(d.path(workDir, entry.Name()))
		} else if entry.Name() == publishingFile {
			err = d.update(d.deleteUnpublished)
		}
	}
	return errors.Join(err, d.deleteRetired())
}

func deleteIfAbandoned(path string) {
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	// A draft is empty in the instant between its making and its locking.
	info, err := file.Stat()
	if err == nil && (info.Size() > 0 || time.Since(info.ModTime()) > time.Hour) && unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
		_ = os.Remove(path)
	}
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
