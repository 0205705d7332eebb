package lookup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// settle is how long after a write a file may still be in the middle of being saved.
const settle = 100 * time.Millisecond

type file struct {
	path, key string
	last      os.FileInfo
}

func (f *file) read(context.Context) (*grid, error) {
	info, err := os.Stat(f.path)
	if err != nil {
		return nil, err
	}
	if f.last != nil {
		same := os.SameFile(info, f.last) && info.Size() == f.last.Size() && info.ModTime().Equal(f.last.ModTime())
		if same || time.Since(info.ModTime()).Abs() < settle {
			return nil, nil
		}
	}
	if info.Size() > maxFileBytes {
		return nil, fmt.Errorf("%s is over the limit of %d MiB for a table", f.path, maxFileBytes>>20)
	}
	raw, err := os.ReadFile(f.path)
	if err != nil {
		return nil, err
	}
	f.last = info
	cells, err := parse(raw, f.key)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.path, err)
	}
	cells.origin = f.path
	return cells, nil
}

func parse(raw []byte, key string) (*grid, error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(raw))
	if err != nil || !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return nil, errors.New(`the file is not UTF-8 text; in a spreadsheet, save it as "CSV UTF-8"`)
	}
	switch start := strings.TrimSpace(text); {
	case start == "":
		return nil, errors.New("the file is empty; expected at least a header")
	case start[0] == '[' || start[0] == '{':
		return parseJSON(text, key)
	default:
		return parseCSV(text, key)
	}
}
