//go:build bench

// Command plain is a yardstick: hpcloud/tail, vjeantet/grok and esutil.BulkIndexer joined in the plain way.
// It is behind a tag because esutil brings in the whole typed API, which takes minutes to compile.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/elastic/go-elasticsearch/v8"
	"github.com/elastic/go-elasticsearch/v8/esutil"
	"github.com/hpcloud/tail"
	"github.com/vjeantet/grok"
)

func main() {
	if err := ship(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func ship(path, url string) error {
	parser, err := grok.NewWithConfig(&grok.Config{NamedCapturesOnly: true})
	if err != nil {
		return err
	}
	client, err := elasticsearch.NewClient(elasticsearch.Config{Addresses: []string{url}}) //nolint:staticcheck // the usual way in
	if err != nil {
		return err
	}
	indexer, err := esutil.NewBulkIndexer(esutil.BulkIndexerConfig{Client: client, Index: "logs"})
	if err != nil {
		return err
	}
	log, err := tail.TailFile(path, tail.Config{MustExist: true})
	if err != nil {
		return err
	}
	for line := range log.Lines {
		fields, err := parser.Parse("%{COMBINEDAPACHELOG}", line.Text)
		if err != nil {
			return err
		}
		document, err := json.Marshal(fields)
		if err != nil {
			return err
		}
		if err := indexer.Add(context.Background(), esutil.BulkIndexerItem{Action: "index", Body: bytes.NewReader(document)}); err != nil {
			return err
		}
	}
	return indexer.Close(context.Background())
}
