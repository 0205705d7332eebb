package file

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"
)

// log is a followed path. Files rotated from it are read too, though no glob matches them.
type log struct {
	// Since parts the rotated files that were there before the path was first
	// followed, which are left alone, from later ones. It is a modification time.
	Since int64 `json:"since,string"`
	// Link is the followed path, if this one is only its target.
	Link string `json:"link,omitempty"`
	// Lost is when the path was found empty.
	Lost time.Time `json:"lost,omitzero"`
}

var (
	// As in access.log.1, access.log-20270102 and access.log.2027-01-02_03.
	numberAfter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[-._]\d[-\d._T]*$`) })
	// As in access.1.log and access-20270102.log, but not web-2.log, which is another log than web.log.
	numberInside = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\.\d+|[-._]\d{4}-?\d\d-?\d\d[-\d._T]*)$`) })
)

func unpackedName(path string) string {
	if extension := filepath.Ext(path); extension == ".gz" || extension == ".bz2" || extension == ".zst" {
		return strings.TrimSuffix(path, extension)
	}
	return path
}

// beingPacked reports whether an archive's original is still beside it. Until that
// goes, the archive has nothing new, and not yet the original's modification time.
func beingPacked(path string) bool {
	plain := unpackedName(path)
	if plain == path {
		return false
	}
	_, err := os.Lstat(plain)
	return err == nil
}

// rotatedFrom returns the log that rotation would give this path, or "".
func rotatedFrom(path string, logs map[string]*log) string {
	plain := unpackedName(path)
	if plain != path && logs[plain] != nil {
		return plain
	}
	dir, name := filepath.Split(plain)
	extension := filepath.Ext(name)
	for at := 1; at < len(name)-1; at++ {
		if !strings.ContainsRune("-._", rune(name[at])) || name[at+1] < '0' || name[at+1] > '9' {
			continue
		}
		if base := dir + name[:at]; logs[base] != nil && numberAfter().MatchString(name[at:]) {
			return base
		}
		if base := dir + name[:at] + extension; at < len(name)-len(extension) && logs[base] != nil &&
			numberInside().MatchString(name[at:len(name)-len(extension)]) {
			return base
		}
	}
	return ""
}

// rotatedFiles returns the files that were rotated from followed paths, and that no glob matches.
func (s *scanner) rotatedFiles(found []sighting) (rotated []sighting) {
	s.table.Lock()
	defer s.table.Unlock()
	matched, fresh := s.noteLogs(found)
	dirs := map[string]bool{}
	for path := range s.table.logs {
		dirs[filepath.Dir(path)] = true
	}
	for dir := range dirs {
		for _, name := range s.list(dir) {
			path := filepath.Join(dir, name)
			if matched[path] {
				continue
			}
			from := s.table.logs[rotatedFrom(path, s.table.logs)]
			if from == nil {
				continue
			}
			switch f, ok := s.sight(path); {
			case !ok || f.stamp.Modified <= from.Since:
			case fresh[from]:
				from.Since = f.stamp.Modified
			case !beingPacked(path) || s.byPath[path] != nil:
				f.rotated = true
				rotated = append(rotated, f)
			}
		}
	}
	return rotated
}

// noteLogs brings the table's logs up to date, and returns the paths found and the logs that are new.
func (s *scanner) noteLogs(found []sighting) (matched map[string]bool, fresh map[*log]bool) {
	t := s.table
	matched, fresh = make(map[string]bool, len(found)), map[*log]bool{}
	note := func(path, link string, modified int64) {
		matched[path] = true
		if t.logs[path] == nil {
			t.logs[path], t.unsaved = &log{Since: modified - int64(time.Second), Link: link}, true
			fresh[t.logs[path]] = true
		}
	}
	for _, f := range found {
		note(f.path, "", f.stamp.Modified)
		if f.target != "" {
			note(f.target, f.path, f.stamp.Modified)
		}
	}
	for path, l := range t.logs {
		switch {
		case matched[path]:
			l.Lost = time.Time{}
		case l.Lost.IsZero():
			l.Lost, t.unsaved = time.Now(), true
		}
	}
	return matched, fresh
}
