package onstore_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"earshot/internal/store"
	"earshot/internal/store/storetest"
	"earshot/reports/query"
	"earshot/reports/query/onstore"
)

var must = storetest.Must

func open(t *testing.T, dir string) *query.Session {
	t.Helper()
	session, err := onstore.New(dir).Open(t.Context())
	must(t, err)
	t.Cleanup(func() { must(t, session.Close()) })
	return session
}

func play(show string) string {
	return fmt.Sprintf(`{"@timestamp":"2026-10-05T10:00:00Z","show":%q}`, show)
}

var byShow = query.Query{Dataset: "plays", Keys: []query.Key{query.Terms("show", "show")}, Measures: []query.Measure{query.Count("n")}}

func groupsAndEvents(t *testing.T, session *query.Session) (groups, events int) {
	t.Helper()
	relation, err := session.Relation(t.Context(), byShow)
	must(t, err)
	must(t, session.DB.QueryRowContext(t.Context(), "SELECT count(*), sum(n)::BIGINT FROM "+relation).Scan(&groups, &events))
	return groups, events
}

func TestASessionSeesOneMoment(t *testing.T) {
	dir := t.TempDir()
	d, events := storetest.Dataset(t, dir, "plays"), storetest.Events(t, play("news"), play("arts"), play("news"))
	storetest.Write(t, d, events[:1])
	session := open(t, dir)
	groupsAndEvents(t, session)
	storetest.Write(t, d, events[1:])
	must(t, d.Compact(t.Context(), store.Compaction{Goal: store.Thorough}))
	if groups, events := groupsAndEvents(t, session); groups != 1 || events != 1 {
		t.Errorf("the earlier session has %d events in %d groups, want 1 in 1", events, groups)
	}
	if groups, events := groupsAndEvents(t, open(t, dir)); groups != 2 || events != 3 {
		t.Errorf("a new session has %d events in %d groups, want 3 in 2", events, groups)
	}
}

func TestNoGroupIsLostWhereThereAreMany(t *testing.T) {
	const shows = 40_000
	var documents []string
	for i := range shows + 7 {
		documents = append(documents, play(fmt.Sprint(i%shows)))
	}
	dir, events := t.TempDir(), storetest.Events(t, documents...)
	storetest.Write(t, storetest.Dataset(t, dir, "plays"), events[:shows/2], events[shows/2:])
	if groups, events := groupsAndEvents(t, open(t, dir)); groups != shows || events != len(documents) {
		t.Errorf("got %d events in %d groups, want %d in %d", events, groups, len(documents), shows)
	}
}

func TestADamagedPageIsNamedEachTime(t *testing.T) {
	dir := t.TempDir()
	d := storetest.Dataset(t, dir, "plays")
	storetest.Write(t, d, storetest.Events(t, play("precious")))
	path := d.Path(storetest.Files(t, d)[0])
	content, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, []byte(strings.Replace(string(content), "precious", "specious", 1)), 0o600))
	session, q := open(t, dir), byShow
	q.Where = query.Equal("show", "precious")
	for range 2 {
		_, err = session.Relation(t.Context(), q)
		if damage, ok := errors.AsType[*store.DamageError](err); !ok || damage.Path != path {
			t.Errorf("got %v, want %s named", err, path)
		}
	}
}

// A step may ask for a column at every row.
func TestABlockMakesEachColumnOnce(t *testing.T) {
	dir := t.TempDir()
	storetest.Write(t, storetest.Dataset(t, dir, "plays"), storetest.Events(t, play("news")))
	q := query.Query{Dataset: "plays", Optional: []string{"never"}, Columns: []query.Column{query.Select("show", query.Text), query.Select("never", query.Text)}}
	pieces, can, err := open(t, dir).Source.(query.Scanner).Pieces(t.Context(), q, query.Filter{})
	if must(t, err); !can || len(pieces) != 1 {
		t.Fatalf("got %d pieces, and %t", len(pieces), can)
	}
	var texts []string
	must(t, pieces[0].Read(t.Context(), func(block *query.Block) {
		for place := range q.Columns {
			first := block.Column(place)
			if texts = append(texts, first.Text(0)); block.Column(place) != first {
				t.Errorf("column %d was made again", place)
			}
		}
	}))
	if got := strings.Join(texts, ","); got != "news," {
		t.Errorf("got %q", got)
	}
}
