package lookup

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"earshot/event"
	"earshot/filters/filtertest"
	_ "earshot/filters/json"
	"earshot/internal/config"
	"earshot/internal/plugin"
	"earshot/internal/testenv"
)

func envWith(t *testing.T, table string) plugin.Env {
	t.Helper()
	env := plugin.TestEnv()
	if err := config.DecodeText("games: "+table, &env.Tables); err != nil {
		t.Fatal(err)
	}
	return env
}

// start returns a function that filters a JSON line.
func start(t *testing.T, env plugin.Env, options string) func(line string) string {
	t.Helper()
	chain, err := filtertest.Build("[json, lookup: {table: games, field: id, "+options+"}]", env)
	if err != nil {
		t.Fatal(err)
	}
	worker := chain.NewWorker()
	return func(line string) string {
		batch := event.NewBatch()
		e := batch.AddLine(event.ID{}, line)
		worker.Run(batch, 0)
		e.Delete(event.Timestamp)
		return string(new(event.Encoder).Append(nil, e))
	}
}

func save(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestRowsBecomeFields(t *testing.T) {
	path := filepath.Join(t.TempDir(), "games.csv")
	save(t, path, "ID,Game Name,genre\n1,Chess,board\nx,Go,\n")
	env := envWith(t, path)
	for _, c := range []struct{ options, line, want string }{
		{"add_tags: hit", `{"id":1}`, `{"id":1,"game_name":"Chess","genre":"board","tags":["hit"]}`},
		{"", `{"id":"X"}`, `{"id":"X","game_name":"Go"}`},
		{"add_tags: hit", `{"id":2}`, `{"id":2}`},
		{"columns: {kind: genre}, default: other", `{"id":2}`, `{"id":2,"kind":"other"}`},
		{"columns: {id: Game Name}", `{"id":["x","2","1"]}`, `{"id":["Go","Chess"]}`},
	} {
		if got := start(t, env, c.options)(c.line); got != c.want {
			t.Errorf("%s: got %s, want %s", c.options, got, c.want)
		}
	}
	for yaml, want := range map[string]string{"table: game": `did you mean "games"?`, "table: games, columns: {a: genres}": `did you mean "genre"?`} {
		if _, err := filtertest.Build("- lookup: {field: id, "+yaml+"}", env); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", yaml, err)
		}
	}
}

func TestEditsReachARunningFilter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "games.csv")
		save(t, path, "id,name\n1,Chess\n")
		filter := start(t, envWith(t, path), "columns: {name: name}")
		for _, text := range []string{"id,extra,name\n1,x,Go\n", "id,title\n1,lost its column\n"} {
			save(t, path, text)
			time.Sleep(time.Second)
			if got := filter(`{"id":1}`); got != `{"id":1,"name":"Go"}` {
				t.Errorf("after %q: %s", text, got)
			}
		}
	})
}

func TestADatabaseThatIsDownFailsASingleRun(t *testing.T) {
	env := envWith(t, "{postgres: 'postgres://"+testenv.FreeAddress(t)+"/db', query: SELECT 1}")
	env.Once = true
	if got := start(t, env, "")(`{"id":1}`); !strings.Contains(got, FailureTag) || env.Counters.Counts().Damaged == 0 {
		t.Errorf("got %s and %+v", got, env.Counters.Counts())
	}
}
