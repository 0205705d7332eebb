package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

const patience = 20 * time.Minute

// cost is what one run of a whole process took.
type cost struct {
	wall, cpu time.Duration
	peakMiB   float64
	// diskMiB is what the run left in a cluster.
	diskMiB float64
	stderr  string
}

func (c cost) plus(other cost) cost {
	return cost{wall: c.wall + other.wall, cpu: c.cpu + other.cpu, peakMiB: max(c.peakMiB, other.peakMiB)}
}

// process is a running program.
type process struct {
	cmd    *exec.Cmd
	began  time.Time
	stderr bytes.Buffer
	ended  chan error
	// peakKiB is sampled, since the kernel's figure at exit starts from the parent's size.
	peakKiB int
}

func launch(cmd *exec.Cmd) (*process, error) {
	p := &process{cmd: cmd, began: time.Now(), ended: make(chan error, 1)}
	cmd.Stderr = &p.stderr
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() { p.ended <- cmd.Wait() }()
	return p, nil
}

func (p *process) samplePeak() {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid)) // it may have just ended
	if _, rest, ok := strings.Cut(string(status), "VmHWM:"); ok {
		_, _ = fmt.Sscan(rest, &p.peakKiB)
	}
}

// wait waits for the program to end or, if done is given, stops it once done returns the time at which its work ended.
func (p *process) wait(done func() (time.Time, bool)) (cost, error) {
	var finished time.Time
	poll := time.NewTicker(20 * time.Millisecond)
	defer poll.Stop()
	for {
		select {
		case err := <-p.ended:
			if err != nil {
				return cost{}, fmt.Errorf("%s: %w\n%s", p.cmd, err, &p.stderr)
			}
			if finished.IsZero() {
				finished = time.Now()
			}
			state := p.cmd.ProcessState
			return cost{wall: finished.Sub(p.began), cpu: state.UserTime() + state.SystemTime(), peakMiB: float64(p.peakKiB) / 1024, stderr: p.stderr.String()}, nil
		case <-poll.C:
		}
		p.samplePeak()
		if time.Since(p.began) > patience {
			_ = p.cmd.Process.Kill()
		} else if done != nil && finished.IsZero() {
			if at, ok := done(); ok {
				finished = at
				_ = p.cmd.Process.Signal(syscall.SIGTERM)
			}
		}
	}
}

func measure(cmd *exec.Cmd, done func() (time.Time, bool)) (cost, error) {
	p, err := launch(cmd)
	if err != nil {
		return cost{}, err
	}
	return p.wait(done)
}

// runs are the costs of one contender's runs.
type runs []cost

// figure is a median, and the range of all runs as a share of it.
type figure struct{ median, spread float64 }

func (r runs) figure(of func(cost) float64) figure {
	values := make([]float64, len(r))
	for i, c := range r {
		values[i] = of(c)
	}
	slices.Sort(values)
	median := (values[len(values)/2] + values[(len(values)-1)/2]) / 2
	return figure{median, (values[len(values)-1] - values[0]) / median}
}

func (r runs) wall() figure { return r.figure(func(c cost) float64 { return c.wall.Seconds() }) }
func (r runs) cpu() figure  { return r.figure(func(c cost) float64 { return c.cpu.Seconds() }) }
func (r runs) disk() figure { return r.figure(func(c cost) float64 { return c.diskMiB }) }

func (r runs) peakMiB() (peak float64) {
	for _, c := range r {
		peak = max(peak, c.peakMiB)
	}
	return peak
}

func (f figure) String() string { return fmt.Sprintf("%.2f ±%.0f%%", f.median, 50*f.spread) }

// interleave runs the contenders in turn, since a shared machine's speed drifts, and starts each round with another.
func interleave(rounds int, contenders ...func() (cost, error)) ([]runs, error) {
	results := make([]runs, len(contenders))
	for round := range rounds {
		for turn := range contenders {
			i := (turn + round) % len(contenders)
			syscall.Sync()
			c, err := contenders[i]()
			if err != nil {
				return nil, err
			}
			results[i] = append(results[i], c)
		}
	}
	return results, nil
}
