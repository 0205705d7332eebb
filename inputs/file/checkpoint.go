package file

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"earshot/event"
	"earshot/internal/durable"
)

const (
	checkpointVersion = 1
	checkpointPrefix  = "file-"
	saveEvery         = time.Second
	// savedPerSecond spaces out the saving of very many files. A crash then repeats more lines, under their old ids.
	savedPerSecond = 500
)

type checkpointFile struct {
	Version  int             `json:"version"`
	Checksum uint64          `json:"checksum,string"`
	State    json.RawMessage `json:"state"`
}

type savedState struct {
	Files []savedCursor  `json:"files"`
	Logs  map[string]log `json:"logs"`
}

type savedCursor struct {
	Path  string    `json:"path"`
	Inode inode     `json:"inode"`
	Lost  time.Time `json:"lost,omitzero"`
	mark
}

// checkpoints saves how far each content has been delivered.
type checkpoints struct {
	*input
	// path is empty when nothing may be kept.
	path string
}

func newCheckpoints(in *input) *checkpoints {
	c := &checkpoints{input: in}
	if in.env.StateDir != "" {
		c.path = filepath.Join(in.env.StateDir, fmt.Sprintf("%s%016x.json", checkpointPrefix, event.SourceOf(in.patterns...)))
	}
	return c
}

func isCheckpoint(name string) bool {
	return strings.HasPrefix(strings.TrimPrefix(name, "."), checkpointPrefix)
}

// load reads the input's checkpoint or, when its paths have been edited, those of the pipeline's other and former file inputs.
func (c *checkpoints) load() error {
	if c.path == "" {
		return nil
	}
	if err := c.loadFrom(c.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	entries, _ := os.ReadDir(c.env.StateDir) // there may be no folder yet
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, checkpointPrefix) && strings.HasSuffix(name, ".json") {
			if err := c.loadFrom(filepath.Join(c.env.StateDir, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *checkpoints) loadFrom(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var file checkpointFile
	var state savedState
	switch err = json.Unmarshal(data, &file); {
	case file.Version > checkpointVersion:
		return fmt.Errorf("%s has format version %d, and this release reads up to %d; upgrade Earshot", path, file.Version, checkpointVersion)
	case err == nil && xxh3.Hash(file.State) != file.Checksum:
		err = errors.New("its checksum does not match")
	case err == nil:
		err = json.Unmarshal(file.State, &state)
	}
	if err != nil {
		c.env.Log.Warn("the checkpoint is damaged, so files are read again from their beginning; "+
			"the store and the cluster will know the lines that they have", "path", path, "error", err)
		return nil
	}
	c.restore(state)
	return nil
}

// restore makes every cursor an orphan, until the first scan finds its file.
func (c *checkpoints) restore(state savedState) {
	c.table.Lock()
	defer c.table.Unlock()
	now := time.Now()
	for _, saved := range state.Files {
		c.table.move(&cursor{delivered: saved.mark, path: saved.Path, inode: saved.Inode, lost: cmp.Or(saved.Lost, now)}, saved.mark)
	}
	for path, l := range state.Logs {
		if matchesAny(c.patterns, cmp.Or(l.Link, path)) {
			c.table.logs[path] = &l
		}
	}
}

// keep saves changes until ctx ends.
func (c *checkpoints) keep(ctx context.Context) {
	for {
		c.table.Lock()
		wait := max(saveEvery, time.Duration(len(c.table.cursors))*time.Second/savedPerSecond)
		c.table.Unlock()
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(wait, 10*saveEvery)):
			c.saveOrSay()
		}
	}
}

func (c *checkpoints) saveOrSay() {
	if err := c.save(); err != nil {
		c.env.Log.Error("cannot save the checkpoint; a restart would read some lines again", "error", err)
	}
}

func (c *checkpoints) save() error {
	state, changed := c.snapshot()
	if !changed || c.path == "" {
		return nil
	}
	err := c.write(state)
	if err != nil {
		c.table.Lock()
		c.table.unsaved = true
		c.table.Unlock()
		return fmt.Errorf("saving the checkpoint: %w", err)
	}
	return nil
}

func (c *checkpoints) snapshot() (state savedState, changed bool) {
	t := c.table
	t.Lock()
	defer t.Unlock()
	if !t.unsaved {
		return state, false
	}
	t.unsaved = false
	state.Logs = make(map[string]log, len(t.logs))
	for path, l := range t.logs {
		state.Logs[path] = *l
	}
	for _, cursor := range slices.SortedFunc(maps.Keys(t.cursors), func(a, b *cursor) int { return cmp.Compare(a.path, b.path) }) {
		if m := cursor.delivered; m.Offset > 0 || m.Early.Length > 0 {
			state.Files = append(state.Files, savedCursor{Path: cursor.path, Inode: cursor.inode, Lost: cursor.lost, mark: m})
		}
	}
	return state, true
}

// write leaves the old checkpoint or the new one, whole, whenever the power fails.
func (c *checkpoints) write(state savedState) error {
	body, err := json.Marshal(state)
	if err != nil {
		return err
	}
	if err := durable.MkdirAll(c.env.StateDir); err != nil {
		return err
	}
	data := fmt.Appendf(nil, `{"version":%d,"checksum":"%d","state":%s}`+"\n", checkpointVersion, xxh3.Hash(body), body)
	return durable.WriteFile(c.path, data)
}
