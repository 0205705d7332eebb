package preset

import (
	"embed"
	"fmt"
	"io"
	"iter"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"gopkg.in/yaml.v3"

	"earshot/internal/config"
)

//go:embed *.yaml
var files embed.FS

// Preset describes one preset.
type Preset struct {
	Name, Description string
	// Dataset is empty for a preset that fits any.
	Dataset string
	// Options are the names of the options that it takes.
	Options []string

	text    string
	filters config.Node
}

// Names lists the presets, sorted. They are also the formats of `import`.
func Names() []string {
	entries, _ := files.ReadDir(".")
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = strings.TrimSuffix(entry.Name(), ".yaml")
	}
	return names
}

// Lookup reads a preset. Its error for an unknown name has the nearest known one.
func Lookup(name string) (Preset, error) {
	text, err := files.ReadFile(name + ".yaml")
	if err != nil {
		return Preset{}, config.Unknown("preset", name, Names())
	}
	root, err := config.Parse(&config.Source{Name: "preset " + name}, text)
	if err != nil {
		return Preset{}, err
	}
	var file struct {
		Description string      `yaml:"description" required:"true"`
		Dataset     string      `yaml:"dataset"`
		Filters     config.Node `yaml:"filters" required:"true"`
	}
	if err := config.Decode(root, &file); err != nil {
		return Preset{}, err
	}
	p := Preset{Name: name, Description: file.Description, Dataset: file.Dataset, text: string(text), filters: file.Filters}
	var anchors []string
	walk(file.Filters.YAML, func(n *yaml.Node) { anchors = append(anchors, n.Anchor) })
	for option := range new(Options).settings() {
		if slices.Contains(anchors, option) {
			p.Options = append(p.Options, option)
		}
	}
	return p, nil
}

// settings yields the options that a preset's file can refer to.
func (o *Options) settings() iter.Seq2[string, config.Node] {
	return func(yield func(string, config.Node) bool) {
		for field, value := range reflect.ValueOf(o).Elem().Fields() {
			if node, ok := reflect.TypeAssert[config.Node](value); ok && !yield(field.Tag.Get("yaml"), node) {
				return
			}
		}
	}
}

// YAML returns the preset as keys to paste into a pipeline.
func (p Preset) YAML() string {
	text := regexp.MustCompile(`(?m)^description: .*$`).ReplaceAllLiteralString(p.text, "# "+p.Description)
	if len(p.Options) > 0 {
		text = regexp.MustCompile(` &(?:`+strings.Join(p.Options, "|")+`)\b`).ReplaceAllString(text, "")
	}
	return text
}

// WriteList writes a table of all presets.
func WriteList(w io.Writer) error {
	list := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(list, "PRESET\tDATASET\tREADS")
	for _, name := range Names() {
		p, err := Lookup(name)
		if err != nil {
			return err
		}
		fmt.Fprintf(list, "%s\t%s\t%s\n", p.Name, p.Dataset, p.Description)
		if len(p.Options) > 0 {
			fmt.Fprintf(list, "\t\t  options: %s\n", strings.Join(p.Options, ", "))
		}
	}
	return list.Flush()
}
