package logstash

import (
	"net"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"earshot/inputs"
	"earshot/internal/logstash/syntax"
)

// inputConverters each fill the options, and return the name of Earshot's input.
var inputConverters = map[string]func(*use) string{
	"file": (*use).fileInput, "stdin": func(*use) string { return "stdin" }, "beats": (*use).beats, "kafka": (*use).kafka,
}

// jsonCodec marks the events of an input with that codec, when there are other inputs.
const jsonCodec = "_json_codec"

// inputs also returns the filters that stand for the inputs' codecs.
func (c *converter) inputs(body []syntax.Statement) (converted, decoders []*yaml.Node) {
	for _, statement := range body {
		convert := inputConverters[statement.Plugin.Name]
		if statement.Branches != nil {
			c.refuse(statement.Branches[0].Place, "an input cannot have a condition")
			continue
		} else if convert == nil {
			c.refuse(statement.Plugin.Place, "the input %s cannot be converted", statement.Plugin.Name)
			continue
		}
		u := c.begin(statement.Plugin)
		name, fields := convert(u), u.pairs("add_field", u.write, u.constant)
		if kind := u.string("type", ""); kind != "" {
			set(fields, u.write("type"), text(kind))
		}
		if isJSON := u.inputCodec(); isJSON && len(body) == 1 {
			decoders = []*yaml.Node{text("json")}
		} else if isJSON {
			set(fields, jsonCodec, boolean(true))
			decoders = []*yaml.Node{withCondition(jsonCodec, item("mutate", object("remove", texts(jsonCodec))), text("json"))}
		}
		set(u.options, "add_fields", fields)
		set(u.options, "add_tags", each(u.strings("tags"), u.constant))
		u.finish()
		converted = append(converted, item(name, u.options))
		try[inputs.Spec](c, u.Place, converted[len(converted)-1], nil)
	}
	return converted, decoders
}

func (u *use) constant(value string) string {
	if sprintfPlace.MatchString(value) {
		u.refuse(u.Place, "%s: %s cannot be filled in an input; move it to a mutate filter", u.Name, value)
	}
	return value
}

// codec returns the plugin's codec, which the caller finishes.
func (u *use) codec(fallback string) *use {
	plugin := syntax.Plugin{Place: u.placeOf("codec"), Name: fallback}
	for _, value := range u.take("codec") {
		plugin.Name, plugin.Settings = value.Text, value.Settings
	}
	codec := u.begin(plugin)
	codec.only("charset", "UTF-8")
	return codec
}

func (u *use) inputCodec() (isJSON bool) {
	codec := u.codec("plain")
	defer codec.finish()
	switch {
	case codec.Name == "plain", codec.Name == "line":
	case codec.Name == "json", codec.Name == "json_lines":
		u.fields.open = true
		return true
	case codec.Name == "multiline" && (u.Name == "file" || u.Name == "stdin"):
		codec.only("what", "previous")
		codec.ignore("auto_flush_interval")
		key, pattern := "continues", codec.required("pattern")
		if codec.flag("negate") {
			key = "start"
		}
		if sprintfPlace.MatchString(pattern) {
			codec.cannot("pattern", "write it as a regular expression, without grok's names")
		}
		set(u.options, "multiline", object(key, text(u.pattern(codec.Place, pattern))))
	default:
		u.cannot("codec", codec.Name+" cannot be converted")
	}
	return false
}

func (u *use) fileInput() string {
	set(u.options, "paths", each(u.strings("path"), u.path))
	u.pass(u.options, "exclude")
	set(u.options, "origin_field", text(u.write("path")))
	u.only("start_position", "beginning", "end")
	u.only("mode", "tail")
	u.ignore("sincedb_path", "sincedb_write_interval", "sincedb_clean_after", "stat_interval", "discover_interval",
		"close_older", "max_open_files", "file_chunk_size", "file_chunk_count", "file_sort_by", "file_sort_direction")
	u.note(u.Place, "file: Earshot reads each file from its first line, and does not know how far Logstash got")
	return "file"
}

func (u *use) beats() string {
	u.ignore("client_inactivity_timeout", "executor_threads")
	host := u.string("host", "0.0.0.0")
	set(u.options, "listen", text(net.JoinHostPort(host, u.required("port"))))
	if strings.HasPrefix(u.string("port", ""), "${") {
		u.options.Content[1].Value = host + ":" + u.string("port", "")
	}
	tls, verifies := mapping(), false
	if old, current := u.flag("ssl"), u.flag("ssl_enabled"); old || current {
		u.only("ssl_verify_mode", "none", "force_peer")
		u.only("ssl_client_authentication", "none", "required")
		set(tls, "cert", text(u.path(u.required("ssl_certificate"))))
		set(tls, "key", text(u.path(u.required("ssl_key"))))
		authority := u.string("ssl_certificate_authorities", "")
		if verifies = u.string("ssl_verify_mode", "") == "force_peer" || u.string("ssl_client_authentication", "") == "required"; verifies {
			set(tls, "client_ca", text(u.path(authority)))
		}
	}
	set(u.options, "tls", tls)
	if !verifies && !slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, host) {
		set(u.options, "allow_unauthenticated", boolean(true))
		u.note(u.Place, "beats: as in Logstash, anyone who can reach this port may send events; client certificates close that")
	}
	u.fields.open = true
	return "lumberjack"
}

func (u *use) kafka() string {
	u.ignore("consumer_threads", "max_poll_records", "poll_timeout_ms", "fetch_max_bytes", "fetch_min_bytes", "enable_auto_commit", "auto_commit_interval_ms")
	set(u.options, "brokers", each(strings.Split(u.string("bootstrap_servers", "localhost:9092"), ","), strings.TrimSpace))
	topics := u.strings("topics")
	if len(topics) == 0 {
		topics = []string{"logstash"}
	}
	set(u.options, "topics", texts(topics...))
	set(u.options, "group", text(u.string("group_id", "logstash")))
	set(u.options, "start", text(u.string("auto_offset_reset", "latest")))
	set(u.options, "format", text("line"))
	u.pass(u.options, "client_id")
	u.only("security_protocol", "PLAINTEXT")
	u.only("decorate_events", "false", "none")
	return "kafka"
}
