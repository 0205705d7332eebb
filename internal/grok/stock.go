package grok

import (
	"fmt"
	"maps"
	"reflect"
	"sync"

	vjeantet "github.com/vjeantet/grok"
)

// stock returns the built-in definitions: those of vjeantet/grok, under ours.
var stock = sync.OnceValues(func() (map[string]string, error) {
	library, err := vjeantet.NewWithConfig(&vjeantet.Config{NamedCapturesOnly: true})
	if err != nil {
		return nil, fmt.Errorf("load the stock patterns: %w", err)
	}
	// The library exports no way to list its patterns.
	all := map[string]string{}
	for name, text := range reflect.ValueOf(library).Elem().FieldByName("rawPattern").Seq2() {
		all[name.String()] = text.String()
	}
	maps.Copy(all, corrections)
	maps.Copy(all, additions)
	return all, nil
})

// corrections replace definitions that vjeantet/grok bent to fit RE2, which has
// no look-around, or that match other text than Logstash's do.
var corrections = map[string]string{
	"BASE10NUM":    `(?<![\d.+-])[+-]?(?:\d++(?:\.\d++|(?!\.\d))|\.\d++)`,
	"BASE16NUM":    `(?<!\h)[+-]?(?:0x)?\h+`,
	"QUOTEDSTRING": `(?<!\\)(?:"[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'|\x60[^\x60\\]*(?:\\.[^\x60\\]*)*\x60)`,
	"IPV4":         `(?<!\d)(?:(?:25[0-5]|2[0-4]\d|[01]?\d\d?)\.){3}(?:25[0-5]|2[0-4]\d|[01]?\d\d?)(?!\d)`,
	"IP":           `%{IPV4}|(?=\h{0,4}:)%{IPV6}`,
	"UNIXPATH":     `/(?:[\w%!$@:.,+~/-]|\\.)*`,
	"WINPATH":      `(?:[A-Za-z]++:|\\)(?:\\[^\\?*]*)+`,
	"URIPROTO":     `[A-Za-z][A-Za-z\d+.-]+`,
	"URIPATH":      `/[\w$.+!*'(){},~:;=@#%&/-]*`,
	"MONTH": `\b(?:[Jj]an(?:uary?)?|[Ff]eb(?:ruary?)?|[Mm][aä]?r(?:ch|z)?|[Aa]pr(?:il)?|[Mm]a[yi]?|[Jj]un[ei]?|[Jj]ul[yi]?|` +
		`[Aa]ug(?:ust)?|[Ss]ep(?:tember)?|[Oo][ck]?t(?:ober)?|[Nn]ov(?:ember)?|[Dd]e[cz](?:ember)?)\b`,
	"TIME":           `%{HOUR}:%{MINUTE}:%{SECOND}(?!\d)`,
	"TZ":             `[APMCE][SD]T|UTC`,
	"EMAILLOCALPART": `[A-Za-z\d][\w.+=:-]*`,
	"HTTPD24_ERRORLOG": `\[%{HTTPDERROR_DATE:timestamp}\] \[%{WORD:module}?:%{LOGLEVEL:loglevel}\] ` +
		`\[pid %{POSINT:pid}(?::tid %{NUMBER:tid})?\](?: \(%{POSINT:proxy_errorcode}\)%{DATA:proxy_errormessage}:)?` +
		`(?: \[client %{IPORHOST:client}:%{POSINT:clientport}\])?(?: %{DATA:errorcode}:)? %{GREEDYDATA:message}`,
}

// additions cover common logs that vjeantet/grok has no built-in pattern for, with Logstash's classic field names.
var additions = map[string]string{
	"HTTPD_COMMONLOG":   `%{COMMONAPACHELOG}`,
	"HTTPD_COMBINEDLOG": `%{COMBINEDAPACHELOG}`,
	"BASE16FLOAT":       `\b(?<![\h.])[+-]?(?:0x)?(?:\h+(?:\.\h*)?|\.\h+)\b`,
	"ISO8601_HOUR":      `[01]\d|2[0-3]`,
	"URN":               `urn:[A-Za-z\d][A-Za-z\d-]{0,31}:(?:[\w()+,.:=@;$!*'/?#-]|%\h\h)+`,

	"JAVACLASS":          `(?:[A-Za-z$_][\w$]*\.)*[A-Za-z$_][\w$]*`,
	"JAVAFILE":           `[\w$. -]+`,
	"JAVAMETHOD":         `<(?:cl)?init>|[A-Za-z$_][\w$]*`,
	"JAVALOGMESSAGE":     `.*`,
	"JAVASTACKTRACEPART": `\s*at %{JAVACLASS:class}\.%{JAVAMETHOD:method}\(%{JAVAFILE:file}(?::%{NUMBER:line})?\)`,

	"SYSLOGBASE2": `(?:%{SYSLOGTIMESTAMP:timestamp}|%{TIMESTAMP_ISO8601:timestamp8601}) ` +
		`(?:%{SYSLOGFACILITY} )?%{SYSLOGHOST:logsource}(?: %{SYSLOGPROG}:)?`,
	"SYSLOGLINE":           `%{SYSLOGBASE2} %{GREEDYDATA:message}`,
	"CRON_ACTION":          `[A-Z ]+`,
	"CRONLOG":              `%{SYSLOGBASE} \(%{USER:user}\) %{CRON_ACTION:action} \(%{DATA:message}\)`,
	"SYSLOG5424PRINTASCII": `[!-~]+`,
	"SYSLOG5424PRI":        `<%{NONNEGINT:syslog5424_pri}>`,
	"SYSLOG5424SD":         `\[.*?\]+`,
	"SYSLOG5424BASE": `%{SYSLOG5424PRI}%{NONNEGINT:syslog5424_ver} +(?:-|%{TIMESTAMP_ISO8601:syslog5424_ts}) +` +
		`(?:-|%{IPORHOST:syslog5424_host}) +(?:-|(?<syslog5424_app>[!-~]+)) +(?:-|(?<syslog5424_proc>[!-~]+)) +` +
		`(?:-|(?<syslog5424_msgid>[!-~]+)) +(?:-|%{SYSLOG5424SD:syslog5424_sd})?`,
	"SYSLOG5424LINE": `%{SYSLOG5424BASE} +%{GREEDYDATA:syslog5424_msg}`,

	"HAPROXYTIME": `%{HOUR:haproxy_hour}:%{MINUTE:haproxy_minute}:%{SECOND:haproxy_second}(?!\d)`,
	"HAPROXYDATE": `%{MONTHDAY:haproxy_monthday}/%{MONTH:haproxy_month}/%{YEAR:haproxy_year}:` +
		`%{HAPROXYTIME:haproxy_time}\.%{INT:haproxy_milliseconds}`,
	"HAPROXYHTTPBASE": haproxyClient + `%{INT:time_request}/%{INT:time_queue}/%{INT:time_backend_connect}/` +
		`%{INT:time_backend_response}/(?<time_duration>\S+) %{INT:http_status_code} (?<bytes_read>\S+) ` +
		`(?<captured_request_cookie>.*?) (?<captured_response_cookie>.*?) ` + haproxyState +
		` (?:\{(?<captured_request_headers>.*?)\} ?)?(?:\{(?<captured_response_headers>.*?)\} ?)?` +
		`"(?:<BADREQ>|%{WORD:http_verb} (?:%{URIPROTO:http_proto}://)?(?:%{USER:http_user}(?::[^@]*)?@)?` +
		`%{URIHOST:http_host}?%{URIPATHPARAM:http_request}?(?: HTTP/%{NUMBER:http_version})?)?"`,
	"HAPROXYHTTP": haproxySyslog + `%{HAPROXYHTTPBASE}`,
	"HAPROXYTCP": haproxySyslog + haproxyClient +
		`%{INT:time_queue}/%{INT:time_backend_connect}/(?<time_duration>\S+) (?<bytes_read>\S+) ` + haproxyState,

	"ELB_URIPATHPARAM": `%{URIPATH:path}%{URIPARAM:params}?`,
	"ELB_URI":          `%{URIPROTO:proto}://(?:%{USER}(?::[^@]*)?@)?%{URIHOST:urihost}?%{ELB_URIPATHPARAM}?`,
	"ELB_REQUEST_LINE": `%{WORD:verb} %{ELB_URI:request}(?: HTTP/%{NUMBER:httpversion})?|(?<rawrequest>.*?)`,
	"ELB_ACCESS_LOG": `%{TIMESTAMP_ISO8601:timestamp} (?<elb>\S+) %{IP:clientip}:%{INT:clientport:int} ` +
		`(?:-|%{IP:backendip}:%{INT:backendport:int}) %{NUMBER:request_processing_time:float} ` +
		`%{NUMBER:backend_processing_time:float} %{NUMBER:response_processing_time:float} %{INT:response:int} ` +
		`%{INT:backend_response:int} %{INT:received_bytes:int} %{INT:bytes:int} "%{ELB_REQUEST_LINE}"`,
}

// What HAProxy's HTTP and TCP lines share.
const (
	haproxySyslog = `(?:%{SYSLOGTIMESTAMP:syslog_timestamp}|%{TIMESTAMP_ISO8601:timestamp8601}) ` +
		`%{IPORHOST:syslog_server} %{SYSLOGPROG}: `
	haproxyClient = `%{IP:client_ip}:%{INT:client_port} \[%{HAPROXYDATE:accept_date}\] ` +
		`(?<frontend_name>\S+) (?<backend_name>\S+)/(?<server_name>\S+) `
	haproxyState = `(?<termination_state>\S+) %{INT:actconn}/%{INT:feconn}/%{INT:beconn}/%{INT:srvconn}/(?<retries>\S+) ` +
		`%{INT:srv_queue}/%{INT:backend_queue}`
)
