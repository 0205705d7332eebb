// Package config turns YAML into typed options. An option is declared once, as
// a struct field, and decoding, errors with line numbers, the reference page
// and the JSON Schema all come from that declaration:
//
//	Paths []config.Path `yaml:"paths" required:"true" doc:"Files to read, as globs."`
//	Mode  string        `yaml:"mode" default:"tail" enum:"tail,read" doc:"…"`
//
// A field tagged short:"true" takes the value when the user writes no mapping
// ("preset: nginx"). An embedded struct's fields stand beside the others. A
// pointer stays nil unless it is set, and a list accepts a single item.
package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// MaxFileBytes is the size limit of a config file.
const MaxFileBytes = 4 << 20

// Source is where a piece of YAML came from.
type Source struct {
	// Name is shown in errors.
	Name string
	// Dir is what relative paths start from.
	Dir string
	// Vars come before the environment in ${NAME}.
	Vars map[string]string
}

// Node is a piece of YAML that knows its place. As an option it holds YAML to decode later.
type Node struct {
	YAML   *yaml.Node
	Source *Source
}

// Problem is a fault at a place in a config.
type Problem struct {
	File         string
	Line, Column int
	Err          error
}

func (p *Problem) Error() string {
	place := p.File
	for _, n := range []int{p.Line, p.Column} {
		if n > 0 {
			place += ":" + strconv.Itoa(n)
		}
	}
	return place + ": " + p.Err.Error()
}

func (p *Problem) Unwrap() error { return p.Err }

// Load reads a YAML file.
func Load(path string, vars map[string]string) (Node, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > MaxFileBytes {
		return Node{}, &Problem{File: path, Err: fmt.Errorf("over %d MiB, so it is no config", MaxFileBytes>>20)}
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return Node{}, &Problem{File: path, Err: errors.Unwrap(err)}
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return Node{}, err
	}
	return Parse(&Source{Name: path, Dir: dir, Vars: vars}, text)
}

var yamlErrorLine = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

// Parse reads one YAML document.
func Parse(source *Source, text []byte) (Node, error) {
	documents := yaml.NewDecoder(strings.NewReader(string(text)))
	var first, second yaml.Node
	err := documents.Decode(&first)
	if first.Kind == 0 && (err == nil || !yamlErrorLine.MatchString(err.Error())) {
		return Node{YAML: &yaml.Node{Kind: yaml.ScalarNode, Tag: nullTag, Line: 1}, Source: source}, nil
	}
	if err != nil {
		return Node{}, syntaxProblem(source, text, err)
	}
	root := Node{YAML: first.Content[0], Source: source}
	if documents.Decode(&second) == nil && !root.child(second.Content[0]).IsNull() {
		return Node{}, root.child(&second).Errorf("a second YAML document starts here; remove the --- line")
	}
	return root, nil
}

func syntaxProblem(source *Source, text []byte, err error) error {
	match := yamlErrorLine.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(match[1])
	message := strings.TrimPrefix(err.Error(), match[0])
	switch {
	case strings.Contains(message, "unknown escape"), strings.Contains(message, "hexdecimal"):
		message += "; put text with backslashes in single quotes"
	case strings.Contains(string(text), "\n\t") && strings.Contains(message, "cannot start any token"):
		message += "; YAML is indented with spaces, not tabs"
	case strings.Contains("\n"+string(text), "\n```"):
		message += "; remove the ``` lines that were copied with it"
	case strings.Contains(string(text), "\u00a0"):
		message += "; the file has no-break spaces, as from a web page, which YAML does not take for spaces"
	case strings.HasPrefix(message, "unknown anchor"):
		// The name is left out, since it may be a password that starts with a star.
		name := strings.TrimSuffix(strings.TrimPrefix(message, "unknown anchor '"), "' referenced")
		before, _, _ := strings.Cut(string(text), "*"+name)
		line, message = strings.Count(before, "\n")+1, "no anchor has the name after the *; put a value that starts with * in quotes"
	case strings.Contains(message, "expected alphabetic or numeric"):
		message += "; put a value that starts with * or & in quotes"
	case strings.Contains(message, "expected '-' indicator"), strings.Contains(message, "expected key"):
		message += "; check the indentation and the quotes, from this line down"
	case strings.Contains(message, "cannot start any token"):
		message += "; put a value that starts with % or @ in quotes"
	case strings.Contains(message, "did not find expected ','"):
		message += "; inside [ ] or { }, put a value that holds ${…} or %{…} in quotes"
	}
	return &Problem{File: source.Name, Line: line, Err: errors.New(message)}
}

const nullTag = "!!null"

func (n Node) child(node *yaml.Node) Node {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	return Node{YAML: node, Source: n.Source}
}

// IsNull reports whether nothing was written.
func (n Node) IsNull() bool { return n.YAML == nil || n.YAML.Tag == nullTag }

// Entry is a key of a mapping and its value.
type Entry struct{ Key, Value Node }

// Entries returns a mapping's entries, with those that << merges in last.
func (n Node) Entries() []Entry { return n.entries(0) }

func (n Node) entries(depth int) []Entry {
	if n.YAML == nil || n.YAML.Kind != yaml.MappingNode || depth > maxMergeDepth {
		return nil
	}
	var entries []Entry
	var merged []Node
	have := map[string]bool{}
	for i := 0; i+1 < len(n.YAML.Content); i += 2 {
		entry := Entry{Key: n.child(n.YAML.Content[i]), Value: n.child(n.YAML.Content[i+1])}
		if entry.Key.YAML.Tag == "!!merge" {
			merged = entry.Value.Items()
		} else {
			entries, have[entry.Key.YAML.Value] = append(entries, entry), true
		}
	}
	for _, base := range merged {
		for _, entry := range base.entries(depth + 1) {
			if !have[entry.Key.YAML.Value] {
				entries, have[entry.Key.YAML.Value] = append(entries, entry), true
			}
		}
	}
	return entries
}

const maxMergeDepth = 4

// Items returns a list's items. Anything else is a list of one.
func (n Node) Items() []Node {
	if n.IsNull() {
		return nil
	}
	if n.YAML.Kind != yaml.SequenceNode {
		return []Node{n}
	}
	items := make([]Node, len(n.YAML.Content))
	for i, item := range n.YAML.Content {
		items[i] = n.child(item)
	}
	return items
}

// Errorf returns a Problem at the node.
func (n Node) Errorf(format string, args ...any) error {
	return n.problem(fmt.Errorf(format, args...))
}

func (n Node) problem(err error) error {
	if n.YAML == nil {
		return err
	}
	return &Problem{File: n.Source.Name, Line: n.YAML.Line, Column: n.YAML.Column, Err: err}
}

type keyError struct {
	path string
	err  error
}

func (e *keyError) Error() string { return e.path + ": " + e.err.Error() }
func (e *keyError) Unwrap() error { return e.err }

// At says which option err is about, such as "patterns.2" or "tls.ca", so that
// the user is shown its line. It returns nil for a nil err.
func At(path string, err error) error {
	if err == nil {
		return nil
	}
	return &keyError{path: path, err: err}
}

// Place turns err, or each of several joined errors, into a Problem: at the option that At named, else at the node.
func (n Node) Place(err error) error {
	switch err := err.(type) { //nolint:errorlint // only the outermost layer says where it belongs
	case nil, *Problem:
		return err
	case interface{ Unwrap() []error }:
		var placed []error
		for _, one := range err.Unwrap() {
			placed = append(placed, n.Place(one))
		}
		return errors.Join(placed...)
	case *keyError:
		name, _, _ := strings.Cut(err.path, ".")
		return n.find(err.path).problem(fmt.Errorf("%s: %w", name, err.err))
	default:
		return n.problem(err)
	}
}

// find returns the deepest node along a dotted path.
func (n Node) find(path string) Node {
	for step := range strings.SplitSeq(path, ".") {
		if index, err := strconv.Atoi(step); err == nil && index >= 0 && index < len(n.Items()) {
			n = n.Items()[index]
			continue
		}
		for _, entry := range n.Entries() {
			if entry.Key.YAML.Value == step {
				n = entry.Value
				break
			}
		}
	}
	return n
}
