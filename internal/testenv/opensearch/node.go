// Package opensearch runs a single OpenSearch node on loopback for tests, from conda-forge or else in Docker.
package opensearch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"time"
)

const (
	startTimeout = 10 * time.Minute
	javaOptions  = "-Xms1g -Xmx1g"
)

// A developer's nearly full disk must not block the indices.
var settings = []string{"discovery.type=single-node", "cluster.routing.allocation.disk.threshold_enabled=false"}

// Node is one OpenSearch. It keeps its URL and its data from New to Close.
type Node struct {
	URL string

	dir     string
	command func() *exec.Cmd
	// container is empty unless the node runs in Docker.
	container string
	running   *exec.Cmd
	exited    chan struct{}
}

// New prepares a node, installing OpenSearch on first use.
func New(ctx context.Context) (*Node, error) {
	prefix, err := condaPrefix(ctx)
	inDocker := errors.Is(err, ErrUnavailable) && exec.CommandContext(ctx, "docker", "info").Run() == nil
	if err != nil && !inDocker {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	n, port := &Node{URL: "http://" + listener.Addr().String()}, listener.Addr().(*net.TCPAddr).Port
	if n.dir, err = os.MkdirTemp("", "earshot-opensearch-"); err != nil {
		return nil, err
	}
	if inDocker {
		err = n.prepareContainer(ctx, port)
	} else {
		err = n.prepareProcess(prefix, port)
	}
	if err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

func (n *Node) prepareContainer(ctx context.Context, port int) error {
	name := filepath.Base(n.dir)
	args := []string{
		"create", "--name", name, "-p", fmt.Sprintf("127.0.0.1:%d:9200", port),
		"-e", "DISABLE_SECURITY_PLUGIN=true", "-e", "DISABLE_INSTALL_DEMO_CONFIG=true", "-e", "OPENSEARCH_JAVA_OPTS=" + javaOptions,
	}
	for _, setting := range settings {
		args = append(args, "-e", setting)
	}
	if output, err := exec.CommandContext(ctx, "docker", append(args, "opensearchproject/opensearch:"+version)...).CombinedOutput(); err != nil {
		return fmt.Errorf("docker create: %w\n%s", err, output)
	}
	n.container = name
	n.command = func() *exec.Cmd { return exec.Command("docker", "start", "--attach", name) }
	return nil
}

func (n *Node) prepareProcess(prefix string, port int) error {
	home, conf := homeIn(prefix), filepath.Join(n.dir, "config")
	if err := os.CopyFS(conf, os.DirFS(filepath.Join(home, "config"))); err != nil {
		return fmt.Errorf("no OpenSearch in %s: %w", prefix, err)
	}
	// The stock options log garbage collection into the installation, which may be read-only.
	options, err := os.ReadFile(filepath.Join(conf, "jvm.options"))
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(conf, "jvm.options"), withoutGCLog(options), 0o644); err != nil {
		return err
	}
	account, err := ownDirectory(n.dir)
	if err != nil {
		return err
	}
	args := []string{
		"-Enetwork.host=127.0.0.1", "-Ehttp.port=" + strconv.Itoa(port), "-Etransport.port=0",
		"-Epath.data=" + filepath.Join(n.dir, "data"), "-Epath.logs=" + filepath.Join(n.dir, "logs"),
	}
	for _, setting := range settings {
		args = append(args, "-E"+setting)
	}
	n.command = func() *exec.Cmd {
		cmd := exec.Command(filepath.Join(home, "bin", "opensearch"), args...)
		cmd.Dir, cmd.SysProcAttr = n.dir, &syscall.SysProcAttr{Credential: account}
		cmd.Env = append(os.Environ(), "OPENSEARCH_JAVA_HOME="+filepath.Join(prefix, "lib", "jvm"),
			"OPENSEARCH_PATH_CONF="+conf, "OPENSEARCH_TMPDIR="+n.dir, "OPENSEARCH_JAVA_OPTS="+javaOptions+" "+os.Getenv("OPENSEARCH_JAVA_OPTS"))
		return cmd
	}
	return nil
}

func withoutGCLog(options []byte) []byte {
	return regexp.MustCompile(`(?m)^.*-Xlog:gc.*$`).ReplaceAll(options, nil)
}

// ownDirectory returns the account to run as, which is nobody for root since OpenSearch refuses root, and gives it dir.
func ownDirectory(dir string) (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Chown(path, uid, gid))
	})
}

// Start runs the node and waits until its indices can be used.
func (n *Node) Start(ctx context.Context) error {
	log, err := os.Create(filepath.Join(n.dir, "output.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd, exited := n.command(), make(chan struct{})
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	n.running, n.exited = cmd, exited
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for !n.ready(ctx) {
		select {
		case <-time.After(200 * time.Millisecond):
			continue
		case <-exited:
		case <-ctx.Done():
			n.Kill()
		}
		output, _ := os.ReadFile(log.Name())
		return fmt.Errorf("OpenSearch did not start:\n%s", output[max(0, len(output)-4000):])
	}
	return nil
}

func (n *Node) ready(ctx context.Context) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, n.URL+"/_cluster/health?wait_for_status=yellow&timeout=1s", nil)
	if err != nil {
		return false
	}
	reply, err := http.DefaultClient.Do(request)
	return err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK
}

// Stop shuts the node down in good order.
func (n *Node) Stop() { n.end(syscall.SIGTERM) }

// Kill ends the node as a crash would.
func (n *Node) Kill() { n.end(syscall.SIGKILL) }

func (n *Node) end(signal syscall.Signal) {
	if n.running == nil {
		return
	}
	if n.container != "" {
		_ = exec.Command("docker", "kill", "--signal", strconv.Itoa(int(signal)), n.container).Run()
	} else {
		_ = n.running.Process.Signal(signal)
	}
	<-n.exited
	n.running = nil
}

// Restart is Stop and Start.
func (n *Node) Restart(ctx context.Context) error {
	n.Stop()
	return n.Start(ctx)
}

// Close ends the node and deletes its data.
func (n *Node) Close() (err error) {
	n.Kill()
	if n.container != "" {
		err = exec.Command("docker", "rm", "--force", "--volumes", n.container).Run()
	}
	return errors.Join(err, os.RemoveAll(n.dir))
}
