package docs

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"earshot/internal/testenv"
)

// onlyParsed are the commands that cannot run here. A test in cmd/earshot parses their flags and arguments.
var onlyParsed = map[string]string{
	`^(run|check .*--connect|check --connect) .*twitch`: "polls Twitch",
}

// shownFailing are the commands that the manual shows for their error.
const shownFailing = `^grok %\{WORD:show\} encoded`

const fixtureConfig = `
pipelines:
  - name: podcasts
    inputs: [file: /var/log/nginx/media.log*]
    filters: [preset: nginx]
    outputs: [store: {dir: STORE}]
`

const fixtureTests = "tests: [{input: x, expect: {tags: [_grokparsefailure]}}]\n"

// furnish gives a sandbox the files that the manual's commands name.
func (s *sandbox) furnish(demo string) {
	config := strings.Replace(s.localPaths(fixtureConfig), "STORE", filepath.Join(s.dir, "earshot-data/store"), 1) + fixtureTests
	s.write("earshot.yaml", config)
	s.write("etc/earshot/earshot.yaml", config)
	s.write("tests.yaml", fixtureTests)
	s.write("logstash.conf", `input { stdin {} } filter { kv {} } output { stdout {} }`)
	s.write("access.log", `192.0.2.1 - - [05/Oct/2026:10:00:00 +0000] "GET /live HTTP/1.1" 200 9600000 "-" "VLC/3.0" 600`+"\n")
	s.write("RC_2015-01.bz2", `{"created_utc":1420070400,"body":"hello"}`+"\n")
	for to, from := range map[string]string{"earshot-data/store": "data/store", "examples/earshot-data/store": "data/store", "earshot-demo": "."} {
		if err := os.CopyFS(filepath.Join(s.dir, to), os.DirFS(filepath.Join(demo, from))); err != nil {
			s.t.Fatal(err)
		}
	}
	if err := os.CopyFS(filepath.Join(s.dir, "examples"), os.DirFS(filepath.Join(Root, "examples"))); err != nil {
		s.t.Fatal(err)
	}
	streams, _ := filepath.Glob(filepath.Join(demo, "logs/twitch-streams*")) // the pattern is valid
	s.write("archive/streams.jsonl.gz", readFile(s.t, streams[0]))
	s.run("earshot import media.log")
}

func TestEveryCommandRuns(t *testing.T) {
	t.Parallel()
	demo := newSandbox(t)
	demo.run("earshot demo")
	for _, page := range Pages(t) {
		blocks := slices.DeleteFunc(page.Blocks, func(b Block) bool { return !strings.Contains(b.Script(), "earshot ") })
		if len(blocks) == 0 || page.Name == tutorial {
			continue
		}
		t.Run(page.Name, func(t *testing.T) {
			t.Parallel()
			if slices.ContainsFunc(blocks, func(b Block) bool { return strings.Contains(b.Script(), "--es ") }) {
				testenv.OpenSearch(t) // a skip must come from this goroutine, and not the shell's
			}
			s := newSandbox(t)
			s.furnish(filepath.Join(demo.dir, "earshot-demo"))
			for _, block := range blocks {
				s.run(block.Script())
			}
		})
	}
}
