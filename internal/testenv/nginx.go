package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

const nginxConfig = `daemon off;
pid nginx.pid;
events {}
http {
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
  access_log off;
  %s
  server {
    listen %s;
    root www;
    %s
  }
}
`

// Nginx is a running nginx on loopback.
type Nginx struct {
	URL string
	// Dir is its prefix, against which relative paths in the config count. Root is the folder that it serves.
	Dir, Root string
	// AccessLog is access.log in Dir. PIDFile serves logrotate.
	AccessLog, PIDFile string
	Process            *os.Process
	// Stop ends it once its requests are answered and logged. The end of the test calls it too.
	Stop func()
}

// StartNginx starts nginx with directives for its http block and its server
// block. Unless they have an access_log, it writes AccessLog in the combined format.
func StartNginx(t testing.TB, http, server string) *Nginx {
	t.Helper()
	program, dir, address := Program(t, "nginx"), PublicDir(t), FreeAddress(t)
	n := &Nginx{
		URL: "http://" + address, Dir: dir, Root: filepath.Join(dir, "www"),
		AccessLog: filepath.Join(dir, "access.log"), PIDFile: filepath.Join(dir, "nginx.pid"),
	}
	text := fmt.Sprintf(nginxConfig, http, address, server)
	if strings.Contains(http+server, "access_log") {
		text = strings.Replace(text, "access_log off;", "", 1)
	} else {
		text = strings.Replace(text, "access_log off;", "access_log access.log combined;", 1)
	}
	must(t, os.Mkdir(n.Root, 0o755))
	must(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), []byte(text), 0o644))
	args := []string{"-p", dir, "-c", "nginx.conf", "-e", "error.log"}
	if output, err := exec.Command(program, append(args, "-t")...).CombinedOutput(); err != nil {
		t.Fatalf("nginx refuses its config: %v\n%s", err, output)
	}
	cmd := exec.Command(program, args...)
	must(t, cmd.Start())
	n.Process = cmd.Process
	n.Stop = sync.OnceFunc(func() {
		_ = cmd.Process.Signal(syscall.SIGQUIT)
		_ = cmd.Wait()
	})
	t.Cleanup(n.Stop)
	WaitForPort(t, address)
	return n
}
