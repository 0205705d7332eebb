package testenv

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

const icecastConfig = `<icecast>
  <limits><burst-size>1000</burst-size></limits>
  <authentication><source-password>test</source-password></authentication>
  <listen-socket><bind-address>127.0.0.1</bind-address><port>%d</port></listen-socket>
  <paths><logdir>%[2]s</logdir><webroot>%[2]s</webroot><adminroot>%[2]s</adminroot></paths>
  <logging><accesslog>access.log</accesslog><errorlog>error.log</errorlog></logging>
  <security>%s</security>
</icecast>`

// Icecast is a running Icecast on loopback.
type Icecast struct {
	URL, AccessLog string
	// EndSource disconnects the source. The end of the test does too.
	EndSource func()
}

// StartIcecast starts Icecast with a source that sends about 70 kB a second to /live. The mount may take a moment to appear.
func StartIcecast(t testing.TB) *Icecast {
	t.Helper()
	program, dir, port, owner := Program(t, "icecast2"), PublicDir(t), FreePort(t), ""
	if os.Geteuid() == 0 {
		owner = "<changeowner><user>nobody</user><group>nogroup</group></changeowner>"
	}
	config := filepath.Join(dir, "icecast.xml")
	must(t, os.WriteFile(config, fmt.Appendf(nil, icecastConfig, port, dir, owner), 0o644))
	cmd := exec.CommandContext(t.Context(), program, "-c", config)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	address := fmt.Sprintf("127.0.0.1:%d", port)
	WaitForPort(t, address)

	source, err := net.Dial("tcp", address)
	must(t, err)
	endSource := func() { _ = source.Close() }
	t.Cleanup(endSource)
	fmt.Fprint(source, "PUT /live HTTP/1.1\r\nAuthorization: Basic c291cmNlOnRlc3Q=\r\nContent-Type: audio/mpeg\r\n\r\n")
	go func() {
		for range time.Tick(20 * time.Millisecond) {
			if _, err := source.Write(make([]byte, 1400)); err != nil {
				return
			}
		}
	}()
	return &Icecast{URL: "http://" + address, AccessLog: filepath.Join(dir, "access.log"), EndSource: endSource}
}
