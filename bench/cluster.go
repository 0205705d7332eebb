package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"earshot/bench/workload"
	"earshot/internal/testenv/opensearch"
)

// lazyCluster is an OpenSearch of the benchmark's own, started when a job first needs it.
type lazyCluster struct {
	node *opensearch.Node
	warm bool
}

// emptied returns the cluster's URL once it holds no index.
func (l *lazyCluster) emptied() (url string, err error) {
	if l.node == nil {
		if l.node, err = opensearch.New(context.Background()); err != nil {
			return "", err
		}
		if err := l.node.Start(context.Background()); err != nil {
			return "", err
		}
	}
	return l.node.URL, call(http.MethodDelete, l.node.URL+ownIndices, "", &struct{}{})
}

func (l *lazyCluster) close() {
	if l.node != nil {
		_ = l.node.Close()
	}
}

func call[T any](method, url, body string, reply *T) error {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s %s: %s", method, url, response.Status)
	}
	return json.NewDecoder(response.Body).Decode(reply)
}

type indexStats struct {
	All struct {
		Primaries struct {
			Indexing struct {
				Total int64 `json:"index_total"`
			}
			Store struct {
				Bytes int64 `json:"size_in_bytes"`
			}
		}
	} `json:"_all"`
}

const (
	ownIndices  = "/logs*,earshot-*"
	warmUpLines = 150_000
)

// filledBy returns a contender that fills the empty cluster, and verifies and weighs what is there.
func (l *lazyCluster) filledBy(c *contest, fill func(url string) (cost, error)) func() (cost, error) {
	return func() (cost, error) {
		url, err := l.emptied()
		if err == nil && !l.warm {
			url, err = l.warmUp(c.bench, url)
		}
		if err != nil {
			return cost{}, err
		}
		result, err := fill(url)
		if err != nil {
			return cost{}, err
		}
		var stats indexStats
		var found struct {
			Aggregations struct{ Sent struct{ Count, Sum float64 } }
		}
		err = errors.Join(
			call(http.MethodPost, url+ownIndices+"/_refresh", "", &struct{}{}),
			call(http.MethodPost, url+ownIndices+"/_flush", "", &struct{}{}),
			call(http.MethodPost, url+ownIndices+"/_search", `{"size":0,"aggs":{"sent":{"stats":{"field":"bytes"}}}}`, &found),
			call(http.MethodGet, url+ownIndices+"/_stats/store", "", &stats),
		)
		result.diskMiB = float64(stats.All.Primaries.Store.Bytes) / (1 << 20)
		return result, errors.Join(err, tally{int64(found.Aggregations.Sent.Count), int64(found.Aggregations.Sent.Sum)}.verify(c.want))
	}
}

// warmUp has both contenders send a little, so that neither pays for the JVM's compiling.
func (l *lazyCluster) warmUp(b *bench, url string) (string, error) {
	c, err := b.contestOn("combined", workload.Combined, warmUpLines)
	if err != nil {
		return "", err
	}
	_, theirs := c.rsyslogToCluster(url)
	_, ours := c.earshotToCluster(peerFile("same-job.yaml"))(url)
	url, err = l.emptied()
	l.warm = true
	return url, errors.Join(theirs, ours, err)
}

func (c *contest) earshotToCluster(filters string) func(url string) (cost, error) {
	return func(url string) (cost, error) { return c.once(fileInput(c.log), filters, elasticsearchOutput(url)) }
}

func (c *contest) rsyslogToCluster(url string) (cost, error) {
	var asked time.Time
	return c.rsyslog("rsyslog-bulk.conf", url, "", func() (time.Time, bool) {
		if time.Since(asked) < 200*time.Millisecond {
			return asked, false
		}
		asked = time.Now()
		var stats indexStats
		err := call(http.MethodGet, url+ownIndices+"/_stats/indexing", "", &stats)
		return asked, err == nil && stats.All.Primaries.Indexing.Total >= c.want.documents
	})
}
