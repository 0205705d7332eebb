package http

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/elastic/go-elasticsearch/v8"

	_ "earshot/filters/all"
	"earshot/inputs/inputtest"
	"earshot/internal/testenv"
	"earshot/internal/wire/wiretest"
)

const rsyslogConfig = `global(workDirectory="%[1]s")
module(load="imfile")
module(load="omelasticsearch")
template(name="doc" type="list" option.jsonf="on") { property(outname="message" name="rawmsg" format="jsonf") }
input(type="imfile" file="%[1]s/access.log" tag="nginx")
if $inputname == "imfile" then action(type="omelasticsearch" server="%[2]s" serverport="%[3]s" template="doc" searchIndex="media" searchType="request"
  bulkmode="on" uid="rsyslog" pwd="secret" errorFile="%[1]s/errors" action.resumeRetryCount="-1")
`

func TestRsyslog(t *testing.T) {
	program, dir, s := testenv.Program(t, "rsyslogd"), t.TempDir(), start(t, "token: secret")
	host, port, _ := net.SplitHostPort(s.address)
	lines := wiretest.Lines(3000)
	for name, text := range map[string]string{"access.log": strings.Join(lines, "\n") + "\n", "rsyslog.conf": fmt.Sprintf(rsyslogConfig, dir, host, port)} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.CommandContext(t.Context(), program, "-n", "-iNONE", "-f", filepath.Join(dir, "rsyslog.conf"))
	cmd.Stderr = t.Output()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	events := s.sink.Await(t, len(lines))
	if !slices.Equal(slices.Sorted(slices.Values(inputtest.Messages(events))), slices.Sorted(slices.Values(lines))) {
		t.Errorf("the %d lines that came are not the %d of the log", len(events), len(lines))
	}
	if index, kind := field(events, "bulk_index")[0], field(events, "bulk_type")[0]; index != "media" || kind != "request" {
		t.Errorf("index %q, type %q", index, kind)
	}
	if refused, _ := os.ReadFile(filepath.Join(dir, "errors")); len(refused) > 0 {
		t.Errorf("rsyslog took a reply for an error: %.300s", refused)
	}
}

func TestElasticsClient(t *testing.T) {
	s := start(t, "token: secret")
	client, err := elasticsearch.NewClient(elasticsearch.Config{Addresses: []string{"http://" + s.address}, APIKey: "secret", CompressRequestBody: true})
	if err != nil {
		t.Fatal(err)
	}
	info, err := client.Info()
	if err != nil || info.IsError() {
		t.Fatal(info, err)
	}
	defer info.Body.Close()
	bulk, err := client.Bulk(strings.NewReader("{\"create\":{}}\n{\"message\":\"m\"}\n"), client.Bulk.WithIndex("logs"))
	if err != nil || bulk.IsError() || len(s.sink.Events()) != 1 {
		t.Fatal(bulk, err)
	}
	defer bulk.Body.Close()
}

// StreamMachine puts its templates, and then says what each document is only in its action's _type.
func TestStreamMachine(t *testing.T) {
	s := start(t, "")
	if status, answer := s.call("PUT /_template/sm-listens-template", `{"template":"sm-listens-*"}`); status != http.StatusOK {
		t.Fatal(answer)
	}
	const action = `{"index":{"_index":"sm-listens-2026-10-05","_type":%q}}` + "\n"
	const document = `{"session_id":"s1","time":"2026-10-05T10:00:30.000Z","stream":"live","client":{"ip":"192.0.2.7","ua":"VLC/3.0","output":"raw"}%s}` + "\n"
	s.call("POST /_bulk", fmt.Sprintf(action+document+action+document, "start", "", "listen", `,"duration":30,"kbytes":240`))
	s.call("POST /sm-sessions-2026-10-05/session", fmt.Sprintf(document, `,"duration":30`))
	events := wiretest.Filter(t, "- preset: streammachine", s.sink.Events())
	got := fmt.Sprintf("%q", slices.Concat(field(events, "type"), field(events, "tags"),
		field(events[1:2], "@timestamp"), field(events[1:2], "clientip"), field(events[1:2], "listen_source")))
	if want := `["start" "listen" "session" "" "" "" "2026-10-05T10:00:30Z" "192.0.2.7" "streammachine"]`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
