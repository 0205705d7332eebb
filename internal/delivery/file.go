package delivery

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"earshot/internal/durable"
	"earshot/internal/template"
)

// file writes each run to a path that has the date in it.
type file struct{ path template.Template }

func newFile(path string) (file, error) {
	if path == "-" {
		return file{}, errors.New("expected a file's path; an agent has no use for standard output")
	}
	if strings.Count(path, "%{") != strings.Count(path, "%{+") {
		return file{}, errors.New("expected only dates in the path, such as %{+yyyy-MM}; a report has no fields")
	}
	if extension := filepath.Ext(path); !strings.Contains(path, "%{+") {
		path = strings.TrimSuffix(path, extension) + "-%{+yyyy-MM-dd}" + extension
	}
	parsed, err := template.Parse(path)
	return file{parsed}, err
}

func (f file) send(_ context.Context, p parcel) error {
	path := f.path.FillDates(p.date)
	if err := durable.MkdirAll(filepath.Dir(path)); err != nil {
		return err
	}
	return p.result.WriteFile(path, p.format)
}
