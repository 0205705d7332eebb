// Command notices prints the licences of all that is linked or embedded in ./cmd/earshot.
// Its arguments are the build's environment, such as GOARCH=arm64.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var noticeName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents|unlicense)([.-].*)?$`)

// linked is a package as `go list` describes it.
type linked struct {
	Dir, Root  string
	Standard   bool
	EmbedFiles []string
	Module     struct {
		Path, Version, Dir string
		Main               bool
	}
}

// components has, for each thing that needs a notice, the folders that may hold one.
type components map[string][]string

func (c components) add(name, dir string) {
	if !slices.Contains(c[name], dir) {
		c[name] = append(c[name], dir)
	}
}

func (c components) addPackage(p linked) {
	switch {
	case p.Standard:
		c.add("The Go standard library", p.Root)
	case p.Module.Main:
		for _, file := range p.EmbedFiles {
			if _, inner, found := strings.Cut(file, "third_party/"); found {
				c.add(filepath.Dir(inner)+" (embedded)", filepath.Join(p.Dir, filepath.Dir(file)))
			}
		}
	default:
		// A package may have a licence of its own, besides its module's.
		for dir := p.Dir; strings.HasPrefix(dir, p.Module.Dir); dir = filepath.Dir(dir) {
			c.add(p.Module.Path+" "+p.Module.Version, dir)
		}
	}
}

func find(environment []string) (components, error) {
	list := exec.Command("go", "list", "-deps", "-json=Dir,Root,Standard,EmbedFiles,Module", "./cmd/earshot")
	list.Env, list.Stderr = append(os.Environ(), environment...), os.Stderr
	listed, err := list.Output()
	found := components{}
	for decoder := json.NewDecoder(bytes.NewReader(listed)); err == nil && decoder.More(); {
		var p linked
		if err = decoder.Decode(&p); err == nil {
			found.addPackage(p)
		}
	}
	return found, err
}

func noticesIn(dirs []string) (notices []byte, err error) {
	for _, dir := range slices.Sorted(slices.Values(dirs)) {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if entry.IsDir() || !noticeName.MatchString(entry.Name()) || filepath.Ext(entry.Name()) == ".go" {
				continue
			}
			text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			if err != nil {
				return nil, err
			}
			notices = fmt.Appendf(notices, "\n--- %s\n\n%s\n", entry.Name(), bytes.TrimSpace(text))
		}
	}
	return notices, nil
}

// bundled names the libraries that a module ships already compiled, as DuckDB's does.
func bundled(dir string) string {
	archives, _ := filepath.Glob(filepath.Join(dir, "lib*.a")) // the pattern is valid
	if len(archives) == 0 {
		return ""
	}
	for i, archive := range archives {
		archives[i] = filepath.Base(archive)
	}
	return "\nThis module brings compiled libraries. Some hold others' code, whose licences are in the\n" +
		"third_party and extension folders of that project's source, and not in the module:\n  " + strings.Join(archives, "\n  ") + "\n"
}

func main() {
	found, err := find(os.Args[1:])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("This program contains the following third-party software.")
	for _, name := range slices.Sorted(maps.Keys(found)) {
		notices, err := noticesIn(found[name])
		if err != nil || len(notices) == 0 {
			log.Fatalf("found no licence for %s (%v)", name, err)
		}
		fmt.Printf("\n======== %s\n%s%s", name, notices, bundled(found[name][0]))
	}
}
