package deadletter

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"earshot/event"
	"earshot/internal/durable"
)

const claimedSuffix = ".replaying"

// Letter is one refused event.
type Letter struct {
	Address
	Version int             `json:"version"`
	ID      string          `json:"id"`
	Dated   bool            `json:"dated"`
	Reason  string          `json:"reason"`
	Event   json.RawMessage `json:"event"`

	id event.ID
}

// AddTo appends the letter's event to a batch.
func (l Letter) AddTo(b *event.Batch, decoder *event.Decoder) error {
	e := b.Add(l.id)
	if err := decoder.Decode(e, b.Copy(string(l.Event))); err != nil {
		return err
	}
	if !l.Dated {
		e.Undate()
	}
	return nil
}

// Files lists the files of letters in dir, with those of a replay that did not finish.
func Files(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	var paths []string
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, extension) || strings.HasSuffix(name, claimedSuffix) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths, err
}

// Claim takes a file away from its writer, which starts a new one, and returns its new path.
func Claim(ctx context.Context, path string) (string, error) {
	if strings.HasSuffix(path, claimedSuffix) {
		return path, nil
	}
	claimed := path + "." + strconv.FormatInt(time.Now().UnixNano(), 36) + claimedSuffix
	return claimed, locked(ctx, filepath.Dir(path), func() error {
		return errors.Join(os.Rename(path, claimed), durable.SyncDir(filepath.Dir(path)))
	})
}

// Read yields a file's letters. After a line that is no letter it goes on.
func Read(path string) iter.Seq2[Letter, error] {
	return func(yield func(Letter, error) bool) {
		file, err := os.Open(path)
		if err != nil {
			yield(Letter{}, err)
			return
		}
		defer file.Close()
		lines := bufio.NewReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
		for number := 1; ; number++ {
			line, readErr := lines.ReadBytes('\n')
			if len(bytes.TrimSpace(line)) > 0 {
				letter, err := parse(line)
				if err != nil {
					err = fmt.Errorf("%s:%d: %w", path, number, err)
				}
				if !yield(letter, err) {
					return
				}
			}
			if readErr != nil {
				if readErr != io.EOF {
					yield(Letter{}, readErr)
				}
				return
			}
		}
	}
}

func parse(line []byte) (letter Letter, err error) {
	if err := json.Unmarshal(line, &letter); err != nil {
		return letter, fmt.Errorf("not a dead letter (%w); mend or delete the line", err)
	}
	if letter.Version > formatVersion {
		return letter, fmt.Errorf("format %d is from a newer Earshot; this one reads up to %d", letter.Version, formatVersion)
	}
	var ok bool
	if letter.id, ok = event.ParseID(letter.ID); !ok || !bytes.HasPrefix(letter.Event, []byte("{")) {
		return letter, errors.New(`expected the "id" that Earshot wrote and an "event" object; mend or delete the line`)
	}
	return letter, nil
}
