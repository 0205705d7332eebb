package grok

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"earshot/internal/config"
)

// Library holds a user's definitions, which take the place of stock ones of
// the same name. The zero Library has the stock patterns alone.
type Library struct {
	own map[string]definition
}

type definition struct {
	text   string
	origin string // file:line, if it came from a file
}

var patternName = regexp.MustCompile(`^` + nameChars + `$`)

// Define adds a named pattern. It is checked when a pattern first refers to it.
func (l *Library) Define(name, text string) error { return l.define(name, definition{text: text}) }

func (l *Library) define(name string, def definition) error {
	if !patternName.MatchString(name) {
		return fmt.Errorf("%.40q is not a pattern name: use letters, digits and _", name)
	}
	if l.own == nil {
		l.own = map[string]definition{}
	}
	l.own[name] = def
	return nil
}

// Load adds the definitions in a Logstash pattern file, or in every file of a directory, in the order of their names.
func (l *Library) Load(path string) error {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return l.loadFile(path)
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name, file := entry.Name(), filepath.Join(path, entry.Name())
		if info, err := os.Stat(file); err == nil && info.IsDir() || name[0] == '.' || strings.HasSuffix(name, "~") {
			continue
		}
		if err := l.loadFile(file); err != nil {
			return err
		}
	}
	return nil
}

func (l *Library) loadFile(path string) error {
	text, err := readText(path)
	if err != nil {
		return err
	}
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		if line = strings.TrimLeft(line, " \t"); line == "" || line[0] == '#' {
			continue
		}
		def := definition{origin: fmt.Sprintf("%s:%d", path, i+1)}
		if !utf8.ValidString(line) {
			return fmt.Errorf("%s: not UTF-8: save the file as UTF-8", def.origin)
		}
		name := line
		if gap := strings.IndexAny(line, " \t"); gap >= 0 {
			name, def.text = line[:gap], strings.TrimLeft(line[gap:], " \t") // as in Logstash, spaces at the end count
		}
		if def.text == "" {
			return fmt.Errorf("%s: expected a name, a space and a pattern, found %.40q", def.origin, line)
		}
		if err := l.define(name, def); err != nil {
			return fmt.Errorf("%s: %w", def.origin, err)
		}
	}
	return nil
}

func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(decoded, config.MaxFileBytes+1))
	if len(text) > config.MaxFileBytes {
		return "", fmt.Errorf("%s is over %d MiB, so it is no pattern file", path, config.MaxFileBytes>>20)
	}
	return string(text), err
}

// Names lists the patterns that can be referred to.
func (l *Library) Names() ([]string, error) {
	builtIn, err := stock()
	names := slices.AppendSeq(slices.Collect(maps.Keys(builtIn)), maps.Keys(l.own))
	slices.Sort(names)
	return slices.Compact(names), err
}

// List writes every pattern in the form of a pattern file.
func (l *Library) List(out io.Writer) error {
	names, err := l.Names()
	for i := 0; i < len(names) && err == nil; i++ {
		def, _ := l.lookup(names[i])
		_, err = fmt.Fprintln(out, names[i], def.text)
	}
	return err
}

func (l *Library) lookup(name string) (definition, error) {
	if def, ok := l.own[name]; ok {
		return def, nil
	}
	if builtIn, _ := stock(); builtIn[name] != "" {
		return definition{text: builtIn[name]}, nil
	}
	names, err := l.Names()
	if err != nil {
		return definition{}, err
	}
	return definition{}, config.Unknown("pattern", name, names)
}
