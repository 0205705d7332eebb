package delivery

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"earshot/internal/config"
	"earshot/internal/tlsconfig"
	"earshot/reports/format"
)

// Webhook is a URL that reports are posted to.
type Webhook struct {
	URL     config.Secret                       `yaml:"url" required:"true" short:"true" doc:"Where to post. It is never logged."`
	Body    string                              `yaml:"body" default:"report" enum:"report,text" doc:"The report in its format, or JSON with a text member that holds a table, which chat services take."`
	Headers config.Pairs[string, config.Secret] `yaml:"headers" doc:"More headers, such as Authorization."`
	TLS     *tlsconfig.Client                   `yaml:"tls" doc:"How to check an https URL, if not by the system's authorities."`
}

func (w *Webhook) check() error {
	var problem error
	if u, err := url.Parse(w.URL.Reveal()); err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		problem = config.At("webhook", errors.New("expected a URL that begins with https:// or http://"))
	}
	_, err := w.TLS.Config()
	return errors.Join(problem, config.At("webhook.tls", err))
}

func (w *Webhook) send(ctx context.Context, p parcel) error {
	err := w.post(ctx, p)
	if err == nil {
		return nil
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	// Some services put the secret in the host's name.
	u, _ := url.Parse(w.URL.Reveal()) // check has read it
	return errors.New(strings.ReplaceAll(err.Error(), u.Hostname(), "HOST"))
}

func (w *Webhook) post(ctx context.Context, p parcel) error {
	body, mediaType, err := w.body(p)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.URL.Reveal(), body)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", mediaType)
	request.Header.Set("Content-Disposition", `attachment; filename="`+p.fileName()+`"`)
	request.Header.Set("Idempotency-Key", p.name+"@"+p.due.UTC().Format(time.RFC3339))
	for _, header := range w.Headers {
		request.Header.Set(header.Key, header.Value.Reveal())
	}
	secure, err := w.TLS.Config()
	if err != nil {
		return err
	}
	client := http.Client{
		Timeout: sendTimeout, Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: secure, DisableKeepAlives: true},
		// A redirect would drop the body, or take it and the headers to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}

func (w *Webhook) body(p parcel) (body *bytes.Buffer, mediaType string, err error) {
	body = &bytes.Buffer{}
	if w.Body == "report" {
		return body, format.KindOfFile(p.format).MediaType, p.result.Write(body, p.format)
	}
	// Clients choose a show's name, which must not close the code block or mention anyone.
	plain := strings.NewReplacer("`", "'", "<", "‹", ">", "›", "@", "＠").Replace
	table, remarks := p.summary()
	text := p.title() + "\n```\n" + plain(table) + "```\n" + plain(remarks)
	return body, "application/json", json.NewEncoder(body).Encode(map[string]string{"text": text})
}
