package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"go.etcd.io/bbolt"

	"earshot/internal/durable"
	"earshot/internal/store/columnar"
)

// Fault is a live file that is not as it was written.
type Fault struct {
	File File
	*DamageError
}

// Verdict is what Verify found.
type Verdict struct {
	Files  []File
	Faults []Fault
	// Strays are the paths of files in the data folder that the catalog does not have. Nothing reads them.
	Strays []string
}

// Verify reads every byte of the dataset, and holds the files and the catalog against each other.
func (d *Dataset) Verify(ctx context.Context) (*Verdict, error) {
	pinned, err := d.pin()
	if err != nil {
		return nil, err
	}
	defer pinned.Close()
	v, w := &Verdict{}, &worker{Dataset: d}
	covers := map[uint64]map[string][]byte{}
	var listing error
	err = d.view(func(c catalog) {
		w.schema, v.Files = c.schema(), c.files(AllTime)
		for _, f := range v.Files {
			covers[f.Serial] = c.coversOf(f)
		}
		v.Strays, listing = d.strays(v.Files, c.keys(retiredBucket))
	})
	if err := errors.Join(err, listing); err != nil {
		return nil, err
	}
	for _, f := range v.Files {
		err := w.verify(ctx, f, covers[f.Serial])
		if damage, ok := errors.AsType[*DamageError](err); ok {
			v.Faults = append(v.Faults, Fault{f, damage})
		} else if err != nil {
			return nil, err
		}
	}
	return v, nil
}

func (c catalog) coversOf(f File) map[string][]byte {
	covers := map[string][]byte{}
	for _, key := range c.coverKeys(f) {
		covers[string(key)] = slices.Clone(c.tx.Bucket(coversBucket).Get(key))
	}
	return covers
}

func (d *Dataset) strays(live []File, retired [][]byte) ([]string, error) {
	known := map[string]bool{}
	for _, f := range live {
		known[f.Name()] = true
	}
	for _, name := range retired {
		known[string(name)] = true
	}
	entries, err := os.ReadDir(d.path(dataDir))
	var strays []string
	for _, entry := range entries {
		if !known[entry.Name()] {
			strays = append(strays, d.path(dataDir, entry.Name()))
		}
	}
	return strays, ignoreMissing(err)
}

func (w *worker) verify(ctx context.Context, f File, recorded map[string][]byte) error {
	var found draft
	found.First, found.Last = noTime.First, noTime.Last
	err := w.eachGroup(f, f.Columns, func(t *columnar.Table) error {
		w.rows = allRows(t, w.rows)
		found.measure(t, w.rows)
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	if found.Rows != f.Rows || found.times() != f.times() || !maps.EqualFunc(found.covered.records(f), recorded, slices.Equal) {
		return &DamageError{w.Path(f), errors.New("its rows are not those that the catalog has for it")}
	}
	return nil
}

// SetAside takes damaged files out of the dataset, so that reports run without
// their rows and an import stores them again. It returns the folder that they are kept in.
func (d *Dataset) SetAside(ctx context.Context, faults []Fault) (string, error) {
	return d.path(damagedDir), d.withUpkeep(ctx, func() error {
		if err := durable.MkdirAll(d.path(damagedDir)); err != nil {
			return err
		}
		var files []File
		for _, fault := range faults {
			if err := ignoreMissing(os.Rename(fault.Path, d.path(damagedDir, fault.File.Name()))); err != nil {
				return err
			}
			files = append(files, fault.File)
		}
		return d.publish(change{drop: files})
	})
}

// Link makes, in a folder that must not exist yet, a store of hard links to the
// live files of some datasets. It takes no space, and stays as it is whatever happens to this store.
func (s *Store) Link(dir string, datasets []*Dataset) error {
	if err := os.Mkdir(dir, durable.DirMode); err != nil {
		return err
	}
	for _, d := range datasets {
		if err := d.link(&Dataset{name: d.name, dir: filepath.Join(dir, d.name)}); err != nil {
			return errors.Join(err, os.RemoveAll(dir))
		}
	}
	return writeFormat(dir)
}

func (d *Dataset) link(to *Dataset) error {
	pinned, err := d.pin()
	if err != nil {
		return err
	}
	defer pinned.Close()
	if err := errors.Join(to.makeFolders(), os.WriteFile(to.path(catalogLock), nil, fileMode)); err != nil {
		return err
	}
	var files []File
	err = d.withCatalog(false, func(db *bbolt.DB) error {
		return db.View(func(tx *bbolt.Tx) error {
			files = catalog{tx}.files(AllTime)
			return tx.CopyFile(to.path(catalogFile), fileMode)
		})
	})
	if err != nil {
		return err
	}
	for _, f := range files {
		if err := d.checkTail(f, f.FooterBytes, f.FooterSum); err != nil {
			return err
		}
		if err := os.Link(d.Path(f), to.Path(f)); err != nil {
			return fmt.Errorf("%w; a snapshot must be on the same file system as the store", err)
		}
	}
	return durable.SyncDir(to.path(dataDir))
}
