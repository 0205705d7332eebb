package http

import (
	"net/http"
	"slices"
	"strings"
)

// What Elasticsearch's clients ask before they write.
var questions = map[string]string{
	"": `{"name":"earshot","cluster_name":"earshot","cluster_uuid":"earshot","version":{"number":"8.19.0","build_flavor":"default"},` +
		`"tagline":"You Know, for Search"}`,
	"_cat/health":     `[{"status":"green"}]`,
	"_cluster/health": `{"cluster_name":"earshot","status":"green","timed_out":false}`,
	"_license":        `{"license":{"uid":"earshot","type":"basic","mode":"basic","status":"active"}}`,
	"_xpack":          `{"features":{"ilm":{"available":false,"enabled":false}},"license":{"type":"basic","mode":"basic","status":"active"}}`,
}

// What they set up first. None of it has any meaning here.
var setUp = []string{"_template", "_index_template", "_component_template", "_ilm", "_ingest", "_data_stream"}

func handshake(method string, path []string) (reply, bool) {
	asks := method == http.MethodGet || method == http.MethodHead
	if answer, known := questions[strings.Join(path, "/")]; known && asks {
		return reply{http.StatusOK, answer}, true
	}
	setsUp := len(path) > 1 && slices.Contains(setUp, path[0])
	switch {
	case setsUp && asks, len(path) == 1 && method == http.MethodHead: // it exists, so none is made
		return reply{http.StatusOK, `{}`}, true
	case setsUp:
		return reply{http.StatusOK, `{"acknowledged":true}`}, true
	default:
		return reply{}, false
	}
}
