package store

import (
	"os"

	"golang.org/x/sys/unix"
)

// releaseAbandoned lets go of a catalog on which bbolt panicked. Its lock would
// outlive the descriptor, since the file is still mapped.
func releaseAbandoned(file *os.File) {
	if file != nil {
		_ = unix.Flock(int(file.Fd()), unix.LOCK_UN)
		_ = file.Close()
	}
}
