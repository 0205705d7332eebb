package docs

import (
	"io"
	"mime/quotedprintable"
	"net"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"earshot/internal/testenv"
)

const tutorial = "docs/tutorial.md"

// mailbox is an SMTP session that keeps what an authenticated client sends.
type mailbox struct {
	received *lockedBuffer
	loggedIn bool
}

func (*mailbox) AuthMechanisms() []string { return []string{sasl.Plain} }

func (m *mailbox) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, _, password string) error {
		m.loggedIn = password == "your password"
		return nil
	}), nil
}

func (m *mailbox) Data(r io.Reader) error {
	if !m.loggedIn {
		return smtp.ErrAuthRequired
	}
	message, err := io.ReadAll(r)
	_, _ = m.received.Write(message)
	return err
}

func (*mailbox) Mail(string, *smtp.MailOptions) error { return nil }
func (*mailbox) Rcpt(string, *smtp.RcptOptions) error { return nil }
func (*mailbox) Reset()                               {}
func (*mailbox) Logout() error                        { return nil }

func startMailServer(t *testing.T, received *lockedBuffer) (address string) {
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &mailbox{received: received}, nil }))
	server.AllowInsecureAuth = true
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return listener.Addr().String()
}

func TestTutorial(t *testing.T) {
	t.Parallel()
	var received lockedBuffer
	mailServer := startMailServer(t, &received)
	s := newSandbox(t)
	s.write("var/log/nginx/media.log", requests(0, 8))
	s.write("var/log/nginx/media.log.1", requests(8, 16))
	s.whileRunning = func(args []string) {
		if args[0] == "run" {
			testenv.Eventually(t, "the mail", func() bool { return received.String() != "" })
			return
		}
		address := args[len(args)-1]
		testenv.WaitForPort(t, address)
		if status, page := testenv.Call(t, http.MethodGet, "http://"+address, ""); status != http.StatusOK || !strings.Contains(page, "news") {
			t.Errorf("the dashboard answered %d, or lacks the show: %.300s", status, page)
		}
	}
	for _, block := range Read(t, filepath.Join(Root, tutorial)).Blocks {
		if block.Language != "yaml" {
			s.run(block.Script())
			continue
		}
		added := regexp.MustCompile(`server: .*`).ReplaceAllString(block.Text, "server: "+mailServer)
		added = regexp.MustCompile(`schedule: .*`).ReplaceAllString(added, "schedule: 1s")
		s.write("earshot.yaml", readFile(t, filepath.Join(s.dir, "earshot.yaml"))+added)
	}

	// Each day has three downloads of the news and two of the talk show.
	mail, _ := io.ReadAll(quotedprintable.NewReader(strings.NewReader(received.String()))) // it may stop at the attachment
	for text, rows := range map[string][]string{s.printed.String(): {`news\D+48\b`, `talk\D+32\b`, `news\D+21\b`}, string(mail): {`news\D+21\b`, `talk\D+14\b`}} {
		for _, row := range rows {
			if !regexp.MustCompile(row).MatchString(text) {
				t.Errorf("found no %s in:\n%.3000s", row, text)
			}
		}
	}
}
