package config

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // zones work on a machine that has no zone files

	"github.com/dustin/go-humanize"
)

// Path is a file path, made absolute from the config's folder. "-" stays as it is.
type Path string

// UnmarshalConfig implements Unmarshaler.
func (p *Path) UnmarshalConfig(n Node) error {
	var path string
	err := Decode(n, &path)
	if path != "" && path != "-" && !filepath.IsAbs(path) {
		path = filepath.Join(n.Source.Dir, path)
	}
	*p = Path(path)
	return err
}

// Secret is text that never prints. Reveal is the only way to its value.
type Secret string

const hidden = "[secret]"

// Reveal returns the secret.
func (s Secret) Reveal() string { return string(s) }

func (Secret) String() string { return hidden }

// GoString hides the secret from %#v.
func (Secret) GoString() string { return hidden }

// LogValue hides the secret from logs.
func (Secret) LogValue() slog.Value { return slog.StringValue(hidden) }

// MarshalText hides the secret from JSON.
func (Secret) MarshalText() ([]byte, error) { return []byte(hidden), nil }

// Duration is a length of time such as 500ms, 90s, 1h30m or 7d.
type Duration struct{ time.Duration }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	spelled := strings.ToLower(strings.ReplaceAll(string(text), " ", ""))
	if days, ok := strings.CutSuffix(spelled, "d"); ok {
		if count, err := strconv.ParseFloat(days, 64); err == nil {
			spelled = strconv.FormatFloat(count*24, 'f', -1, 64) + "h"
		}
	}
	if d.Duration, err = time.ParseDuration(spelled); err != nil || d.Duration < 0 {
		return fmt.Errorf("expected a duration such as 30s, 10m, 2h or 7d, found %q", text)
	}
	return nil
}

// Size is a number of bytes such as 4096, 64KiB or 1GB.
type Size int64

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Size) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	if err != nil || size > math.MaxInt64 {
		return fmt.Errorf("expected a size such as 512KiB or 1GB, found %q", text)
	}
	*s = Size(size)
	return nil
}

// Zone is a time zone. The zero Zone is UTC.
type Zone struct{ location *time.Location }

// Location returns the zone for package time.
func (z Zone) Location() *time.Location {
	if z.location == nil {
		return time.UTC
	}
	return z.location
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (z *Zone) UnmarshalText(text []byte) (err error) {
	if z.location, err = time.LoadLocation(string(text)); err != nil {
		return fmt.Errorf("unknown time zone %q; expected a name such as America/Los_Angeles or UTC", text)
	}
	return nil
}

// Pair is one entry of Pairs.
type Pair[K, V any] struct {
	Key   K
	Value V
}

// Pairs is a mapping in the order in which it was written.
type Pairs[K, V any] []Pair[K, V]

// UnmarshalConfig implements Unmarshaler.
func (p *Pairs[K, V]) UnmarshalConfig(n Node) error {
	var d decoder
	*p = nil
	d.pairs(n, reflect.TypeFor[K](), p.ValueType(), "", func(key, value reflect.Value) {
		var pair Pair[K, V]
		reflect.ValueOf(&pair.Key).Elem().Set(key)
		reflect.ValueOf(&pair.Value).Elem().Set(value)
		*p = append(*p, pair)
	})
	return errors.Join(d.problems...)
}

// ValueType tells the reference and the schema what the mapping holds.
func (Pairs[K, V]) ValueType() reflect.Type { return reflect.TypeFor[V]() }
