package storetool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"earshot/internal/store"
	"earshot/reports/format"
)

func filesOf(d *store.Dataset) (*store.Snapshot, error) {
	snapshot, err := d.Snapshot(store.AllTime)
	if err != nil {
		return nil, err
	}
	return snapshot, snapshot.Close()
}

func bytesOf(files []store.File) (bytes int64) {
	for _, f := range files {
		bytes += f.Bytes
	}
	return bytes
}

func describe(files []store.File) string {
	return fmt.Sprintf("%s events in %s of %s", humanize.Comma(store.RowsOf(files)),
		english.Plural(len(files), "file", ""), humanize.IBytes(uint64(bytesOf(files))))
}

// Stats writes a row for each dataset, from the catalogs alone.
func Stats(datasets []*store.Dataset, formatName string, out io.Writer) error {
	measure := func(name string, kind format.Kind) format.Column {
		return format.Column{Name: name, Kind: kind, Role: format.Measure}
	}
	writer, err := format.New(formatName, out, format.Head{Title: "Store", Columns: []format.Column{
		{Name: "dataset", Kind: format.Text, Role: format.Dimension}, measure("events", format.Integer), measure("files", format.Integer),
		measure("bytes", format.Integer), measure("bytes_per_event", format.Decimal), measure("fields", format.Integer),
		{Name: "first", Kind: format.Time}, {Name: "last", Kind: format.Time},
	}})
	if err != nil {
		return err
	}
	for _, d := range datasets {
		snapshot, err := filesOf(d)
		if err == nil {
			err = writer.Row(statsRow(snapshot))
		}
		if err != nil {
			return err
		}
	}
	return writer.Close()
}

func statsRow(s *store.Snapshot) []format.Cell {
	rows, bytes := store.RowsOf(s.Files), bytesOf(s.Files)
	var perEvent, first, last format.Cell
	if rows > 0 {
		perEvent = format.DecimalCell(float64(bytes) / float64(rows))
		first, last = format.TimeCell(time.UnixMicro(s.Extent.First).UTC()), format.TimeCell(time.UnixMicro(s.Extent.Last).UTC())
	}
	return []format.Cell{format.TextCell(s.Name()), format.IntegerCell(rows), format.IntegerCell(int64(len(s.Files))),
		format.IntegerCell(bytes), perEvent, format.IntegerCell(int64(len(s.Schema.LiveFields()))), first, last}
}

// Compact merges each day's files as far as they go, and says what came of it.
func Compact(ctx context.Context, datasets []*store.Dataset, messages io.Writer) error {
	var problems []error
	for _, d := range datasets {
		before, err := filesOf(d)
		if err != nil {
			problems = append(problems, err)
			continue
		}
		problems = append(problems, d.Compact(ctx, store.Compaction{Goal: store.Thorough}))
		if after, err := filesOf(d); err == nil {
			fmt.Fprintf(messages, "%s: %s (before: %s)\n", d.Name(), describe(after.Files), describe(before.Files))
		}
	}
	return errors.Join(problems...)
}

// Verify reads every file, and names those that are damaged. It fails if any are left in the store.
func Verify(ctx context.Context, datasets []*store.Dataset, setAside bool, out io.Writer) error {
	var problems []error
	for _, d := range datasets {
		problems = append(problems, verify(ctx, d, setAside, out))
	}
	return errors.Join(problems...)
}

func verify(ctx context.Context, d *store.Dataset, setAside bool, out io.Writer) error {
	verdict, err := d.Verify(ctx)
	if err != nil {
		return err
	}
	for _, path := range verdict.Strays {
		fmt.Fprintf(out, "%s: not part of the dataset, and not read: %s\n", d.Name(), path)
	}
	for _, fault := range verdict.Faults {
		fmt.Fprintf(out, "%s: damaged: %s: %v; it held %s events from %s to %s\n", d.Name(), fault.Path, fault.Cause, humanize.Comma(fault.File.Rows),
			time.UnixMicro(fault.File.First).UTC().Format(time.RFC3339), time.UnixMicro(fault.File.Last).UTC().Format(time.RFC3339))
	}
	damaged := english.Plural(len(verdict.Faults), "damaged file", "")
	switch {
	case len(verdict.Faults) == 0:
		fmt.Fprintf(out, "%s: sound: %s\n", d.Name(), describe(verdict.Files))
		return nil
	case !setAside:
		return fmt.Errorf("%s has %s: restore from a backup, or run `earshot store verify --set-aside` and import those days' logs again", d.Name(), damaged)
	}
	dir, err := d.SetAside(ctx, verdict.Faults)
	if err == nil {
		fmt.Fprintf(out, "%s: moved %s to %s; reports lack those events until you import their logs again\n", d.Name(), damaged, dir)
	}
	return err
}
