// Package fingerprint is the filter that hashes fields as Logstash's does.
package fingerprint

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"slices"

	"earshot/event"
	"earshot/filters"
	"earshot/internal/config"
	"earshot/internal/plugin"
)

func init() {
	filters.Registry.Register(filters.Plugin{
		Name:   "fingerprint",
		Doc:    "Hashes fields, giving the digests that Logstash's fingerprint filter documents. To count listeners, session_key is shorter and quicker.",
		Sample: `- fingerprint: {fields: [clientip, agent], concatenate_sources: true, method: SHA256}`,
		New:    func() filters.Options { return &Options{} },
	})
}

// Options are the fingerprint filter's options.
type Options struct {
	Fields             []string      `yaml:"fields" short:"true" default:"[message]" doc:"The fields to hash. Unless they are concatenated, the last that exists is used, and a list gives a list."`
	Target             event.Name    `yaml:"target" default:"fingerprint" doc:"The field for the digest."`
	Method             string        `yaml:"method" default:"SHA1" enum:"SHA1,SHA256,SHA384,SHA512,MD5" doc:"The hash."`
	Key                config.Secret `yaml:"key" doc:"With a key, the digest is an HMAC."`
	ConcatenateSources bool          `yaml:"concatenate_sources" doc:"Hash all the fields together, as |name|value|name|value| in the order of their names."`
	Base64encode       bool          `yaml:"base64encode" doc:"Write the digest in base64 rather than hex."`
}

// Build implements filters.Options.
func (o *Options) Build(plugin.Env) (filters.Filter, error) {
	f := &filter{Options: *o}
	if o.ConcatenateSources {
		f.Fields = slices.Sorted(slices.Values(o.Fields))
	}
	for _, field := range f.Fields {
		f.names = append(f.names, event.NameOf(field))
	}
	return f, nil
}

type filter struct {
	Options
	names []event.Name // beside Fields

	hash         hash.Hash
	text, digest []byte
}

// Fork implements filters.Forker.
func (f *filter) Fork() filters.Filter {
	method := map[string]func() hash.Hash{
		"SHA1": sha1.New, "SHA256": sha256.New, "SHA384": sha512.New384, "SHA512": sha512.New, "MD5": md5.New,
	}[f.Method]
	fork := &filter{Options: f.Options, names: f.names, hash: method()}
	if f.Key != "" {
		fork.hash = hmac.New(method, []byte(f.Key.Reveal()))
	}
	return fork
}

// Apply implements filters.Filter.
func (f *filter) Apply(e *event.Event) bool {
	if f.ConcatenateSources {
		f.text = append(f.text[:0], '|')
		for i, name := range f.names {
			f.text = append(e.Get(name).Append(append(append(f.text, f.Fields[i]...), '|')), '|')
		}
		e.Replace(f.Target, event.Text(f.sum(e)))
		return true
	}
	for _, name := range slices.Backward(f.names) {
		if v := e.Get(name); v.Kind() == event.KindList {
			e.Replace(f.Target, v)
			e.EditText(f.Target, func(item string) string {
				f.text = append(f.text[:0], item...)
				return f.sum(e)
			})
			return true
		} else if v.Present() {
			f.text = v.Append(f.text[:0])
			e.Replace(f.Target, event.Text(f.sum(e)))
			return true
		}
	}
	return false
}

func (f *filter) sum(e *event.Event) string {
	f.hash.Reset()
	f.hash.Write(f.text)
	if f.digest = f.hash.Sum(f.digest[:0]); f.Base64encode {
		return e.Keep(base64.StdEncoding.AppendEncode(e.Scratch(), f.digest))
	}
	return e.Keep(hex.AppendEncode(e.Scratch(), f.digest))
}
