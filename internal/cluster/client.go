// Package cluster is the connection to Elasticsearch or OpenSearch, and what the
// output and the reports must agree on: index names and mappings.
package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/elastic/elastic-transport-go/v8/elastictransport"
	"github.com/elastic/go-elasticsearch/v8/esapi"

	"earshot/internal/config"
	"earshot/internal/tlsconfig"
)

// Options say how to reach a cluster.
type Options struct {
	URLs        []config.Secret   `yaml:"urls" short:"true" required:"true" doc:"The nodes, such as http://127.0.0.1:9200. Requests take turns among those that answer."`
	Username    string            `yaml:"username" doc:"The user for basic authentication."`
	Password    config.Secret     `yaml:"password" doc:"The user's password."`
	APIKey      config.Secret     `yaml:"api_key" doc:"An Elasticsearch API key in its encoded form, in place of a user."`
	TLS         *tlsconfig.Client `yaml:"tls" doc:"A custom authority or a client certificate for https URLs."`
	IndexPrefix string            `yaml:"index_prefix" default:"earshot" doc:"What the names of the indices and of their template begin with."`
	Timeout     config.Duration   `yaml:"timeout" default:"2m" doc:"How long a node may take to answer one request."`
}

// OptionsFor returns the default options for some URLs, as for --es.
func OptionsFor(urls ...string) Options {
	options := config.Defaults[Options]()
	for _, address := range urls {
		options.URLs = append(options.URLs, config.Secret(address))
	}
	return options
}

// Client sends esapi requests. Any goroutine may use it.
//
// It uses the bare transport because go-elasticsearch's own client refuses OpenSearch.
type Client struct {
	Names

	transport *elastictransport.Client
	http      *http.Transport
	address   string
	timeout   time.Duration
}

// New checks the options. It opens no connection.
func New(options Options) (*Client, error) {
	nodes, address, err := parseURLs(options.URLs)
	if err != nil {
		return nil, err
	}
	if err := options.check(nodes); err != nil {
		return nil, err
	}
	tlsConfig, err := options.TLS.Config()
	if err != nil {
		return nil, err
	}
	c := &Client{Names: Names{options.IndexPrefix}, address: address, timeout: options.Timeout.Duration, http: &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: dial,
		TLSClientConfig: tlsConfig, TLSHandshakeTimeout: 2 * dialTimeout,
		MaxIdleConnsPerHost: 16, IdleConnTimeout: time.Minute,
		ResponseHeaderTimeout: options.Timeout.Duration,
		DisableCompression:    true,
	}}
	c.timeout *= time.Duration(len(nodes) + 1) // every node in turn, and then the reply's body
	c.transport, err = elastictransport.NewClient(
		elastictransport.WithURLs(nodes...), elastictransport.WithTransport(c.http), elastictransport.WithUserAgent("earshot"),
		elastictransport.WithBasicAuth(options.Username, options.Password.Reveal()), elastictransport.WithAPIKey(options.APIKey.Reveal()),
		failOver(len(nodes)),
	)
	return c, err
}

// failOver tries each node once. Waiting and trying again is the caller's business.
func failOver(nodes int) elastictransport.Option {
	if nodes == 1 {
		return elastictransport.WithDisableRetry()
	}
	return elastictransport.WithMaxRetries(nodes - 1)
}

func (o Options) check(nodes []*url.URL) error {
	switch {
	case o.APIKey != "" && o.Username != "":
		return errors.New("set either api_key or username, not both")
	case (o.Username == "") != (o.Password == ""):
		return errors.New("username and password go together; set both")
	case !regexp.MustCompile(`^[a-z0-9][a-z0-9_.-]{0,63}$`).MatchString(o.IndexPrefix):
		return fmt.Errorf("index_prefix: expected lower-case letters, digits, _, . and -, found %q", o.IndexPrefix)
	case o.Timeout.Duration <= 0:
		return errors.New("timeout: expected a duration above zero")
	}
	for i, node := range nodes {
		if o.TLS != nil && node.Scheme != "https" {
			return fmt.Errorf("tls is set, but URL %d does not start with https://", i+1)
		}
	}
	return nil
}

// parseURLs also returns the nodes as text without credentials.
func parseURLs(urls []config.Secret) (nodes []*url.URL, address string, err error) {
	if len(urls) == 0 {
		return nil, "", errors.New("urls: expected at least one, such as http://127.0.0.1:9200")
	}
	var shown []string
	for i, text := range urls {
		// Neither the URL nor the parser's error is quoted: they may hold a password.
		node, err := url.Parse(strings.TrimRight(strings.TrimSpace(text.Reveal()), "/"))
		if err != nil || node.Scheme != "http" && node.Scheme != "https" || node.Host == "" ||
			node.RawQuery != "" || node.Fragment != "" || strings.Contains(node.Path, "@") {
			return nil, "", fmt.Errorf("cluster URL %d: expected http://HOST:PORT or https://HOST:PORT, with any special characters in a password percent-encoded", i+1)
		}
		nodes, shown = append(nodes, node), append(shown, node.Scheme+"://"+node.Host+node.Path)
	}
	return nodes, strings.Join(shown, ", "), nil
}

// String returns the nodes' URLs without credentials.
func (c *Client) String() string { return c.address }

// Close releases the connections.
func (c *Client) Close() error {
	c.http.CloseIdleConnections()
	return c.transport.Close(context.Background())
}

// Send makes a request and reads its reply into a buffer. A status of 300 or more is a *StatusError.
func (c *Client) Send(ctx context.Context, request esapi.Request, reply *bytes.Buffer) error {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	response, err := request.Do(ctx, c.transport)
	if err != nil {
		return fmt.Errorf("cannot reach the cluster at %s: %w", c, err)
	}
	defer response.Body.Close()
	reply.Reset()
	if _, err := reply.ReadFrom(io.LimitReader(response.Body, maxReplyBytes)); err != nil {
		return fmt.Errorf("reading the reply of the cluster at %s: %w", c, err)
	}
	if response.IsError() {
		return newStatusError(c.address, response.StatusCode, reply.Bytes())
	}
	return nil
}

// maxReplyBytes is far above the largest page that is asked for.
const maxReplyBytes = 1 << 30

// Call makes a request and decodes its JSON reply as a T.
func Call[T any](ctx context.Context, c *Client, request esapi.Request) (reply T, err error) {
	var body bytes.Buffer
	if err := c.Send(ctx, request, &body); err != nil {
		return reply, err
	}
	if err := json.Unmarshal(body.Bytes(), &reply); err != nil {
		return reply, fmt.Errorf("%s does not answer as Elasticsearch or OpenSearch does: %w", c, err)
	}
	return reply, nil
}

// Body encodes a request's body, which must be of a type that always encodes.
func Body[T any](body T) io.Reader {
	encoded, err := json.Marshal(body)
	if err != nil {
		panic(err)
	}
	return bytes.NewReader(encoded)
}

// Ping checks that a node answers and accepts the credentials.
func (c *Client) Ping(ctx context.Context) error {
	_, err := Call[struct{}](ctx, c, esapi.InfoRequest{})
	if HasStatus(err, http.StatusForbidden) {
		return nil // a user who may only write is not shown the cluster's version
	}
	return err
}
