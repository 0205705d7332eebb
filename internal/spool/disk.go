package spool

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"

	"earshot/internal/durable"
)

// A segment file is a run of frames: the magic, the format's version in one
// byte, the record's length and its CRC-32C, little-endian, then the record.
// The magic lets a reader find the next whole frame after damage.
const (
	formatVersion = 1
	magic         = "\xe5\x00SPOOL"
	headerBytes   = len(magic) + 1 + 4 + 4
	segmentBytes  = 8 << 20
	segmentName   = "%020d.spool"
	cursorName    = "cursor.json"
)

func checksum(record []byte) uint32 { return crc32.Checksum(record, crc32.MakeTable(crc32.Castagnoli)) }

// position is a place in the segments.
type position struct {
	Segment uint64 `json:"segment"`
	Offset  int64  `json:"offset"`
}

type cursorFile struct {
	Version int `json:"version"`
	position
}

type segment struct {
	number uint64
	size   int64
}

// disk is the part of a queue that is in files.
type disk struct {
	dir      string
	segments []segment
	// lastNumber only rises, so that an old cursor never points into a new segment.
	lastNumber uint64
	// appendable is false for a segment from an earlier run, whose end may be torn.
	appendable      bool
	read, committed position
	damaged         func(Damage)
}

func openDisk(dir string, damaged func(Damage)) (*disk, error) {
	d := &disk{dir: dir, damaged: damaged}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		var number uint64
		if _, err := fmt.Sscanf(entry.Name(), segmentName, &number); err != nil {
			continue
		}
		info, err := entry.Info()
		if err != nil {
			return nil, err
		}
		d.segments, d.lastNumber = append(d.segments, segment{number, info.Size()}), number
	}
	// Without a readable cursor all is sent again, which ids make harmless.
	var cursor cursorFile
	if text, err := os.ReadFile(filepath.Join(dir, cursorName)); err == nil && json.Unmarshal(text, &cursor) == nil {
		if cursor.Version > formatVersion {
			return nil, fmt.Errorf("%s: spool format %d is from a newer Earshot; this one reads up to %d", dir, cursor.Version, formatVersion)
		}
		d.read, d.committed, d.lastNumber = cursor.position, cursor.position, max(d.lastNumber, cursor.Segment)
	}
	return d, nil
}

func (d *disk) path(number uint64) string {
	return filepath.Join(d.dir, fmt.Sprintf(segmentName, number))
}

// size is how many bytes are not yet committed.
func (d *disk) size() (total int64) {
	for _, s := range d.segments {
		if s.number > d.committed.Segment {
			total += s.size
		} else if s.number == d.committed.Segment {
			total += max(0, s.size-d.committed.Offset)
		}
	}
	return total
}

// append makes records durable, all or none, and returns where each ends.
func (d *disk) append(records [][]byte) ([]position, error) {
	if len(d.segments) == 0 || !d.appendable || d.segments[len(d.segments)-1].size >= segmentBytes {
		if err := d.startSegment(); err != nil {
			return nil, err
		}
	}
	last := &d.segments[len(d.segments)-1]
	file, err := os.OpenFile(d.path(last.number), os.O_WRONLY, durable.FileMode)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	ends, offset := make([]position, len(records)), last.size
	var frame []byte
	for i := 0; i < len(records) && err == nil; i++ {
		frame = append(append(frame[:0], magic...), formatVersion)
		frame = binary.LittleEndian.AppendUint32(frame, uint32(len(records[i])))
		frame = append(binary.LittleEndian.AppendUint32(frame, checksum(records[i])), records[i]...)
		_, err = file.WriteAt(frame, offset)
		offset += int64(len(frame))
		ends[i] = position{last.number, offset}
	}
	if err == nil {
		err = file.Sync()
	}
	if err != nil {
		return nil, errors.Join(err, file.Truncate(last.size))
	}
	last.size = offset
	return ends, nil
}

func (d *disk) startSegment() error {
	if err := d.saveCursor(d.committed); err != nil { // it carries the format's version
		return err
	}
	if err := durable.WriteFile(d.path(d.lastNumber+1), nil); err != nil {
		return err
	}
	d.lastNumber++
	d.segments, d.appendable = append(d.segments, segment{number: d.lastNumber}), true
	return nil
}

func (d *disk) saveCursor(at position) error {
	text, err := json.Marshal(cursorFile{formatVersion, at})
	if err != nil {
		return err
	}
	return durable.WriteFile(filepath.Join(d.dir, cursorName), text)
}

// next returns the next whole record, or nil at the end.
func (d *disk) next() ([]byte, error) {
	for _, s := range d.segments {
		if s.number > d.read.Segment {
			d.read = position{Segment: s.number}
		}
		for s.number == d.read.Segment && d.read.Offset < s.size {
			if record, err := d.readFrame(s); record != nil || err != nil {
				return record, err
			}
		}
	}
	return nil, nil
}

// readFrame moves past one frame, or past damage to where the next may begin, and then returns nil.
func (d *disk) readFrame(s segment) ([]byte, error) {
	start := d.read.Offset
	header, err := d.readAt(s, start, int64(headerBytes))
	if err != nil {
		return nil, err
	}
	if len(header) == headerBytes && bytes.HasPrefix(header, append([]byte(magic), formatVersion)) {
		size := int64(binary.LittleEndian.Uint32(header[len(magic)+1:]))
		record, err := d.readAt(s, start+int64(headerBytes), size)
		if err != nil {
			return nil, err
		}
		if size > 0 && int64(len(record)) == size && checksum(record) == binary.LittleEndian.Uint32(header[len(magic)+5:]) {
			d.read.Offset += int64(headerBytes) + size
			return record, nil
		}
	}
	rest, err := d.readAt(s, start+1, s.size)
	if err != nil {
		return nil, err
	}
	d.read.Offset = s.size
	if found := bytes.Index(rest, []byte(magic)); found >= 0 {
		d.read.Offset = start + 1 + int64(found)
	}
	d.damaged(Damage{Path: d.path(s.number), Offset: start, Bytes: d.read.Offset - start})
	return nil, nil
}

// readAt reads up to size bytes, stopping at the segment's end. A segment that has been deleted is empty.
func (d *disk) readAt(s segment, offset, size int64) ([]byte, error) {
	file, err := os.Open(d.path(s.number))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	content := make([]byte, max(0, min(size, s.size-offset)))
	_, err = file.ReadAt(content, offset)
	return content, err
}

// commit forgets all before a position. It deletes first, since that is what frees a full disk.
func (d *disk) commit(at position) error {
	if at == d.committed {
		return nil
	}
	d.committed = at
	var err error
	d.segments = slices.DeleteFunc(d.segments, func(s segment) bool {
		done := s.number < at.Segment || s.number == at.Segment && s.size <= at.Offset
		if done {
			err = errors.Join(err, os.Remove(d.path(s.number)))
		}
		return done
	})
	return errors.Join(err, d.saveCursor(at))
}
