// Package store keeps datasets as immutable Parquet files under a catalog.
//
// A dataset's catalog says which files are live and which ids each covers, and
// every change to it is one transaction. Any number of processes may write,
// compact and read at once. docs/store.md describes the format.
package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"golang.org/x/sys/unix"

	"earshot/internal/durable"
)

// Version is the format that this release writes, and the newest that it reads.
const Version = 1

const (
	formatFile = "FORMAT"
	formatLine = "earshot store %d\n"
	fileMode   = durable.FileMode
)

var (
	// ErrNoStore marks a folder that holds no store.
	ErrNoStore = errors.New("no store")
	// ErrNoDataset marks a dataset to which nothing was ever written.
	ErrNoDataset = errors.New("no dataset")
	// ErrNewer marks a store that a later release wrote.
	ErrNewer = errors.New("written by a newer Earshot")
)

// DamageError names a file that is missing or is not as it was written.
type DamageError struct {
	Path  string
	Cause error
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("store file %s is damaged: %v; restore it from a backup, or see `earshot store verify --help`", e.Path, e.Cause)
}

func (e *DamageError) Unwrap() error { return e.Cause }

var datasetName = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,63}$`)

// CheckName refuses a dataset name that could not be a folder, a view and an index alike.
func CheckName(name string) error {
	if !datasetName.MatchString(name) {
		return fmt.Errorf("dataset name %q: expected a lower-case letter, then up to 63 more, digits, - or _", name)
	}
	return nil
}

// Store is a folder of datasets. It holds nothing open.
type Store struct{ dir string }

// Open returns the store in dir, and changes nothing.
func Open(dir string) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, formatFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w at %s: run `earshot import` first, or name another with --store", ErrNoStore, dir)
	} else if err != nil {
		return nil, err
	}
	var version int
	if _, err := fmt.Sscanf(string(text), formatLine, &version); err != nil {
		return nil, &DamageError{path, fmt.Errorf("expected %q, found %.40q", fmt.Sprintf(formatLine, Version), text)}
	}
	if version > Version {
		return nil, fmt.Errorf("the store at %s was %w: it has format %d, and this release reads up to %d; upgrade Earshot", dir, ErrNewer, version, Version)
	}
	return &Store{dir}, nil
}

// Create returns the store in dir, making it if there is none.
func Create(dir string) (*Store, error) {
	if s, err := Open(dir); !errors.Is(err, ErrNoStore) {
		return s, err
	}
	if err := writeFormat(dir); err != nil {
		return nil, err
	}
	return Open(dir)
}

// Dir returns the store's absolute path.
func (s *Store) Dir() string { return s.dir }

// Datasets lists the datasets by name.
func (s *Store) Datasets() ([]string, error) {
	entries, err := os.ReadDir(s.dir)
	var names []string
	for _, entry := range entries {
		if CheckName(entry.Name()) == nil && s.dataset(entry.Name()).exists() {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// Dataset returns a dataset that exists.
func (s *Store) Dataset(name string) (*Dataset, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	if d := s.dataset(name); d.exists() {
		return d, nil
	}
	names, err := s.Datasets()
	if err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("%w %q in the store at %s, which has %q", ErrNoDataset, name, s.dir, names)
}

// Select returns the named datasets, or all if there are no names.
func (s *Store) Select(names []string) (datasets []*Dataset, err error) {
	if len(names) == 0 {
		names, err = s.Datasets()
	}
	for _, name := range names {
		d, err := s.Dataset(name)
		if err != nil {
			return nil, err
		}
		datasets = append(datasets, d)
	}
	return datasets, err
}

func (s *Store) dataset(name string) *Dataset {
	return &Dataset{name: name, dir: filepath.Join(s.dir, name)}
}

func writeFormat(dir string) error {
	return durable.WriteFile(filepath.Join(dir, formatFile), fmt.Appendf(nil, formatLine, Version))
}

// CheckWritable reports, without changing anything, why Create would fail.
func CheckWritable(dir string) error {
	if _, err := Open(dir); err != nil && !errors.Is(err, ErrNoStore) {
		return err
	}
	for {
		err := unix.Access(dir, unix.W_OK|unix.X_OK)
		if err == nil {
			return nil
		} else if !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
			return fmt.Errorf("cannot write to %s: %w", dir, err)
		}
		dir = filepath.Dir(dir)
	}
}
