package igdb

import (
	"fmt"
	"strings"
	"testing"

	"earshot/filters/filtertest"
	_ "earshot/filters/json"
	"earshot/internal/helix/helixtest"
)

func TestDetailsAreBatchedWithinTheRateLimit(t *testing.T) {
	server := helixtest.Start(t, 0)
	lines := []string{`{"igdb_id":"7002"}`, `{"igdb_id":"1); drop"}`}
	for i := range 1100 {
		lines = append(lines, fmt.Sprintf(`{"igdb_id":%d}`, 1+i%550))
	}
	got := filtertest.JSON(t, "[json, igdb: {"+server.YAML()+"}]", lines...)
	want := `{"igdb_id":550,"genres":["Puzzle"],"developers":["Studio 550"],"rating":81.5,"released_at":"2015-05-19T00:00:00Z"}`
	if got[0] != lines[0] || got[1] != lines[1] || got[len(got)-1] != want {
		t.Errorf("got %s, %s and %s", got[0], got[1], got[len(got)-1])
	}
	if server.Calls("/v4/games") != 6 || server.Overruns() > 0 {
		t.Errorf("%d calls, %d over the limit", server.Calls("/v4/games"), server.Overruns())
	}
	refused := "[json, igdb: {" + strings.Replace(server.YAML(), helixtest.Secret, "wrong", 1) + "}]"
	if e := filtertest.Run(t, refused, lines[2])[0]; e.Failure() != FailureTag {
		t.Errorf("with no answer, the event's failure is %q", e.Failure())
	}
}
