//go:build soak

package crash

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"earshot/internal/plugin"
	"earshot/internal/testenv"
	"earshot/internal/wire/wiretest"
)

const (
	maxIdleMiB     = 20
	linesPerSecond = 3000
	// maxGrowth is how far the peak of an outage's last third may stand above the peak before it.
	maxGrowth = 1.2
)

func outageLength(t *testing.T) time.Duration {
	length, err := time.ParseDuration(cmp.Or(os.Getenv("EARSHOT_OUTAGE"), "10m"))
	must(t, err)
	return length
}

// staticShipper builds the program as `make shipper` does.
func staticShipper(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "earshot-shipper")
	build := exec.Command("go", "build", "-trimpath", "-ldflags", "-s -w", "-o", path, "earshot/cmd/earshot")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), t.Output()
	must(t, build.Run())
	return path
}

// growingLog returns a log's path, and a function that adds a second's lines to it.
func growingLog(t *testing.T) (string, func()) {
	log, err := os.Create(filepath.Join(t.TempDir(), "access.log"))
	must(t, err)
	t.Cleanup(func() { _ = log.Close() })
	lines := strings.Join(wiretest.Lines(linesPerSecond), "\n") + "\n"
	return log.Name(), func() {
		_, err := log.WriteString(lines)
		must(t, err)
	}
}

func TestMemoryOfAnIdleShipper(t *testing.T) {
	path, grow := growingLog(t)
	sink := &wiretest.Counter{}
	address, _ := wiretest.Listen(t, "lumberjack", "", plugin.TestEnv(), sink)
	shipper := startAgent(t, "shipper", staticShipper(t), fmt.Sprintf(shipperConfig, path, address))
	time.Sleep(3 * time.Second)
	fresh := shipper.residentMiB()
	grow()
	sink.Await(t, linesPerSecond)
	time.Sleep(10 * time.Second)
	used := shipper.residentMiB()
	t.Logf("the idle shipper holds %.1f MiB after its start, and %.1f MiB after shipping %d lines", fresh, used, linesPerSecond)
	t.Logf("of that, %.1f MiB are pages of the program's file, which the system can take back", shipper.fileBackedMiB())
	if max(fresh, used) > maxIdleMiB {
		t.Errorf("that is over %d MiB", maxIdleMiB)
	}
}

func TestMemoryThroughAnOutage(t *testing.T) {
	length, static := outageLength(t), staticShipper(t)
	cluster, address := testenv.PrivateOpenSearch(t), testenv.FreeAddress(t)
	path, grow := growingLog(t)
	agents := []*agent{
		startAgent(t, "receiver, whose cluster is down,", testenv.Binary(t), fmt.Sprintf(receiverConfig, address, cluster.URL)),
		startAgent(t, "shipper to that receiver", static, fmt.Sprintf(shipperConfig, path, address)),
		startAgent(t, "shipper whose receiver is down", static, fmt.Sprintf(shipperConfig, path, testenv.FreeAddress(t))),
	}
	grow()
	testenv.Eventually(t, "the first events", func() bool { return clusterCount(t, cluster.URL) == linesPerSecond })
	cluster.Stop()

	seconds, samples, tick := max(int(length.Seconds()), 3), make([][]float64, len(agents)), time.Tick(time.Second)
	for range seconds {
		grow()
		<-tick
		for i, a := range agents {
			samples[i] = append(samples[i], a.residentMiB())
		}
	}
	for i, a := range agents {
		first, second, last := slices.Max(samples[i][:seconds/3]), slices.Max(samples[i][seconds/3:2*seconds/3]), slices.Max(samples[i][2*seconds/3:])
		t.Logf("the %s peaked at %.1f, %.1f and %.1f MiB in the outage's thirds", a.name, first, second, last)
		if last > maxGrowth*max(first, second) {
			t.Errorf("its memory is not flat")
		}
	}

	must(t, cluster.Start(t.Context()))
	written, deadline := (1+seconds)*linesPerSecond, time.Now().Add(catchUp+length)
	for clusterCount(t, cluster.URL) < written && time.Now().Before(deadline) {
		time.Sleep(2 * time.Second)
	}
	if stored := clusterCount(t, cluster.URL); stored != written {
		t.Errorf("the cluster has %d of %d lines", stored, written)
	}
}
