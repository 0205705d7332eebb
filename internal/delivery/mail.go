package delivery

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"html"
	"net"
	"strconv"

	"github.com/wneessen/go-mail"

	"earshot/internal/config"
	"earshot/internal/listener"
	"earshot/internal/tlsconfig"
	"earshot/reports/format"
)

// Mail says how and to whom a report is mailed.
type Mail struct {
	Server   string            `yaml:"server" required:"true" doc:"The SMTP server, as HOST:PORT."`
	Security string            `yaml:"security" enum:"starttls,tls,none" doc:"How the connection is encrypted. By default tls on port 465, none on loopback, and else starttls, which the server must then offer."`
	TLS      *tlsconfig.Client `yaml:"tls" doc:"How to check the server, if not by the system's authorities."`
	Username string            `yaml:"username" doc:"The account, if the server wants one."`
	Password config.Secret     `yaml:"password" doc:"The account's password."`
	From     string            `yaml:"from" required:"true" doc:"The sender's address."`
	To       []string          `yaml:"to" required:"true" doc:"The recipients' addresses."`
	Subject  string            `yaml:"subject" doc:"By default, the schedule's name and the dates of its range."`
}

func (m *Mail) check() error {
	_, clientErr := m.client()
	_, messageErr := m.envelope()
	return errors.Join(clientErr, messageErr)
}

func (m *Mail) client() (*mail.Client, error) {
	host, portText, _ := net.SplitHostPort(m.Server)
	port, _ := strconv.Atoi(portText)
	address, err := listener.ParseAddress(m.Server)
	if err != nil || host == "" || port == 0 {
		return nil, config.At("mail.server", fmt.Errorf("expected HOST:PORT, such as smtp.example.org:587, found %q", m.Server))
	}
	options, auth := []mail.Option{mail.WithPort(port), mail.WithTimeout(sendTimeout)}, mail.SMTPAuthAutoDiscover
	switch {
	case m.Security == "tls" || m.Security == "" && port == 465:
		options = append(options, mail.WithSSL())
	case m.Security == "none" && m.Username != "" && !address.Loopback():
		return nil, config.At("mail.security", errors.New("none would send the password in the clear; use starttls or tls"))
	case m.Security == "none" || m.Security == "" && address.Loopback():
		options, auth = append(options, mail.WithTLSPolicy(mail.NoTLS)), mail.SMTPAuthPlainNoEnc
	default:
		options = append(options, mail.WithTLSPolicy(mail.TLSMandatory))
	}
	if (m.Username == "") != (m.Password == "") {
		return nil, config.At("mail", errors.New("give both username and password, or neither"))
	} else if m.Username != "" {
		options = append(options, mail.WithSMTPAuth(auth), mail.WithUsername(m.Username), mail.WithPassword(m.Password.Reveal()))
	}
	secure, err := m.TLS.Config()
	if err != nil {
		return nil, config.At("mail.tls", err)
	} else if secure != nil {
		secure.ServerName = cmp.Or(secure.ServerName, host)
		options = append(options, mail.WithTLSConfig(secure))
	}
	return mail.NewClient(host, options...)
}

// Probe connects to the server and signs in, and sends nothing.
func (m *Mail) Probe(ctx context.Context) error {
	client, err := m.client()
	if err == nil {
		err = client.DialWithContext(ctx)
	}
	if err == nil {
		_ = client.Close() // the server has answered, whatever becomes of the goodbye
	}
	return err
}

func (m *Mail) envelope() (*mail.Msg, error) {
	message := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if len(m.To) == 0 {
		return nil, config.At("mail.to", errors.New("expected at least one address"))
	}
	return message, errors.Join(config.At("mail.from", message.From(m.From)), config.At("mail.to", message.To(m.To...)))
}

func (m *Mail) send(ctx context.Context, p parcel) error {
	client, clientErr := m.client()
	message, messageErr := m.envelope()
	var attachment bytes.Buffer
	if err := errors.Join(clientErr, messageErr, p.result.Write(&attachment, p.format)); err != nil {
		return err
	}
	table, remarks := p.summary()
	message.Subject(cmp.Or(m.Subject, p.title()))
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	message.SetBodyString(mail.TypeTextPlain, table+"\n"+remarks)
	// Mail programs show plain text in a proportional font, which would break the table.
	message.AddAlternativeString(mail.TypeTextHTML, "<pre>"+html.EscapeString(table)+`</pre><p style="white-space: pre-line">`+html.EscapeString(remarks)+"</p>")
	err := message.AttachReader(p.fileName(), &attachment, mail.WithFileContentType(mail.ContentType(format.KindOfFile(p.format).MediaType)))
	if err != nil {
		return err
	}
	if err = client.DialAndSendWithContext(ctx, message); message.IsDelivered() {
		return nil // a failed goodbye is no reason to send it twice
	}
	return err
}
