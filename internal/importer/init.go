package importer

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"text/template"

	"github.com/spf13/pflag"

	"earshot/filters/preset"
	"earshot/internal/cli"
)

//go:embed init.yaml.tmpl
var configTemplate string

// InitFlags are the init command's.
type InitFlags struct {
	FormatFlags
	Out string
}

// Register adds the flags to a command.
func (f *InitFlags) Register(flags *pflag.FlagSet) {
	f.FormatFlags.Register(flags, "the one that fits")
	flags.StringVarP(&f.Out, "out", "o", "", "write the config to this new `file`, and not to standard output")
}

// draft is what the config's template is filled with.
type draft struct {
	Name, Dataset, Path, Format, Description string
	Options                                  [][2]string
	JSON                                     bool
}

// Init writes a config that follows the log at path into the store.
func Init(ctx context.Context, flags *InitFlags, path string, stdout, stderr io.Writer) error {
	log := &logFile{name: path}
	if err := log.hasRecords(); err != nil && (flags.Format == "" || !errors.Is(err, errEmpty)) {
		return err
	}
	format := flags.choose(ctx, log)
	if _, err := format.filters(); err != nil {
		return cli.Usage(err)
	}
	d, err := newDraft(path, format)
	if err != nil {
		return err
	}
	var text strings.Builder
	if err := template.Must(template.New("config").Parse(configTemplate)).Execute(&text, d); err != nil {
		return err
	}
	if err := flags.write(text.String(), stdout); err != nil {
		return err
	}
	if format.Format == noFormat {
		fmt.Fprintf(stderr, "No built-in format fits %s, so the config keeps each line whole. Its comments show how to add a pattern.\n", path)
	} else {
		fmt.Fprintf(stderr, "The config reads %s as %s.\n", path, format.Format)
	}
	name := shellWord(cmp.Or(flags.Out, "earshot.yaml"))
	if flags.Out == "" {
		fmt.Fprintf(stderr, "Save it as %s. ", name)
	}
	fmt.Fprintf(stderr, "Then:\n  earshot tap -c %s %s\n  earshot run -c %[1]s\n", name, shellWord(path))
	return nil
}

var errEmpty = errors.New("has no lines to tell its format by; name one with --format")

func (l *logFile) hasRecords() error {
	if info, err := os.Stat(l.name); err != nil {
		return err
	} else if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file; name one log", l.name)
	}
	for _, err := range l.peek(recipe{}) {
		return err
	}
	return fmt.Errorf("%s %w", l.name, errEmpty)
}

func (f *InitFlags) choose(ctx context.Context, log *logFile) FormatFlags {
	format := f.FormatFlags
	switch {
	case format.Format != "":
	case format.LogFormat != "" && format.Segment == "":
		format.Format = defaultFormat
	case format.Segment != "":
		format.Format = "hls"
	case format.TimeField != "":
		format.Format = anyJSON
	default:
		likely, _ := guessFormat(ctx, log, format)
		format.Format, format.TimeField = cmp.Or(likely.Format, noFormat), likely.TimeField
	}
	return format
}

func newDraft(path string, format FormatFlags) (draft, error) {
	absolute, err := filepath.Abs(path)
	d := draft{
		Name: nameFor(path), JSON: framingOf(format.Format).JSON,
		Path: yamlText(regexp.MustCompile(`[*?\[\]{}\\]`).ReplaceAllString(absolute, `\$0`)),
	}
	d.Dataset = d.Name
	if format.Format != noFormat {
		found, _ := preset.Lookup(format.Format) // its filters were built
		if d.Format, d.Description = found.Name, found.Description; found.Dataset != "" {
			d.Dataset = ""
		}
	}
	for _, s := range format.settings() {
		d.Options = append(d.Options, [2]string{s.option, yamlText(s.value)})
	}
	return d, err
}

// nameFor makes a pipeline's and a dataset's name of a file's.
func nameFor(path string) string {
	stem, _, _ := strings.Cut(strings.ToLower(filepath.Base(path)), ".")
	name := regexp.MustCompile(`[a-z][a-z0-9_]{0,40}`).FindString(strings.NewReplacer("-", "_", " ", "_").Replace(stem))
	if name = strings.TrimRight(name, "0123456789_"); name == "" || name == "null" {
		return "logs"
	}
	return name
}

// yamlText quotes text, and keeps ${ from being expanded.
func yamlText(text string) string { return strconv.Quote(strings.ReplaceAll(text, "${", "$${")) }

func (f *InitFlags) write(text string, stdout io.Writer) error {
	if f.Out == "" {
		_, err := io.WriteString(stdout, text)
		return err
	}
	file, err := os.OpenFile(f.Out, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already; remove it, or choose another name", f.Out)
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
