package importer

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"os"
	"strings"
	"testing"

	"earshot/internal/agent"
	"earshot/internal/store/storetest"
)

func TestInitWritesAConfigThatWorks(t *testing.T) {
	for name, c := range map[string]struct{ text, dataset, field string }{
		"media [1] ${x} 'é'.log": {requests(0, 1), "requests", `"qcontext":"news"`},
		"access.log":             {icecastLine, "listens", `"listen_source":"icecast"`},
		"listens.json":           {listenLine, "listens", `"listen_source":"streammachine"`},
		"RC_2015-01.json":        {"[" + commentLine + "]", "rc", `"@timestamp":"2015-01-01T00:00:00`},
		"2026.txt":               {"just words\n", "logs", `"message":"just words"`},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			flags, log := &InitFlags{Out: u.path("earshot.yaml")}, u.save(name, c.text)
			storetest.Must(t, Init(context.Background(), flags, log, io.Discard, io.Discard))
			if err := Init(context.Background(), flags, log, io.Discard, io.Discard); err == nil {
				t.Error("the config was overwritten")
			}
			storetest.Must(t, agent.RunOnce(context.Background(), &agent.ConfigFlags{Path: flags.Out}, io.Discard))
			events := storetest.Read(t, storetest.Dataset(t, u.path("earshot-data/store"), c.dataset))
			if len(events) != 1 || !strings.Contains(encoded(events[0]), c.field) {
				t.Errorf("got %d events, want one with %s", len(events), c.field)
			}
		})
	}
}

func TestInitNeedsLinesOrAFormat(t *testing.T) {
	u := newUser(t)
	var config bytes.Buffer
	if err := Init(context.Background(), &InitFlags{}, u.save("a.log", ""), &config, io.Discard); err == nil || !strings.Contains(err.Error(), "--format") {
		t.Errorf("got %v", err)
	}
	storetest.Must(t, Init(context.Background(), &InitFlags{FormatFlags: FormatFlags{Format: "hls", Segment: "4s"}}, u.path("a.log"), &config, io.Discard))
	if !strings.Contains(config.String(), `segment: "4s"`) {
		t.Errorf("got %s", config.String())
	}
}

func TestTapFollowsAndTouchesNothing(t *testing.T) {
	u := newUser(t)
	flags := &TapFlags{ConfigFlags: agent.ConfigFlags{Path: u.save("earshot.yaml", twoPipelines)}, Lines: 2}
	log := u.save("media.log", requests(0, 3))
	ctx, interrupt := context.WithCancel(context.Background())
	defer interrupt()
	reader, writer := io.Pipe()
	var stderr bytes.Buffer
	go func() { writer.CloseWithError(Tap(ctx, flags, log, nil, writer, &stderr)) }()
	shown := bufio.NewScanner(reader)
	expect := func(path string) {
		t.Helper()
		if !shown.Scan() || !strings.Contains(shown.Text(), path) || !strings.Contains(shown.Text(), `"nginx_host":"web1"`) {
			t.Fatalf("got %q and %v, want %s", shown.Text(), shown.Err(), path)
		}
	}
	expect("/2.mp3")
	file, err := os.OpenFile(log, os.O_WRONLY|os.O_APPEND, 0)
	storetest.Must(t, err)
	defer file.Close()
	_, err = file.WriteString(requests(3, 4))
	storetest.Must(t, err)
	expect("/3.mp3")
	interrupt()
	if shown.Scan() || shown.Err() != nil || !strings.Contains(stderr.String(), "1 dropped") {
		t.Errorf("got %q, %v and %s", shown.Text(), shown.Err(), stderr.String())
	}
	if entries, _ := os.ReadDir(u.dir); len(entries) != 2 {
		t.Errorf("the folder has %v", entries)
	}
}
