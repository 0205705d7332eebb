package useragent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// maxNeedleBytes keeps the automaton small; a longer needle rules out few more agents.
const maxNeedleBytes = 8

// opawgFiles are in the order in which their authors say to try them.
var opawgFiles = []struct {
	name string
	kind kind
}{{"bots.json", kindBot}, {"apps.json", kindApp}, {"libraries.json", kindApp}, {"browsers.json", kindApp}, {"devices.json", kindDevice}}

func loadOpawg(dir string) (*table, error) {
	if _, err := os.Stat(filepath.Join(dir, "src", opawgFiles[0].name)); err == nil {
		dir = filepath.Join(dir, "src")
	}
	t := &table{}
	for _, file := range opawgFiles {
		err := t.addOpawg(filepath.Join(dir, file.name), file.kind)
		if file.kind == kindDevice && errors.Is(err, fs.ErrNotExist) {
			t.addBuiltIn(kindDevice)
		} else if err != nil {
			return nil, fmt.Errorf("%w; expected a folder with opawg's bots.json, apps.json, libraries.json and browsers.json", err)
		}
	}
	return t.finish(), nil
}

func (t *table) addOpawg(path string, fileKind kind) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var list struct {
		Entries []struct{ Name, Pattern, Category string }
	}
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &list); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if list.Entries == nil {
		return fmt.Errorf(`%s has no "entries"`, path)
	}
	for _, entry := range list.Entries {
		r := rule{kind: fileKind, name: entry.Name}
		if entry.Category == "bot" && fileKind == kindApp { // scripting clients are among the libraries
			r.kind = kindBot
		}
		if r.pattern, err = regexp.Compile(entry.Pattern); err != nil {
			return fmt.Errorf("%s: %s: %w", path, entry.Name, err)
		}
		tree, _ := syntax.Parse(entry.Pattern, syntax.Perl)
		needles := needlesOf(tree)
		if needles == nil {
			needles = []string{atStart}
		}
		t.add(r, needles...)
	}
	return nil
}

// needlesOf returns texts of which every match holds one, or nil if it knows none.
func needlesOf(re *syntax.Regexp) (needles []string) {
	switch re.Op {
	case syntax.OpLiteral:
		text := string(re.Rune)
		if re.Flags&syntax.FoldCase != 0 && utf8.RuneCountInString(text) != len(text) {
			return nil // the automaton folds only ASCII
		}
		return []string{text[:min(len(text), maxNeedleBytes)]}
	case syntax.OpCapture, syntax.OpPlus:
		return needlesOf(re.Sub[0])
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if candidate := needlesOf(sub); shortest(candidate) > shortest(needles) {
				needles = candidate
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			more := needlesOf(sub)
			if more == nil {
				return nil
			}
			needles = append(needles, more...)
		}
	default:
	}
	return needles
}

func shortest(needles []string) int {
	if needles == nil {
		return 0
	}
	return len(slices.MinFunc(needles, func(a, b string) int { return len(a) - len(b) }))
}
