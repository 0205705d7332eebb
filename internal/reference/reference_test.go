package reference

import (
	"bytes"
	"os"
	"reflect"
	"testing"

	_ "earshot/filters/all"
	_ "earshot/inputs/all"
	"earshot/internal/config"
	_ "earshot/outputs/all"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	files, err := Files()
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		if got, err := os.ReadFile("../../docs/" + name); err != nil || !bytes.Equal(got, want) {
			t.Errorf("docs/%s is stale; run make generate (%v)", name, err)
		}
	}
}

func TestEverythingIsDocumented(t *testing.T) {
	seen := map[reflect.Type]bool{}
	var check func(owner string, options []config.Option)
	check = func(owner string, options []config.Option) {
		names := map[string]bool{}
		for _, option := range options {
			if option.Doc == "" || names[option.Name] {
				t.Errorf("%s.%s has no doc, or is declared twice", owner, option.Name)
			}
			names[option.Name] = true
			s := shapeOf(option.Type)
			for s.form == list || s.form == mapping {
				s = shapeOf(s.inner)
			}
			if s.form != section || seen[s.inner] {
				continue
			}
			if seen[s.inner] = true; len(config.OptionsOf(s.inner)) == 0 {
				t.Errorf("%s.%s: %s declares no options, so knownShapes must say how it is written", owner, option.Name, s.inner)
			}
			check(owner+"."+option.Name, config.OptionsOf(s.inner))
		}
	}
	check("config", topLevel())
	for _, k := range kinds() {
		for _, p := range k.plugins {
			if p.doc == "" || p.sample == "" {
				t.Errorf("the %s %s lacks a Doc or a Sample", p.name, k.name)
			}
			check(p.name, append(p.options, k.common...))
		}
	}
}
