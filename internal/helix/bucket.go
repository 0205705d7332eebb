package helix

import (
	"context"
	"net/http"
	"strconv"
	"time"
)

// The bucket refills within a minute, so a later reset is a wrong clock.
const maxRefill = 65 * time.Second

// bucket follows Twitch's count of the calls that are left. Calls take turns, which keeps that count exact.
type bucket struct {
	turn     chan struct{}
	refilled time.Time
}

func (b *bucket) spend(ctx context.Context, call func() (http.Header, error)) error {
	select {
	case b.turn <- struct{}{}:
		defer func() { <-b.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case <-time.After(time.Until(b.refilled)):
	case <-ctx.Done():
		return ctx.Err()
	}
	header, err := call()
	if header.Get("Ratelimit-Remaining") == "0" || statusOf(err) == http.StatusTooManyRequests {
		b.refilled = time.Now().Add(untilReset(header))
	}
	return err
}

// untilReset measures by the server's clock, which ours may not match.
func untilReset(header http.Header) time.Duration {
	reset, err := strconv.ParseInt(header.Get("Ratelimit-Reset"), 10, 64)
	if err != nil {
		return time.Second
	}
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return min(time.Unix(reset, 0).Sub(now), maxRefill)
}
