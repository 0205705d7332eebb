// Package spool is the queue before an output that may lag. Records wait in
// memory, and go to checksummed files only when they are spilled.
package spool

import (
	"errors"
	"path/filepath"
	"slices"
	"sync"
)

// ErrFull is Spill's answer when the files have reached their limit.
var ErrFull = errors.New("the spool is full")

// Damage is a stretch of a file that held no whole record.
type Damage struct {
	Path          string
	Offset, Bytes int64
}

// Queue holds records in order: first those on disk, then those in memory.
type Queue struct {
	mu    sync.Mutex
	limit int64
	disk  *disk

	memory      [][]byte
	memoryBytes int
	// memoryRead of the records in memory have been handed out, after diskRead from disk.
	memoryRead int
	diskRead   []position
}

// Holds reports whether an earlier run left records in dir.
func Holds(dir string) bool {
	found, _ := filepath.Glob(filepath.Join(dir, "*"+filepath.Ext(segmentName)))
	return len(found) > 0
}

// Open resumes the queue in dir, which is created at the first Spill.
func Open(dir string, limit int64, damaged func(Damage)) (*Queue, error) {
	files, err := openDisk(dir, damaged)
	if err != nil {
		return nil, err
	}
	return &Queue{limit: limit, disk: files}, nil
}

// Append adds a record, which the queue keeps and which must not change.
func (q *Queue) Append(record []byte) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.memory, q.memoryBytes = append(q.memory, record), q.memoryBytes+len(record)
}

// Size returns the bytes that are not yet committed.
func (q *Queue) Size() (memory int, disk int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.memoryBytes, q.disk.size()
}

// Spill makes the oldest records in memory durable, as many as the limit
// allows, and returns how many. It returns ErrFull if any are left.
func (q *Queue) Spill() (int, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	count := 0
	for size := q.disk.size(); count < len(q.memory) && size < q.limit; count++ {
		size += int64(headerBytes + len(q.memory[count]))
	}
	if count > 0 {
		ends, err := q.disk.append(q.memory[:count])
		if err != nil {
			return 0, err
		}
		if read := ends[:min(count, q.memoryRead)]; len(read) > 0 {
			q.diskRead, q.disk.read = append(q.diskRead, read...), read[len(read)-1]
		}
		q.forget(count)
	}
	if len(q.memory) > 0 {
		return count, ErrFull
	}
	return count, nil
}

func (q *Queue) forget(count int) {
	for _, record := range q.memory[:count] {
		q.memoryBytes -= len(record)
	}
	q.memory, q.memoryRead = slices.Delete(q.memory, 0, count), max(0, q.memoryRead-count)
}

// Next hands out the next record, or nil if there is none now.
func (q *Queue) Next() ([]byte, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	record, err := q.disk.next()
	switch {
	case err != nil:
		return nil, err
	case record != nil:
		q.diskRead = append(q.diskRead, q.disk.read)
	case q.memoryRead < len(q.memory):
		record = q.memory[q.memoryRead]
		q.memoryRead++
	}
	return record, nil
}

// Commit forgets the oldest count records that were handed out, and returns how many
// of them were still in memory. After an error, a restart may hand them out again.
func (q *Queue) Commit(count int) (fromMemory int, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	fromDisk := min(count, len(q.diskRead))
	if fromDisk == len(q.diskRead) {
		err = q.disk.commit(q.disk.read) // which is also past any damage at the end
	} else if fromDisk > 0 {
		err = q.disk.commit(q.diskRead[fromDisk-1])
	}
	q.diskRead = slices.Delete(q.diskRead, 0, fromDisk)
	q.forget(count - fromDisk)
	return count - fromDisk, err
}
