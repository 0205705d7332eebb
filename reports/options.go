package reports

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/spf13/pflag"

	"earshot/internal/cli"
	"earshot/internal/config"
)

// Option is one field of Request.
type Option struct {
	config.Option
	// Flag is the name on the command line; Name has underscores for its hyphens.
	Flag string
	// Local marks an option that names files or URLs, which a remote caller must not set.
	Local bool
	field reflect.StructField
}

// Options lists the options of Request.
var Options = sync.OnceValue(func() []Option {
	var options []Option
	request := reflect.TypeFor[Request]()
	for i, declared := range config.OptionsOf(request) {
		field := request.Field(i)
		options = append(options, Option{
			Option: declared, Flag: flagName(declared.Name), Local: field.Tag.Get("local") == "true", field: field,
		})
	}
	return options
})

func flagName(name string) string { return strings.ReplaceAll(name, "_", "-") }

// FindOption returns the option with a name, spelled with hyphens or underscores.
func FindOption(name string) (Option, error) {
	var names []string
	for _, option := range Options() {
		if option.Flag == flagName(name) {
			return option, nil
		}
		names = append(names, option.Flag)
	}
	return Option{}, cli.Usage(config.Unknown("option", name, names))
}

func (o Option) in(r *Request) reflect.Value {
	return reflect.ValueOf(r).Elem().FieldByIndex(o.field.Index)
}

// Given reports whether an option was asked for, and is not just a default.
func (r *Request) Given(flag string) bool { return slices.Contains(r.given, flag) }

// Only returns a request that has some of r's options as its defaults, which a report ignores if it has no use for them.
func (r Request) Only(flags []string) Request {
	builtIn := NewRequest()
	for _, option := range Options() {
		if !slices.Contains(flags, option.Flag) {
			option.in(&r).Set(option.in(&builtIn))
		}
	}
	r.given = nil
	return r
}

// give notes that an option was asked for, and drops its default. Copies of r are not changed.
func (r *Request) give(option Option) {
	if !r.Given(option.Flag) {
		r.given = append(slices.Clip(r.given), option.Flag)
		option.in(r).SetZero()
	}
}

// Set gives an option a value as it is typed on the command line. A list grows with each call.
func (r *Request) Set(name, value string) error {
	option, err := FindOption(name)
	if err != nil {
		return err
	}
	r.give(option)
	if err := option.parse(option.in(r), value); err != nil {
		return cli.Usage(fmt.Errorf("--%s: %w", option.Flag, err))
	}
	return nil
}

// SetRemote is Set for a caller who may not name files or URLs.
func (r *Request) SetRemote(name, value string) error {
	if option, err := FindOption(name); err == nil && option.Local {
		return cli.Usage(fmt.Errorf("%s names files or URLs, so it can be set only in the config", option.Flag))
	}
	return r.Set(name, value)
}

// WrittenIn returns r, which was decoded from a YAML mapping, with the options that stand there as asked for.
func (r Request) WrittenIn(n config.Node) Request {
	for _, entry := range n.Entries() {
		if option, err := FindOption(entry.Key.YAML.Value); err == nil {
			r.given = append(slices.Clip(r.given), option.Flag)
		}
	}
	return r
}

// Over returns defaults with the options that were given to r.
func (r Request) Over(defaults Request) Request {
	for _, option := range Options() {
		if r.Given(option.Flag) {
			defaults.give(option)
			option.in(&defaults).Set(option.in(&r))
		}
	}
	return defaults
}

func (o Option) parse(into reflect.Value, text string) error {
	if o.Enum != nil && !slices.Contains(o.Enum, text) {
		return config.Unknown("value", text, o.Enum)
	}
	switch target := into.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return target.UnmarshalText([]byte(text))
	case *ClientTypes:
		name, prefix, found := strings.Cut(text, "=")
		if !found || name == "" || prefix == "" {
			return fmt.Errorf("expected NAME=PREFIX, as in iPhone=AppleCoreMedia, found %q", text)
		}
		*target = append(slices.Clip(*target), config.Pair[string, []string]{Key: name, Value: []string{prefix}})
	case *bool:
		value, err := strconv.ParseBool(text)
		if *target = value || text == ""; err != nil && text != "" {
			return fmt.Errorf("expected true or false, found %q", text)
		}
	case *int:
		value, err := strconv.Atoi(text)
		if *target = value; err != nil {
			return fmt.Errorf("expected a whole number, found %q", text)
		}
	default:
		o.setText(into, text)
	}
	return nil
}

func (o Option) setText(into reflect.Value, text string) {
	if into.Kind() == reflect.String {
		into.SetString(text)
		return
	}
	items := []string{text}
	if o.field.Tag.Get("split") == "true" {
		items = splitList(text)
	}
	for _, item := range items {
		clipped := into.Slice3(0, into.Len(), into.Len())
		into.Set(reflect.Append(clipped, reflect.ValueOf(item).Convert(into.Type().Elem())))
	}
}

func splitList(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// AddFlags declares a flag for each option. Those that the report has no use for are
// hidden, and refused when it runs; with a nil report all are shown.
func (r *Request) AddFlags(flags *pflag.FlagSet, report *Report) {
	flags.SortFlags = false
	for _, option := range Options() {
		flag := flags.VarPF(flagValue{r, option}, option.Flag, "", option.Doc)
		flag.Hidden = report != nil && !report.Takes(option.Flag)
		if option.Type.Kind() == reflect.Bool {
			flag.NoOptDefVal = "true"
		}
	}
}

// UnknownFlag returns the error for a flag that is not in the set, with the nearest one that is.
func UnknownFlag(name string, flags *pflag.FlagSet) error {
	var names []string
	flags.VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			names = append(names, "--"+flag.Name)
		}
	})
	return config.Unknown("flag", "--"+name, names)
}

type flagValue struct {
	request *Request
	option  Option
}

func (v flagValue) String() string { return v.option.Default }

func (v flagValue) Type() string {
	if arg := v.option.field.Tag.Get("arg"); arg != "" {
		return arg
	}
	return "bool"
}

func (v flagValue) Set(text string) error {
	if err := v.request.Set(v.option.Flag, text); err != nil {
		return errors.Unwrap(errors.Unwrap(err)) // pflag names the flag itself
	}
	return nil
}
