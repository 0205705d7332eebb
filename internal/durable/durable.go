// Package durable makes changes to files that survive a power loss.
package durable

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Data files and their folders are their owner's alone.
const (
	FileMode = 0o600
	DirMode  = 0o700
)

// SyncDir makes the creation, renaming or removal of a folder's files durable.
func SyncDir(dir string) error {
	handle, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(handle.Sync(), handle.Close())
}

// MkdirAll creates a folder and any missing parents.
func MkdirAll(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	parent := filepath.Dir(dir)
	if err := MkdirAll(parent); err != nil {
		return err
	}
	if err := os.Mkdir(dir, DirMode); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	return SyncDir(parent)
}

// WriteFile replaces a file, so that a crash leaves the old content or the new, whole.
func WriteFile(path string, content []byte) error {
	dir := filepath.Dir(path)
	if err := MkdirAll(dir); err != nil {
		return err
	}
	if err := renameio.WriteFile(path, content, FileMode, renameio.WithTempDir(dir)); err != nil {
		return err
	}
	return SyncDir(dir)
}

// OpenLines opens a file of lines for appending, creating it if need be. If a
// crash left its last line unfinished, it ends that line, so that it spoils no other.
func OpenLines(path string) (*os.File, error) {
	dir := filepath.Dir(path)
	if err := MkdirAll(dir); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, FileMode)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() {
		last := []byte{'\n'}
		if info.Size() == 0 {
			err = SyncDir(dir)
		} else if _, err = file.ReadAt(last, info.Size()-1); err == nil && last[0] != '\n' {
			_, err = file.WriteString("\n")
		}
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
