package file

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"earshot/inputs"
)

const (
	// What has vanished is remembered for a while, in case it comes back or was copied.
	rememberFor = 7 * 24 * time.Hour
	maxOrphans  = 10_000
	maxHeld     = 4096
)

// inode tells the files on this machine apart at one moment. It is never taken for their identity.
type inode struct {
	Device uint64 `json:"device,string"`
	Number uint64 `json:"number,string"`
}

// stamp changes when a file does.
type stamp struct {
	Size     int64 `json:"size"`
	Modified int64 `json:"modified,string"`
}

func describe(info fs.FileInfo) (inode, stamp) {
	system := info.Sys().(*syscall.Stat_t)
	return inode{uint64(system.Dev), system.Ino}, stamp{info.Size(), info.ModTime().UnixNano()} //nolint:unconvert // Dev's type varies by system
}

// source is a file on disk. The table's lock guards it.
type source struct {
	inode inode
	path  string
	// strayedFrom is the followed path of a file that was found only by its content.
	strayedFrom string
	stamp       stamp
	// changed is when the stamp was last seen to change.
	changed time.Time
	// file, if held, keeps the content within reach through a rename or a deletion.
	file   *os.File
	cursor *cursor
	// dirty asks the reader to look now, and due to look later; busy is set while it does.
	dirty, busy bool
	due         time.Time
	// rest is when a file that is costly to read may be read again.
	rest time.Time
	// waiting is when the file began to look like a copy in the making.
	waiting time.Time
	// rotated is set once the file has left the name that it was written under,
	// and detached while it has no name that the scanner looks at.
	rotated, detached bool
	packed            bool
	problem           string
}

// quiet returns how long the file has not changed, whichever way its clock is off.
func (s *source) quiet() time.Duration {
	return max(time.Since(s.changed), time.Since(time.Unix(0, s.stamp.Modified)))
}

func (s *source) observe(now stamp) {
	if now != s.stamp {
		s.stamp, s.changed, s.dirty = now, time.Now(), true
	}
}

// cursor is how far some content has been read. The table's lock guards it.
type cursor struct {
	sent, delivered mark
	// path and inode are where the content was last seen.
	path  string
	inode inode
	// lost is when its file vanished or was overwritten, which makes it an orphan.
	lost     time.Time
	searched bool
	// recent belongs to the reader.
	recent recentLines
}

// table is what the scanner, the reader and the checkpoints share.
type table struct {
	sync.Mutex
	sources map[inode]*source
	cursors map[*cursor]struct{}
	// alike groups cursors by their content's first line.
	alike map[uint64][]*cursor
	// logs has the paths whose rotated files are looked for.
	logs    map[string]*log
	unsaved bool

	// work wakes the reader, and rescan asks for a scan.
	work   chan struct{}
	rescan atomic.Bool
}

func newTable() *table {
	return &table{
		sources: map[inode]*source{}, cursors: map[*cursor]struct{}{}, alike: map[uint64][]*cursor{},
		logs: map[string]*log{}, work: make(chan struct{}, 1),
	}
}

func (t *table) wake() {
	select {
	case t.work <- struct{}{}:
	default:
	}
}

// move records what has been sent of a cursor's content.
func (t *table) move(c *cursor, to mark) {
	t.cursors[c] = struct{}{}
	if c.sent.First != to.First {
		t.unlist(c)
		t.alike[to.First] = append(t.alike[to.First], c)
	}
	c.sent = to
}

func (t *table) unlist(c *cursor) {
	first := c.sent.First
	if t.alike[first] = slices.DeleteFunc(t.alike[first], func(other *cursor) bool { return other == c }); len(t.alike[first]) == 0 {
		delete(t.alike, first)
	}
}

func (t *table) forget(c *cursor) {
	t.unlist(c)
	delete(t.cursors, c)
	t.unsaved = true
}

// orphan parts a file from its cursor, which waits for the content to turn up elsewhere.
func (t *table) orphan(s *source) {
	if s.cursor != nil {
		s.cursor.lost, s.cursor.searched, t.unsaved = time.Now(), false, true
		t.rescan.Store(true)
	}
	s.cursor = nil
}

func (t *table) remove(s *source) {
	s.release()
	c := s.cursor
	if t.orphan(s); c != nil {
		c.searched = s.detached // it was read to its end, wherever it went
	}
	delete(t.sources, s.inode)
}

// prune forgets the orphans that are too old or too many.
func (t *table) prune() {
	var orphans []*cursor
	for c := range t.cursors {
		if !c.lost.IsZero() {
			orphans = append(orphans, c)
		}
	}
	slices.SortFunc(orphans, func(a, b *cursor) int { return b.lost.Compare(a.lost) })
	for i, c := range orphans {
		if i >= maxOrphans || time.Since(c.lost) > rememberFor {
			t.forget(c)
		}
	}
	maps.DeleteFunc(t.logs, func(_ string, l *log) bool { return !l.Lost.IsZero() && time.Since(l.Lost) > rememberFor })
}

// pending returns the files that the reader should look at, oldest first.
func (t *table) pending() []*source {
	t.Lock()
	defer t.Unlock()
	var pending []*source
	for _, s := range t.sources {
		if s.dirty && !s.busy {
			pending = append(pending, s)
		}
	}
	slices.SortFunc(pending, func(a, b *source) int {
		return cmp.Or(cmp.Compare(a.stamp.Modified, b.stamp.Modified), cmp.Compare(a.path, b.path))
	})
	return pending
}

func (t *table) status() inputs.Status {
	t.Lock()
	defer t.Unlock()
	var status inputs.Status
	for _, s := range t.sources {
		switch {
		case s.cursor == nil:
			status.LagBytes += s.stamp.Size
		case !s.packed:
			status.LagBytes += s.beyond(s.cursor.delivered)
		case s.cursor.delivered.Whole != s.stamp:
			status.LagBytes += s.stamp.Size
		}
		status.LastError = max(status.LastError, s.problem)
	}
	return status
}

// beyond returns how many bytes a plain file has after a mark.
func (s *source) beyond(m mark) int64 {
	if m.Whole == s.stamp {
		return 0
	}
	return max(0, s.stamp.Size-m.Offset)
}

func (t *table) closeAll() {
	t.Lock()
	defer t.Unlock()
	for _, s := range t.sources {
		s.release()
	}
}

// held counts the descriptors that all file inputs hold, since the limit is the process's.
var held atomic.Int64

// descriptorBudget leaves most descriptors to outputs and listeners.
func descriptorBudget() int64 {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return 0
	}
	return int64(min(limit.Cur/4, maxHeld))
}

// openLog does not block if a pipe has taken the file's place.
func openLog(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

var errMoved = errors.New("another file has taken the path")

// hold opens the file, if it is still at its path.
func (s *source) hold() error {
	if s.file != nil {
		return nil
	}
	file, err := openLog(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return errMoved
	} else if err != nil {
		return err
	}
	info, err := file.Stat()
	if err == nil {
		if opened, _ := describe(info); opened != s.inode {
			err = errMoved
		}
	}
	if err != nil {
		file.Close()
		return err
	}
	s.file = file
	held.Add(1)
	return nil
}

func (s *source) release() {
	if s.file != nil {
		s.file.Close()
		s.file = nil
		held.Add(-1)
	}
}
