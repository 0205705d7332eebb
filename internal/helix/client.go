// Package helix is a client for Twitch's Helix API and for IGDB, which takes the same token.
package helix

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/time/rate"

	"earshot/internal/config"
)

const (
	// MaxIDs is how many ids or logins one call takes, and how many records a page holds.
	MaxIDs = 100

	requestTimeout = 30 * time.Second
	maxReplyBytes  = 16 << 20
	maxTries       = 8
	// IGDB allows four requests a second.
	igdbGap = 275 * time.Millisecond
)

// Options are what every Twitch plugin takes.
type Options struct {
	ClientID     string        `yaml:"client_id" required:"true" doc:"The client id of your application at dev.twitch.tv."`
	ClientSecret config.Secret `yaml:"client_secret" required:"true" doc:"The application's client secret."`
	APIURL       string        `yaml:"api_url" default:"https://api.twitch.tv/helix" doc:"Where Helix is."`
	AuthURL      string        `yaml:"auth_url" default:"https://id.twitch.tv/oauth2" doc:"Where tokens come from; /token is added."`
	IGDBURL      string        `yaml:"igdb_url" default:"https://api.igdb.com/v4" doc:"Where IGDB is."`
}

// Client is one application's access to the API. Any goroutine may use it.
type Client struct {
	options Options
	http    *http.Client
	tokens  tokens
	bucket  bucket
	igdb    *rate.Limiter
}

// clients holds one client for each application, since Twitch counts all its calls together.
var clients = struct {
	sync.Mutex
	byOptions map[Options]*Client
}{byOptions: map[Options]*Client{}}

// Client checks the options and returns the application's client. It makes no call.
func (o Options) Client() (*Client, error) {
	var problems []error
	for _, base := range []config.Pair[string, *string]{{Key: "api_url", Value: &o.APIURL}, {Key: "auth_url", Value: &o.AuthURL}, {Key: "igdb_url", Value: &o.IGDBURL}} {
		*base.Value = strings.TrimRight(*base.Value, "/")
		if u, err := url.Parse(*base.Value); err != nil || u.Host == "" || u.User != nil || u.Scheme != "https" && u.Scheme != "http" {
			problems = append(problems, config.At(base.Key, errors.New("expected an http or https URL with no user or password")))
		}
	}
	if o.ClientID == "" || o.ClientSecret == "" {
		problems = append(problems, errors.New("client_id and client_secret must not be empty; register an application at dev.twitch.tv to get them"))
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	clients.Lock()
	defer clients.Unlock()
	if clients.byOptions[o] == nil {
		clients.byOptions[o] = &Client{
			options: o,
			// A redirect would carry the secret to a host that the config does not name.
			http:   &http.Client{Timeout: requestTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
			bucket: bucket{turn: make(chan struct{}, 1)},
			igdb:   rate.NewLimiter(rate.Every(igdbGap), 1),
		}
	}
	return clients.byOptions[o], nil
}

// Error is a reply other than 200.
type Error struct {
	Status  int
	Message string
}

func (e *Error) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%d %s: %s", e.Status, http.StatusText(e.Status), e.Message), ": ")
}

func statusOf(err error) int {
	if refusal := (*Error)(nil); errors.As(err, &refusal) {
		return refusal.Status
	}
	return 0
}

// Probe implements plugin.Prober with one small call.
func (c *Client) Probe(ctx context.Context) error {
	_, err := get[Game](ctx, c, "/games/top", url.Values{"first": {"1"}})
	return err
}

// page is the envelope of every Helix reply.
type page[T any] struct {
	Data       []T    `json:"data"`
	Total      *int64 `json:"total"`
	Pagination struct {
		Cursor string `json:"cursor"`
	} `json:"pagination"`
}

func get[T any](ctx context.Context, c *Client, path string, query url.Values) (page[T], error) {
	return call[page[T]](ctx, c, path, func(token string) (body []byte, err error) {
		err = c.bucket.spend(ctx, func() (header http.Header, err error) {
			body, header, err = c.send(ctx, http.MethodGet, c.options.APIURL+path+"?"+query.Encode(), "", c.credentials(token))
			return header, err
		})
		return body, err
	})
}

func (c *Client) credentials(token string) http.Header {
	return http.Header{"Authorization": {"Bearer " + token}, "Client-Id": {c.options.ClientID}}
}

// call sends a request until it gets a whole reply, a lasting refusal or too many failures.
func call[T any](ctx context.Context, c *Client, what string, send func(token string) ([]byte, error)) (T, error) {
	pause := backoff.NewExponentialBackOff()
	pause.InitialInterval, pause.Multiplier = 100*time.Millisecond, 2.5
	reply, err := backoff.Retry(ctx, func() (reply T, err error) {
		body, err := c.withToken(ctx, send)
		if err == nil {
			return reply, json.Unmarshal(body, &reply)
		}
		if status := statusOf(err); status != 0 && status != http.StatusTooManyRequests && status < http.StatusInternalServerError {
			err = backoff.Permanent(err)
		}
		return reply, err
	}, backoff.WithBackOff(pause), backoff.WithMaxTries(maxTries))
	if err != nil {
		return reply, fmt.Errorf("%s: %w", what, err)
	}
	return reply, nil
}

func (c *Client) send(ctx context.Context, method, address, payload string, header http.Header) ([]byte, http.Header, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(payload))
	if err != nil {
		return nil, nil, backoff.Permanent(err)
	}
	request.Header = header
	response, err := c.http.Do(request)
	if failure := (*url.Error)(nil); errors.As(err, &failure) {
		return nil, nil, failure.Err // without the address and its hundred ids
	}
	defer response.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxReplyBytes))
	if response.StatusCode != http.StatusOK {
		var refusal struct{ Message string }
		_ = json.Unmarshal(body, &refusal) // a proxy's page has no message
		err = &Error{Status: response.StatusCode, Message: c.redact(refusal.Message, header)}
	}
	return body, response.Header, err
}

// redact hides the credentials that a refusal may quote.
func (c *Client) redact(message string, sent http.Header) string {
	for _, secret := range []string{c.options.ClientSecret.Reveal(), strings.TrimPrefix(sent.Get("Authorization"), "Bearer ")} {
		if secret != "" {
			message = strings.ReplaceAll(message, secret, config.Secret(secret).String())
		}
	}
	return message
}
