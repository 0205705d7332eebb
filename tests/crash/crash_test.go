package crash

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"earshot/internal/testenv"
)

const (
	shipperConfig = `pipelines:
  - name: ship
    inputs: [{file: {paths: [%s]}}]
    outputs: [{lumberjack: {hosts: ['%s']}}]
`
	receiverConfig = `pipelines:
  - name: receive
    inputs: [{lumberjack: {listen: '%s'}}]
    filters: [{preset: nginx}]
    outputs: [{elasticsearch: {urls: ['%s']}}, {store: {dir: store}}]
`
	catchUp = 90 * time.Second
)

func setting(t *testing.T, name, otherwise string) int {
	value, err := strconv.Atoi(cmp.Or(os.Getenv(name), otherwise))
	must(t, err)
	return value
}

func TestEveryRequestIsStoredOnce(t *testing.T) {
	kills, seed := setting(t, "EARSHOT_CRASH_KILLS", "18"), setting(t, "EARSHOT_CRASH_SEED", "1")
	random := func(stream uint64) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), stream)) }
	binary, logrotate := testenv.Binary(t), testenv.Program(t, "logrotate")
	cluster, site, address := testenv.PrivateOpenSearch(t), startSite(t), testenv.FreeAddress(t)
	receiver := startAgent(t, "receiver", binary, fmt.Sprintf(receiverConfig, address, cluster.URL))
	shipper := startAgent(t, "shipper", binary, fmt.Sprintf(shipperConfig, site.globs(), address))

	traffic, endTraffic := context.WithCancel(t.Context())
	var background sync.WaitGroup
	defer background.Wait()
	defer endTraffic()
	background.Go(func() { site.load(traffic, random(1)) })
	// Logs that were rotated before a shipper's first run are not its to read.
	testenv.Eventually(t, "the first events", func() bool { return clusterCount(t, cluster.URL) > 0 })
	rotations := 0
	background.Go(func() { rotations = site.rotate(traffic, random(2), logrotate) })

	schedule, done := random(3), 0
	crashUntil := func(total int) {
		for ; done < total && !t.Failed(); done++ {
			time.Sleep(between(schedule, 20*time.Millisecond, 2500*time.Millisecond))
			victim := []*agent{shipper, receiver}[schedule.IntN(2)]
			victim.kill()
			time.Sleep(between(schedule, 0, time.Second))
			victim.start()
		}
	}
	crashUntil(kills / 3)
	restarted := make(chan error, 1)
	background.Go(func() { restarted <- cluster.Restart(traffic) })
	crashUntil(2 * kills / 3)
	must(t, <-restarted)
	crashUntil(kills)
	endTraffic()
	background.Wait()
	site.Stop()

	want := site.truth()
	backends := map[string]func() []string{
		"cluster": func() []string { return clusterIDs(t, cluster.URL) },
		"store":   func() []string { return storeIDs(t, binary, filepath.Join(receiver.dir, "store")) },
	}
	deadline := time.Now().Add(catchUp)
	for _, stored := range backends {
		for len(want.faults(stored())) > 0 && time.Now().Before(deadline) {
			time.Sleep(2 * time.Second)
		}
	}
	shipper.stop() // so that a late repeat is seen too
	receiver.stop()
	t.Logf("seed %d: %d kills, %d rotations, %d lines in the logs, %d destroyed by copytruncate", seed, done, rotations, len(want.survived), len(want.destroyed))
	var counts []int
	for name, stored := range backends {
		ids := stored()
		counts = append(counts, len(ids))
		t.Logf("the %s has %d events", name, len(ids))
		for _, fault := range want.faults(ids) {
			t.Errorf("the %s: %s", name, fault)
		}
	}
	// Only a destroyed line can be in one alone: read once, then lost in a kill before the other had it.
	if difference := max(counts[0], counts[1]) - min(counts[0], counts[1]); difference > len(want.destroyed) {
		t.Errorf("the backends differ by %d events", difference)
	}
}

const indices = "/earshot-requests-*"

func clusterCount(t *testing.T, url string) int {
	testenv.Call(t, http.MethodPost, url+indices+"/_refresh", "")
	_, body := testenv.Call(t, http.MethodGet, url+indices+"/_count", "")
	var reply struct{ Count int }
	must(t, json.Unmarshal([]byte(body), &reply))
	return reply.Count
}

type request struct {
	ID string `json:"quuid"`
}

func clusterIDs(t *testing.T, url string) (ids []string) {
	testenv.Call(t, http.MethodPost, url+indices+"/_refresh", "")
	status, body := testenv.Call(t, http.MethodPost, url+indices+"/_search?scroll=1m", `{"size":10000,"sort":"_doc","_source":["quuid"]}`)
	for {
		var page struct {
			Scroll string `json:"_scroll_id"`
			Hits   struct {
				Hits []struct {
					Source request `json:"_source"`
				}
			}
		}
		if err := json.Unmarshal([]byte(body), &page); err != nil || status != http.StatusOK {
			t.Fatalf("the cluster answered %d %.300s", status, body)
		}
		if len(page.Hits.Hits) == 0 {
			return ids
		}
		for _, hit := range page.Hits.Hits {
			ids = append(ids, hit.Source.ID)
		}
		status, body = testenv.Call(t, http.MethodPost, url+"/_search/scroll", fmt.Sprintf(`{"scroll":"1m","scroll_id":%q}`, page.Scroll))
	}
}

func storeIDs(t *testing.T, binary, store string) (ids []string) {
	query := exec.Command(binary, "sql", "--store", store, "--format", "csv", "SELECT 'id', quuid FROM requests")
	query.Stderr = t.Output()
	output, err := query.Output()
	must(t, err)
	rows, err := csv.NewReader(bytes.NewReader(output)).ReadAll()
	must(t, err)
	for _, row := range rows[1:] {
		ids = append(ids, row[1])
	}
	return ids
}
