package logstash

import (
	"net/url"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"earshot/internal/logstash/syntax"
	"earshot/outputs"
)

// outputConverters each fill the options, and return the name of Earshot's output.
var outputConverters = map[string]func(*use) string{
	"elasticsearch": (*use).elasticsearch, "file": (*use).fileOutput, "stdout": (*use).stdout,
}

// outputs gives each output all the conditions around it. Outputs change no event, so testing one twice is safe.
func (c *converter) outputs(body []syntax.Statement, around []string) (converted []*yaml.Node) {
	for _, statement := range body {
		earlier := slices.Clone(around)
		for _, branch := range statement.Branches {
			if branch.Condition == nil {
				converted = append(converted, c.outputs(branch.Body, earlier)...)
				continue
			}
			condition := c.condition(branch)
			converted = append(converted, c.outputs(branch.Body, append(slices.Clip(earlier), condition))...)
			earlier = append(earlier, "not ("+condition+")")
		}
		if statement.Branches == nil {
			converted = append(converted, c.output(statement.Plugin, around)...)
		}
	}
	return converted
}

func (c *converter) output(plugin syntax.Plugin, conditions []string) []*yaml.Node {
	convert := outputConverters[plugin.Name]
	if convert == nil {
		c.refuse(plugin.Place, "the output %s cannot be converted", plugin.Name)
		return nil
	}
	u := c.begin(plugin)
	u.ignore("workers")
	if len(conditions) == 1 {
		set(u.options, "if", text(conditions[0]))
	} else if len(conditions) > 1 {
		set(u.options, "if", text("("+strings.Join(conditions, ") and (")+")"))
	}
	converted := item(convert(u), u.options)
	u.finish()
	try[outputs.Spec](c, u.Place, converted, nil)
	return []*yaml.Node{converted}
}

func (u *use) jsonLines(fallback string) {
	codec := u.codec(fallback)
	switch codec.Name {
	case "rubydebug":
		u.note(codec.Place, "%s: events are printed as JSON, one a line", u.Name)
		codec.finish()
	case "json", "json_lines":
		codec.finish()
	default:
		u.cannot("codec", "Earshot writes only JSON lines")
	}
}

func (u *use) stdout() string {
	u.jsonLines("rubydebug")
	set(u.options, "path", text("-"))
	return "file"
}

func (u *use) fileOutput() string {
	u.jsonLines("json_lines")
	u.ignore("flush_interval", "stale_cleanup_interval")
	u.only("gzip", "false")
	u.only("write_behavior", "append")
	set(u.options, "path", text(u.path(u.template(u.required("path")))))
	return "file"
}

func (u *use) elasticsearch() string {
	u.ignore("pool_max", "pool_max_per_route", "retry_initial_interval", "retry_max_interval", "timeout", "sniffing",
		"http_compression", "compression_level", "resurrect_delay", "flush_size", "idle_flush_time", "manage_template")
	u.only("action", "index", "create")
	u.only("data_stream", "false")
	u.only("ilm_enabled", "false")
	old, current := u.flag("ssl"), u.flag("ssl_enabled")
	hosts := u.strings("hosts")
	if len(hosts) == 0 {
		hosts = []string{"127.0.0.1"}
	}
	set(u.options, "urls", each(hosts, func(host string) string { return nodeURL(host, old || current) }))
	u.pass(u.options, "user:username", "password")
	if len(u.take("api_key")) > 0 {
		u.cannot("api_key", "Logstash takes id:key; give Earshot's api_key the base64 of that, by hand")
	}
	if len(u.take("document_id")) > 0 {
		u.cannot("document_id", "Earshot gives each line an id of its own, so a resend is never stored twice; remove it, and use the dedupe filter for equal events")
	}
	set(u.options, "tls", u.clientTLS())
	set(u.options, "index", text(u.template(u.string("index", "logstash-%{+yyyy.MM.dd}"))))
	set(u.options, "install_template", boolean(false))
	u.note(u.Place, "elasticsearch: this writes to Logstash's indices under the cluster's own templates; for Earshot's reports, remove index and install_template")
	return "elasticsearch"
}

func (u *use) clientTLS() *yaml.Node {
	tls := mapping()
	if authority := u.string("cacert", u.string("ssl_certificate_authorities", "")); authority != "" {
		set(tls, "ca", text(u.path(authority)))
	}
	if u.string("ssl_verification_mode", "") == "none" || u.string("ssl_certificate_verification", "") == "false" {
		set(tls, "insecure_skip_verify", boolean(true))
	}
	return tls
}

// nodeURL adds the scheme and the port that Logstash assumes.
func nodeURL(host string, secure bool) string {
	if strings.HasPrefix(host, "${") {
		return host
	}
	if host = strings.TrimPrefix(host, "//"); !strings.Contains(host, "://") {
		host = map[bool]string{false: "http://", true: "https://"}[secure] + host
	}
	address, err := url.Parse(host)
	if err != nil || address.Port() != "" {
		return host
	}
	address.Host += ":9200"
	return address.String()
}
