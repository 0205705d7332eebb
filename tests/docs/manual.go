// Package docs reads the manual, for the tests that keep it true.
package docs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Root is the repository, from a test's folder two levels down.
const Root = "../.."

// Page is one Markdown file.
type Page struct {
	// Name is its path from Root.
	Name string
	// Prose is all but its blocks.
	Prose    string
	Headings []string
	Blocks   []Block
}

// Block is a fenced block.
type Block struct {
	Language, Heading, Text string
	Line                    int
}

// Script returns the block's shell commands, if it has any: all of an sh block, or another's lines after "$ ".
func (b Block) Script() string {
	if b.Language == "sh" || b.Language == "bash" {
		return b.Text
	}
	var script strings.Builder
	for line := range strings.Lines(b.Text) {
		if command, ok := strings.CutPrefix(line, "$ "); ok {
			script.WriteString(command)
		}
	}
	return script.String()
}

// Glob returns the files that match patterns under Root.
func Glob(t testing.TB, patterns ...string) (paths []string) {
	t.Helper()
	for _, pattern := range patterns {
		found, err := filepath.Glob(filepath.Join(Root, pattern))
		if err != nil {
			t.Fatal(err)
		}
		paths = append(paths, found...)
	}
	return paths
}

// Pages reads the README and every page of the manual.
func Pages(t testing.TB) (pages []Page) {
	t.Helper()
	for _, path := range Glob(t, "*.md", "docs/*.md", "examples/*.md") {
		pages = append(pages, Read(t, path))
	}
	if len(pages) == 0 {
		t.Fatal("found no pages")
	}
	return pages
}

// Read reads one page.
func Read(t testing.TB, path string) Page {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	page := Page{Name: strings.TrimPrefix(path, Root+"/")}
	var open *Block
	var heading, indent string
	for i, line := range strings.SplitAfter(string(text), "\n") {
		language, fence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch {
		case fence && open == nil:
			open, indent = &Block{Language: language, Heading: heading, Line: i + 1}, line[:strings.Index(line, "`")]
		case fence:
			page.Blocks, open = append(page.Blocks, *open), nil
		case open != nil:
			open.Text += strings.TrimPrefix(line, indent)
		default:
			if page.Prose += line; strings.HasPrefix(line, "#") {
				heading = strings.TrimSpace(strings.TrimLeft(line, "#"))
				page.Headings = append(page.Headings, heading)
			}
		}
	}
	return page
}
