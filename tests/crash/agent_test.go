package crash

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// agent is `earshot run` on a config and a data directory that outlast its processes.
type agent struct {
	t                 *testing.T
	name, binary, dir string
	cmd               *exec.Cmd
}

func startAgent(t *testing.T, name, binary, config string) *agent {
	t.Helper()
	a := &agent{t: t, name: name, binary: binary, dir: t.TempDir()}
	must(t, os.WriteFile(filepath.Join(a.dir, "earshot.yaml"), []byte(config), 0o600))
	t.Cleanup(func() {
		if a.cmd != nil {
			a.kill()
		}
		if t.Failed() {
			said, _ := os.ReadFile(filepath.Join(a.dir, "log"))
			t.Logf("the end of the %s's log:\n%s", name, said[max(0, len(said)-4000):])
		}
	})
	a.start()
	return a
}

func (a *agent) start() {
	log, err := os.OpenFile(filepath.Join(a.dir, "log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	must(a.t, err)
	defer log.Close()
	a.cmd = exec.Command(a.binary, "run", "-c", "earshot.yaml")
	a.cmd.Dir, a.cmd.Stderr = a.dir, log
	must(a.t, a.cmd.Start())
}

func (a *agent) end(signal syscall.Signal) *os.ProcessState {
	cmd := a.cmd
	a.cmd = nil
	_ = cmd.Process.Signal(signal)
	defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	_ = cmd.Wait()
	return cmd.ProcessState
}

// kill is kill -9. An agent that had ended by itself fails the test.
func (a *agent) kill() {
	if state := a.end(syscall.SIGKILL); state.Exited() {
		a.t.Errorf("the %s had ended by itself: %s", a.name, state)
	}
}

func (a *agent) stop() {
	if state := a.end(syscall.SIGTERM); !state.Success() {
		a.t.Errorf("the %s did not stop in good order: %s", a.name, state)
	}
}

func (a *agent) residentMiB() float64 { return a.statm(1) }

func (a *agent) fileBackedMiB() float64 { return a.statm(2) }

// statm returns a column of the process's /proc/PID/statm, in MiB.
func (a *agent) statm(column int) float64 {
	statm, err := os.ReadFile("/proc/" + strconv.Itoa(a.cmd.Process.Pid) + "/statm")
	must(a.t, err)
	pages, err := strconv.Atoi(strings.Fields(string(statm))[column])
	must(a.t, err)
	if pages == 0 {
		a.t.Fatalf("the %s has ended", a.name)
	}
	return float64(pages*os.Getpagesize()) / (1 << 20)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
