package config

import (
	"errors"
	"os"
	"regexp"
	"strings"
)

// ErrUnset is the fault of a variable that has neither a value nor a default.
var ErrUnset = errors.New("is not set")

var variable = regexp.MustCompile(`\$?\$\{([A-Za-z_][A-Za-z0-9_.]*)(?::([^}]*))?\}`)

// Text returns a scalar with ${NAME} and ${NAME:default} expanded; $${ is a literal ${.
// Expansion follows parsing, so a value can never change the config's structure.
func (n Node) Text() (string, error) {
	if !strings.Contains(n.YAML.Value, "${") {
		return n.YAML.Value, nil
	}
	var err error
	text := variable.ReplaceAllStringFunc(n.YAML.Value, func(reference string) string {
		if strings.HasPrefix(reference, "$$") {
			return reference[1:]
		}
		name, fallback, hasFallback := strings.Cut(reference[2:len(reference)-1], ":")
		if value, ok := n.Source.Vars[name]; ok {
			return value
		}
		if value, ok := os.LookupEnv(name); ok {
			return value
		}
		if !hasFallback {
			err = n.Errorf("%s %w; set it in the environment or with --set, or write ${%s:default}", name, ErrUnset, name)
		}
		return fallback
	})
	return text, err
}
