package grok

import (
	"strconv"
	"strings"
	"testing"
)

const combinedFormat = `$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent"`

func parseFormat(t *testing.T, format, line string) string {
	t.Helper()
	return parse(t, "{log_format: "+strconv.Quote(strings.ReplaceAll(format, "${", "$${"))+"}", line)
}

func TestLogFormatAsPeoplePasteIt(t *testing.T) {
	const want = `{"clientip":"192.0.2.1","remote_user":"jo","timestamp":"05/Oct/2026:10:00:00 -0700","verb":"GET",` +
		`"request":"/a.mp3?via=api","httpversion":"1.1","response":200,"bytes":1000,"agent":"Overcast/3.0 (iOS)"}`
	head, tail, _ := strings.Cut(combinedFormat, "$status")
	quoted := "'" + head + "' # who\r\n     '$status" + tail + "'"
	for _, format := range []string{
		combinedFormat,
		head + "\n  ${status}" + tail + "\n",
		quoted,
		quoted + ";",
		"main " + quoted + ";",
		"  # ours\n  log_format  main  " + quoted + "; # it's done\n",
		"log_format main escape=default " + strconv.Quote(combinedFormat) + ";",
		strconv.Quote(combinedFormat) + ";",
	} {
		if got := parseFormat(t, format, combined); got != want {
			t.Errorf("%s:\n got %s\nwant %s", format, got, want)
		}
	}
}

func TestLogFormatVariables(t *testing.T) {
	for _, c := range []struct{ format, line, want string }{
		{`"$request" "$http_range"`, `"\x16\x03" "-"`, `{"rawrequest":"\\x16\\x03"}`},
		{`"$request" $status`, `"GET /a b HTTP/1.1" 400`, `{"rawrequest":"GET /a b HTTP/1.1","response":400}`},
		{`$request|$status`, `GET /a|b HTTP/2.0|200`, `{"verb":"GET","request":"/a|b","httpversion":"2.0","response":200}`},
		{`$msec\t$time_iso8601\t$msec`, "1.250\t2026-10-05T10:00:00+02:00\t1.250",
			`{"timestamp":"1.250","time_iso8601":"2026-10-05T10:00:00+02:00","msec":"1.250"}`},
		{`$request_method $scheme://$host$request_uri`, `GET https://a.example/b?c`,
			`{"verb":"GET","scheme":"https","host":"a.example","request":"/b?c"}`},
		{`$uri$is_args$args $status`, `/a/b?c=/d 200`, `{"uri":"/a/b","is_args":"?","args":"c=/d","response":200}`},
		{`$upstream_addr $upstream_status $upstream_response_time $request_time`, `a:80, b:80 : c:80 502, 404 : 200 0.001, - : 0.250 0.300`,
			`{"upstream_addr":"a:80, b:80 : c:80","upstream_status":"502, 404 : 200","upstream_time":0.25,"request_time":0.3}`},
		{`$http_x_forwarded_for $host $upstream_response_time`, `192.0.2.1, 10.0.0.1 a.example -`,
			`{"forwarded_for":"192.0.2.1, 10.0.0.1","host":"a.example"}`},
		{`log_format j escape=json '{"ua":"$http_user_agent","ref":"$http_referer","n":$body_bytes_sent}';`,
			`{"ua":"a\",\"ref\":\"b","ref":"","n":5}`, `{"agent":"a\\\",\\\"ref\\\":\\\"b","bytes":5}`},
		{`%{INT} ($status)`, `%{INT} (200)`, `{"response":200}`},
		{`$remote_addr $status`, `192.0.2.1 200 more`, `{"tags":["_grokparsefailure"]}`},
	} {
		if got := parseFormat(t, c.format, c.line); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.format, got, c.want)
		}
	}
}

func TestLogFormatComesBeforePatterns(t *testing.T) {
	const options = `{patterns: '%{NOTSPACE:other}', log_format: '$status'}`
	if first, second := parse(t, options, "200"), parse(t, options, "-"); first != `{"response":200}` || second != `{"other":"-"}` {
		t.Errorf("got %s and %s", first, second)
	}
}

func TestBadLogFormats(t *testing.T) {
	for format, want := range map[string]string{
		`log_format main '$status' '$host`:                 "never closed",
		`log_format a '$status'; log_format b '$request';`: "several log_format directives",
		`combined`: "no $variable",
	} {
		if _, err := compileLogFormat(format); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v, want %q", format, err, want)
		}
	}
}

func FuzzLogFormat(f *testing.F) {
	f.Add("log_format main escape=json '"+combinedFormat+"' \"${host}x\";", combined)
	f.Fuzz(func(t *testing.T, format, line string) {
		if p, err := compileLogFormat(format); err == nil {
			p.NewMatcher().Match(line)
		} else if strings.Contains(err.Error(), "regular expression") {
			t.Errorf("%q became a bad pattern: %v", format, err)
		}
	})
}
