package file

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"earshot/internal/lines"
)

// linger is how long a quiet file stays open. A writer may go on with a file that has lost its name.
const linger = 5 * time.Minute

// sighting is a regular file at a path.
type sighting struct {
	path string
	// target is where path leads, if it is a link.
	target  string
	inode   inode
	stamp   stamp
	rotated bool
}

func (in *input) sight(path string) (sighting, bool) {
	seen := sighting{path: path}
	if in.excludes(path) {
		return seen, false
	}
	info, err := os.Lstat(path)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		seen.target, _ = filepath.EvalSymlinks(path) // Stat fails too, then
		info, err = os.Stat(path)
	}
	if err != nil || !info.Mode().IsRegular() {
		return seen, false
	}
	seen.inode, seen.stamp = describe(info)
	return seen, true
}

func (in *input) expand(pattern string) []sighting {
	paths, _ := lines.Glob(pattern) // Build has checked the pattern
	found := make([]sighting, 0, len(paths))
	for _, path := range paths {
		if seen, ok := in.sight(path); ok {
			found = append(found, seen)
		}
	}
	return found
}

// excludes also keeps a wide glob from reading the agent's own checkpoints.
func (in *input) excludes(path string) bool {
	return (in.env.StateDir != "" && filepath.Dir(path) == in.env.StateDir && isCheckpoint(filepath.Base(path))) ||
		matchesAny(in.options.Exclude, path) || matchesAny(in.options.Exclude, filepath.Base(path))
}

func matchesAny(patterns []string, path string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return pattern == path || doublestar.PathMatchUnvalidated(pattern, path)
	})
}

// scanner keeps the table's sources in step with the disk.
type scanner struct {
	*input
	byPath map[string]*source
	// listings has the names in the folders that this scan has read.
	listings map[string][]string
	scanned  bool
}

func newScanner(in *input) *scanner { return &scanner{input: in} }

func (s *scanner) scan() {
	var found []sighting
	for _, pattern := range s.patterns {
		matches := s.expand(pattern)
		if len(matches) == 0 && !s.scanned {
			s.env.Log.Warn("found nothing to read", "reason", whyNoMatch(pattern))
		}
		found = append(found, matches...)
	}
	s.listings = map[string][]string{}
	found = append(found, s.rotatedFiles(found)...)
	// The newest files are the first to get a descriptor.
	slices.SortStableFunc(found, func(a, b sighting) int { return cmp.Compare(b.stamp.Modified, a.stamp.Modified) })
	s.update(found)
	s.findStrays()
	s.listings, s.scanned = nil, true
	s.table.wake()
}

func (s *scanner) update(found []sighting) {
	t, budget := s.table, descriptorBudget()
	t.Lock()
	defer t.Unlock()
	saved := s.savedCursors()
	s.byPath = make(map[string]*source, len(found))
	seen := make(map[*source]bool, len(found))
	for _, f := range found {
		file := t.sources[f.inode]
		if file == nil {
			file = t.add(f, saved[f.inode])
		}
		s.byPath[f.path], s.byPath[f.target] = file, file
		if !seen[file] { // it may have several names
			seen[file] = true
			t.place(file, f)
			s.keepInReach(file, budget)
		}
	}
	delete(s.byPath, "")
	for _, file := range t.sources {
		switch {
		case seen[file]:
		case file.file != nil:
			file.detached, file.rotated = true, true
		case !file.busy:
			t.remove(file)
		}
	}
	t.prune()
}

// savedCursors offers the checkpoint's cursors to the first scan, by inode. The reader checks each against the content.
func (s *scanner) savedCursors() map[inode]*cursor {
	saved := map[inode]*cursor{}
	if !s.scanned {
		for c := range s.table.cursors {
			if other := saved[c.inode]; other == nil || c.lost.After(other.lost) {
				saved[c.inode] = c
			}
		}
	}
	return saved
}

func (t *table) add(f sighting, c *cursor) *source {
	s := &source{inode: f.inode, path: f.path, stamp: f.stamp, changed: time.Now(), dirty: true, cursor: c}
	if c != nil {
		c.lost, s.rotated = time.Time{}, c.path != f.path
		s.packed = c.sent.Whole == f.stamp && c.sent.Offset != f.stamp.Size && c.sent.Early.Length == 0
	}
	t.sources[f.inode] = s
	return s
}

func (t *table) place(s *source, f sighting) {
	s.rotated = s.rotated || f.rotated || s.path != f.path
	s.path, s.detached = f.path, false
	s.observe(f.stamp)
	if c := s.cursor; c != nil && c.path != f.path {
		c.path, t.unsaved = f.path, true
	}
}

// keepInReach opens a file that has something to read, so that it cannot slip away while the reader is held up.
func (s *scanner) keepInReach(file *source, budget int64) {
	if file.dirty && !file.busy && held.Load() < budget {
		_ = file.hold() // the reader tries again, and reports
	}
}

// look notices a change of the file.
func (s *source) look() {
	var info fs.FileInfo
	var err error
	if s.file != nil {
		info, err = s.file.Stat()
	} else {
		info, err = os.Stat(s.path)
	}
	if err == nil {
		if there, now := describe(info); there == s.inode {
			s.observe(now)
		}
	}
}

func (s *scanner) list(dir string) []string {
	names, ok := s.listings[dir]
	if !ok {
		if folder, err := os.Open(dir); err == nil {
			names, _ = folder.Readdirnames(0) // what cannot be listed cannot be found
			folder.Close()
		}
		s.listings[dir] = names
	}
	return names
}

// findStrays looks beside a lost file for its content under any other name, as after "mv access.log old.log".
func (s *scanner) findStrays() {
	var lost []cursor
	s.table.Lock()
	for c := range s.table.cursors {
		if !c.lost.IsZero() && !c.searched && c.sent.Offset > 0 && s.table.logs[c.path] != nil {
			lost = append(lost, cursor{sent: c.sent, path: c.path, inode: c.inode})
		}
		c.searched = true
	}
	s.table.Unlock()

	others := map[string][]sighting{}
	for _, c := range lost {
		dir, name := filepath.Dir(c.path), filepath.Base(c.path)
		if _, ok := others[dir]; !ok {
			others[dir] = s.unfollowed(dir)
		}
		for _, f := range others[dir] {
			related := f.inode == c.inode || strings.HasPrefix(filepath.Base(f.path), strings.TrimSuffix(name, filepath.Ext(name)))
			if related && holds(f.path, c.sent) {
				s.adopt(f, c.path)
			}
		}
	}
}

func (s *scanner) unfollowed(dir string) (others []sighting) {
	for _, name := range s.list(dir) {
		if path := filepath.Join(dir, name); s.byPath[path] == nil {
			if f, ok := s.sight(path); ok {
				others = append(others, f)
			}
		}
	}
	return others
}

// holds reports whether the file at path has the content that the mark was made in.
func holds(path string, m mark) bool {
	file, err := openLog(path)
	if err != nil {
		return false
	}
	defer file.Close()
	text, err := openContent(file)
	if err != nil {
		return false
	}
	defer text.close()
	like, _ := text.compare(m)
	return like == same
}

func (s *scanner) adopt(f sighting, from string) {
	s.table.Lock()
	defer s.table.Unlock()
	if s.table.sources[f.inode] == nil {
		stray := s.table.add(f, nil)
		stray.detached, stray.rotated, stray.strayedFrom = true, true, from
		_ = stray.hold() // the reader tries again, and reports
	}
}
