package helix

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"
)

// ErrCredentials means that Twitch refused the application, so that no other call can work either.
var ErrCredentials = errors.New("no token was given; check client_id and client_secret")

type tokens struct {
	mu      sync.Mutex
	current string
	renewAt time.Time
}

// withToken sends a request, and once more with a new token if the old one is refused.
func (c *Client) withToken(ctx context.Context, send func(token string) ([]byte, error)) ([]byte, error) {
	refused := ""
	for {
		token, err := c.token(ctx, refused)
		if err != nil {
			return nil, err
		}
		body, err := send(token)
		if statusOf(err) != http.StatusUnauthorized || refused != "" {
			return body, err
		}
		refused = token
	}
}

func (c *Client) token(ctx context.Context, refused string) (string, error) {
	t := &c.tokens
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.current != refused && time.Now().Before(t.renewAt) {
		return t.current, nil
	}
	form := url.Values{"client_id": {c.options.ClientID}, "client_secret": {c.options.ClientSecret.Reveal()}, "grant_type": {"client_credentials"}}
	body, _, err := c.send(ctx, http.MethodPost, c.options.AuthURL+"/token", form.Encode(), http.Header{"Content-Type": {"application/x-www-form-urlencoded"}})
	switch status := statusOf(err); {
	case status == http.StatusBadRequest || status == http.StatusUnauthorized || status == http.StatusForbidden:
		return "", fmt.Errorf("%w: %w", ErrCredentials, err)
	case err != nil:
		return "", fmt.Errorf("getting a token from %s: %w", c.options.AuthURL, err)
	}
	var grant struct {
		Token   string `json:"access_token"`
		Seconds int64  `json:"expires_in"`
	}
	if json.Unmarshal(body, &grant) != nil || grant.Token == "" {
		return "", fmt.Errorf("the reply from %s/token holds no access_token", c.options.AuthURL)
	}
	t.current, t.renewAt = grant.Token, time.Now().Add(time.Duration(grant.Seconds)*time.Second/10*9)
	return t.current, nil
}
