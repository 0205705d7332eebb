package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"earshot/internal/durable"
)

// What a dataset's folder holds.
const (
	catalogFile = "catalog.db"
	dataDir     = "data"
	workDir     = "work"
	damagedDir  = "damaged"

	// catalogLock is held for one transaction: shared to read, alone to write.
	catalogLock = "catalog.lock"
	// readersLock is shared by all who read data files. Replaced files are deleted only when nobody has it.
	readersLock = "readers.lock"
	// upkeepLock is held by the one process that may replace or drop files.
	upkeepLock = "upkeep.lock"
)

const lockPoll = 10 * time.Millisecond

// Dataset is one table of a store. It holds nothing open, and any goroutine may use it.
type Dataset struct{ name, dir string }

// Name returns the dataset's name.
func (d *Dataset) Name() string { return d.name }

// Path returns where one of the dataset's files is.
func (d *Dataset) Path(f File) string { return d.path(dataDir, f.Name()) }

func (d *Dataset) path(parts ...string) string {
	return filepath.Join(d.dir, filepath.Join(parts...))
}

// exists is true also of a dataset that has lost its catalog, so that the loss is reported.
func (d *Dataset) exists() bool {
	if _, err := os.Stat(d.path(catalogFile)); err == nil || errors.Is(err, fs.ErrPermission) {
		return true
	}
	data, err := os.Open(d.path(dataDir))
	if err != nil {
		return false
	}
	defer data.Close()
	names, _ := data.Readdirnames(1)
	return len(names) > 0
}

func (d *Dataset) lock(name string) *flock.Flock {
	return flock.New(d.path(name), flock.SetPermissions(fileMode))
}

// pin keeps every file that is live from now on in place, until the lock is closed.
func (d *Dataset) pin() (*flock.Flock, error) {
	lock := d.lock(readersLock)
	return lock, lock.RLock()
}

// withUpkeep runs a job that replaces or drops files, after any other such job.
func (d *Dataset) withUpkeep(ctx context.Context, job func() error) error {
	lock := d.lock(upkeepLock)
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return fmt.Errorf("waiting for another compaction of %s: %w", d.dir, err)
	}
	defer lock.Close()
	// Some backups leave out empty folders.
	if err := durable.MkdirAll(d.path(workDir)); err != nil {
		return err
	}
	return job()
}

// makeFolders also makes the lock that readers need, since they may be unable to.
func (d *Dataset) makeFolders() error {
	if err := errors.Join(durable.MkdirAll(d.path(dataDir)), durable.MkdirAll(d.path(workDir))); err != nil {
		return err
	}
	return os.WriteFile(d.path(readersLock), nil, fileMode)
}

// CreateDataset returns a dataset, making it if there is none.
func (s *Store) CreateDataset(name string) (*Dataset, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	d := s.dataset(name)
	if err := d.makeFolders(); err != nil {
		return nil, err
	}
	lock := d.lock(catalogLock)
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()
	if d.exists() {
		return d, nil
	}
	if err := d.createCatalog(); err != nil {
		return nil, err
	}
	return d, durable.SyncDir(d.dir)
}
