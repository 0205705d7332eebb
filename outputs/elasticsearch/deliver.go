package elasticsearch

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/tidwall/gjson"

	"earshot/event"
	"earshot/internal/cluster"
)

// maxRepairs bounds the rounds for one bulk: a cluster names one misfit field of a document at a time.
const maxRepairs = 32

var (
	bulkReplyFields = []string{"errors", "items.*.status", "items.*.error"}
	mappingErrors   = []string{"mapper_parsing_exception", "document_parsing_exception", "illegal_argument_exception"}
)

// deliver sends a bulk. After an error it holds just the items that must be sent again.
func (o *output) deliver(ctx context.Context, b *bulk) error {
	var again bulk
	err := o.send(ctx, b, &again, 0)
	if err != nil {
		// A new body, too, because net/http may still be reading the old one.
		b.body, b.items = again.body, again.items
	}
	return err
}

// send settles what it can of a bulk without waiting, and adds the rest to again. It fails if there is a rest.
func (o *output) send(ctx context.Context, b, again *bulk, repairs int) error {
	err := o.client.Send(ctx, esapi.BulkRequest{
		Body: bytes.NewReader(b.body), FilterPath: bulkReplyFields, Header: http.Header{"Content-Type": {"application/x-ndjson"}},
	}, &b.reply)
	if cluster.HasStatus(err, http.StatusRequestEntityTooLarge) {
		return o.split(ctx, b, again, repairs)
	}
	var results []gjson.Result
	if err == nil {
		reply := event.View(b.reply.Bytes())
		if gjson.Get(reply, "errors").Type == gjson.False {
			o.env.Tally.Written.Add(int64(len(b.items)))
			return nil
		}
		if results = gjson.Get(reply, "items").Array(); len(results) != len(b.items) {
			err = fmt.Errorf("%s answered for %d of %d events; is it Elasticsearch or OpenSearch?", o.client, len(results), len(b.items)) //nolint:revive,staticcheck // a question
		}
	}
	if err != nil {
		again.copyAll(b, b.items)
		return err
	}
	repaired, err := o.settle(b, results, again, repairs < maxRepairs)
	if len(repaired.items) > 0 {
		err = cmp.Or(o.send(ctx, repaired, again, repairs+1), err)
	}
	return err
}

// split sends a bulk that was too large in halves, and makes the next ones smaller.
func (o *output) split(ctx context.Context, b, again *bulk, repairs int) (err error) {
	whole := bulk{body: b.body, items: b.items}
	b.body = nil // not to be reused: the refusal may have come while net/http was still reading it
	if len(whole.items) == 1 {
		o.deadLetter(&whole, whole.items[0], "413: the event alone is larger than the cluster, or a proxy before it, accepts")
		return nil
	}
	if size := int64(len(whole.body)); size/2 < o.bulkSize.Load() && len(whole.items) > event.BatchEvents {
		o.bulkSize.Store(size / 2)
	}
	for items := range slices.Chunk(whole.items, (len(whole.items)+1)/2) {
		if err != nil {
			again.copyAll(&whole, items)
			continue
		}
		var half bulk
		half.copyAll(&whole, items)
		err = o.send(ctx, &half, again, repairs)
	}
	return err
}

// settle acts on each item's result, and returns the documents that it repaired.
func (o *output) settle(b *bulk, results []gjson.Result, again *bulk, mayRepair bool) (*bulk, error) {
	statuses := make([]int, len(results))
	for i := range results {
		results[i].ForEach(func(_, result gjson.Result) bool { // under the action's name
			results[i], statuses[i] = result, int(result.Get("status").Int())
			return false
		})
	}
	someStored := slices.ContainsFunc(statuses, func(status int) bool { return status/100 == 2 || status == http.StatusConflict })
	var repaired bulk
	var written, duplicates int64
	var refusal error
	for i, it := range b.items {
		if status := statuses[i]; status/100 == 2 {
			written++
			continue
		} else if status == http.StatusConflict {
			duplicates++
			continue
		}
		failure := results[i].Get("error")
		switch {
		case isPassing(statuses[i]) || isMisconfiguration(statuses[i], failure) && !someStored:
			again.copyItem(b, it)
			if refusal == nil {
				refusal = &cluster.StatusError{Address: o.client.String(), Status: statuses[i], Reason: cluster.Reason(failure)}
			}
		case mayRepair && repaired.addRepaired(b, it, failure):
		default:
			o.deadLetter(b, it, fmt.Sprintf("%d %s", statuses[i], cluster.Reason(failure)))
		}
	}
	o.env.Tally.Written.Add(written)
	o.env.Tally.Duplicates.Add(duplicates)
	return &repaired, refusal
}

// isPassing is true of overload, a full disk and a shard that is not ready.
func isPassing(status int) bool {
	return status == http.StatusTooManyRequests || status == http.StatusRequestTimeout || status/100 != 4
}

// isMisconfiguration is true of refusals that are likely to meet every event: no
// privilege, no automatic indices, no room for another shard. A block is on one index.
func isMisconfiguration(status int, failure gjson.Result) bool {
	if status == http.StatusBadRequest {
		return strings.Contains(failure.Get("reason").Str, "this action would add")
	}
	return status <= http.StatusNotFound && failure.Get("type").Str != "cluster_block_exception"
}

// addRepaired adds an item that was refused for a field's type, if that can be mended.
func (b *bulk) addRepaired(from *bulk, it item, failure gjson.Result) bool {
	if !slices.Contains(mappingErrors, failure.Get("type").Str) {
		return false
	}
	document, changed := repair(from.document(it), namedFields(failure))
	if changed {
		b.copyItem(from, it)
		b.rewriteLast(document)
	}
	return changed
}

func (b *bulk) copyAll(from *bulk, items []item) {
	for _, it := range items {
		b.copyItem(from, it)
	}
}

func (o *output) deadLetter(b *bulk, it item, reason string) {
	o.env.DeadLetters.Add(it.id, it.dated, b.encoded(it), reason)
}
