package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/gofrs/flock"
	"github.com/zeebo/xxh3"
)

var (
	errMissing  = errors.New("it is missing")
	errChecksum = errors.New("its checksum is not the one that was recorded")
)

// Snapshot is a dataset as it was at one moment. Its files stay in place until
// Close, and so does every file that is replaced meanwhile: do not hold it idle.
type Snapshot struct {
	*Dataset
	Schema Schema
	// Files are those with rows in the range that was asked for.
	Files []File
	// Extent is of the whole dataset. First is after Last if it has no rows.
	Extent Range

	pinned *flock.Flock
}

// Snapshot returns the files that hold a range of time.
func (d *Dataset) Snapshot(r Range) (*Snapshot, error) {
	pinned, err := d.pin()
	if err != nil {
		return nil, err
	}
	s := &Snapshot{Dataset: d, pinned: pinned}
	if err := d.view(func(c catalog) { s.Schema, s.Files, s.Extent = c.schema(), c.files(r), c.extent() }); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close lets replaced files be deleted.
func (s *Snapshot) Close() error { return s.pinned.Close() }

// CheckSums reads every byte, and names each file that is not as it was written.
func (s *Snapshot) CheckSums() error {
	var problems []error
	for _, f := range s.Files {
		problems = append(problems, s.checkTail(f, f.Bytes, f.Sum))
	}
	return errors.Join(problems...)
}

func (d *Dataset) checkTail(f File, size int64, sum uint64) error {
	file, err := d.openChecked(f, size, sum)
	if err != nil {
		return err
	}
	return file.Close()
}

// openChecked opens a file whose last size bytes have the given hash.
func (d *Dataset) openChecked(f File, size int64, sum uint64) (*os.File, error) {
	file, err := os.Open(d.Path(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, &DamageError{d.Path(f), errMissing}
	} else if err != nil {
		return nil, err
	}
	hash := xxh3.New()
	info, err := file.Stat()
	if err == nil && info.Size() != f.Bytes {
		err = fmt.Errorf("it has %d bytes, and was written with %d", info.Size(), f.Bytes)
	}
	if err == nil {
		_, err = io.CopyN(hash, io.NewSectionReader(file, f.Bytes-size, size), size)
	}
	if err == nil && hash.Sum64() != sum {
		err = errChecksum
	}
	if err != nil {
		return nil, errors.Join(&DamageError{d.Path(f), err}, file.Close())
	}
	return file, nil
}
