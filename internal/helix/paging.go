package helix

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
)

const (
	// maxStalePages in a row that bring next to nothing new mean that the cursor has looped.
	maxStalePages = 10
	// maxEmptyPages is higher, since an empty page is no sign of a loop.
	maxEmptyPages = 50
	// maxRewinds is how often a walk goes back to its last good page without getting further.
	maxRewinds = 2
)

// ErrLostCursor means that a list could not be followed to its end. What came before is good.
var ErrLostCursor = errors.New("the list could not be followed to its end")

type keyed interface{ key() string }

// walk calls visit with each page and those of its records that no earlier page
// had, until the list ends or visit returns false.
func walk[T keyed](ctx context.Context, c *Client, path string, query url.Values, visit func(all, fresh []T) (bool, error)) error {
	query.Set("first", strconv.Itoa(MaxIDs))
	seen := map[string]bool{}
	var at progress
	for {
		if query.Del("after"); at.cursor != "" {
			query.Set("after", at.cursor)
		}
		reply, err := get[T](ctx, c, path, query)
		if at.cursor != "" && statusOf(err) == http.StatusBadRequest && !errors.Is(err, ErrCredentials) {
			if !at.rewind() {
				return fmt.Errorf("%w: its cursor was refused: %w", ErrLostCursor, err)
			}
			continue
		}
		if err != nil {
			return err
		}
		if reply.Data == nil && reply.Pagination.Cursor == "" {
			return fmt.Errorf("%s: the reply has no data; check api_url", path)
		}
		fresh := unseen(reply.Data, seen)
		if more, err := visit(reply.Data, fresh); err != nil || !more || reply.Pagination.Cursor == "" {
			return err
		}
		if !at.advance(reply.Pagination.Cursor, len(reply.Data), len(fresh)) {
			return fmt.Errorf("%s: %w: its cursor loops", path, ErrLostCursor)
		}
	}
}

func unseen[T keyed](records []T, seen map[string]bool) (fresh []T) {
	for _, record := range records {
		if !seen[record.key()] {
			seen[record.key()] = true
			fresh = append(fresh, record)
		}
	}
	return fresh
}

// progress judges a walk by its records. Cursors are no guide: two that lead to one page need not be equal.
type progress struct {
	cursor string
	// good fetched the last page that moved the walk on; asking again gives a new cursor to the page after.
	good                  string
	stale, empty, rewinds int
}

// advance reports false when the walk is stuck.
func (p *progress) advance(next string, records, fresh int) bool {
	switch {
	case records == 0:
		p.empty++
	case fresh*10 < records: // a page read twice still has a few streams that began in between
		p.stale++
	default:
		*p = progress{good: p.cursor}
	}
	p.cursor = next
	return p.stale < maxStalePages && p.empty < maxEmptyPages || p.rewind()
}

func (p *progress) rewind() bool {
	*p = progress{cursor: p.good, good: p.good, rewinds: p.rewinds + 1}
	return p.rewinds <= maxRewinds
}
