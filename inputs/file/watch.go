package file

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"earshot/internal/lines"
)

const (
	// tick is how often timers are checked, and files that nothing announces are polled.
	tick = 200 * time.Millisecond
	// gather is how long announcements collect, so that a busy log costs a few wake-ups a second and not one a line.
	gather = 50 * time.Millisecond
	// maxPolled files or fewer are all polled, which keeps a network file system prompt.
	maxPolled = 32
	// blindScan is how often to scan when the system cannot watch a folder.
	blindScan = time.Second
	// scanRest times as long as a scan took passes before the next.
	scanRest      = 4
	notifyBacklog = 1024
)

// watcher runs the scanner when the system announces a change, and now and then.
type watcher struct {
	*scanner
	notify *fsnotify.Watcher
	blind  bool
	// No scan happens before earliest, and one happens by latest.
	earliest, latest time.Time
}

func newWatcher(s *scanner) *watcher {
	w := &watcher{scanner: s}
	var err error
	if w.notify, err = fsnotify.NewBufferedWatcher(notifyBacklog); err != nil {
		w.goBlind(err)
	}
	return w
}

func (w *watcher) goBlind(cause error) {
	if !w.blind {
		w.blind = true
		w.env.Log.Warn("the system cannot announce file changes, so files are scanned every second; raise fs.inotify's limits", "error", cause)
	}
}

func (w *watcher) run(ctx context.Context) {
	var events <-chan fsnotify.Event
	var faults <-chan error
	if w.notify != nil {
		defer w.notify.Close()
		events, faults = w.notify.Events, w.notify.Errors
	}
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			w.poll()
		case <-faults: // announcements were lost
			w.table.rescan.Store(true)
		case first := <-events:
			w.handle(first, events)
			w.scanIfDue()
			time.Sleep(gather)
			continue
		}
		w.scanIfDue()
	}
}

func (w *watcher) scanIfDue() {
	if now := time.Now(); now.After(w.latest) || (now.After(w.earliest) && w.table.rescan.Swap(false)) {
		w.scan()
	}
}

func (w *watcher) scan() {
	began := time.Now()
	w.scanner.scan()
	if w.notify != nil && w.watchFolders() {
		w.table.rescan.Store(true) // for what changed before the watch began
	}
	every := w.options.ScanEvery.Duration
	if w.blind {
		every = min(every, blindScan)
	}
	w.earliest, w.latest = time.Now().Add(scanRest*time.Since(began)), time.Now().Add(every)
}

// watchFolders watches wherever a followed file is or may appear, and reports whether any folder is new.
func (w *watcher) watchFolders() (added bool) {
	wanted := map[string]bool{}
	for path := range w.byPath {
		wanted[filepath.Dir(path)] = true
	}
	for _, pattern := range w.patterns {
		for _, dir := range foldersOf(pattern) {
			wanted[dir] = true
		}
	}
	for _, dir := range w.notify.WatchList() {
		if !wanted[dir] {
			_ = w.notify.Remove(dir) // it may be gone already
		}
		delete(wanted, dir)
	}
	before := len(w.notify.WatchList())
	for dir := range wanted {
		if err := w.notify.Add(dir); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			w.goBlind(err)
		}
	}
	return len(w.notify.WatchList()) > before
}

// foldersOf returns the folders that a glob passes through, from the nearest one that exists.
func foldersOf(pattern string) (folders []string) {
	if !strings.HasSuffix(pattern, "**") {
		pattern = filepath.Dir(pattern)
	}
	for ; ; pattern = filepath.Dir(pattern) {
		if isFolder(pattern) || pattern == filepath.Dir(pattern) {
			return append(folders, pattern)
		}
		matches, _ := lines.Glob(pattern + string(filepath.Separator)) // Build has checked the pattern
		for _, match := range matches {
			if isFolder(match) {
				folders = append(folders, filepath.Clean(match))
			}
		}
	}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// handle takes the announcements that are waiting.
func (w *watcher) handle(first fsnotify.Event, events <-chan fsnotify.Event) {
	changes := map[string]fsnotify.Op{first.Name: first.Op}
	for range len(events) {
		next := <-events
		changes[next.Name] |= next.Op
	}
	budget := descriptorBudget()
	w.table.Lock()
	defer w.table.Unlock()
	for path, op := range changes {
		file := w.byPath[path]
		switch {
		case file != nil && op == fsnotify.Write:
			file.look()
			w.keepInReach(file, budget)
			w.table.wake()
		case file != nil:
			file.dirty = file.dirty || file.problem != ""
			w.table.rescan.Store(true)
		case w.excludes(path):
		case matchesAny(w.patterns, path), rotatedFrom(path, w.table.logs) != "", op != fsnotify.Write && isFolder(path):
			w.table.rescan.Store(true)
		}
	}
}

// poll looks at the files that may change unannounced, runs the timers, and gives up descriptors.
func (w *watcher) poll() {
	t, now, budget := w.table, time.Now(), descriptorBudget()
	t.Lock()
	defer t.Unlock()
	for _, s := range t.sources {
		if s.detached || len(t.sources) <= maxPolled {
			s.look()
			w.keepInReach(s, budget)
		}
		if !s.due.IsZero() && now.After(s.due) {
			s.dirty = true
		}
		switch {
		case s.dirty:
			t.wake()
		case s.busy || s.file == nil:
		case s.detached && (now.Sub(s.changed) > linger || (held.Load() >= budget && now.Sub(s.changed) > settleTime)):
			t.remove(s)
		case !s.detached && (now.Sub(s.changed) > linger || held.Load() > budget*3/4):
			s.release()
		}
	}
}
