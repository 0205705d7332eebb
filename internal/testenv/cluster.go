package testenv

import (
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"earshot/internal/testenv/opensearch"
)

// OpenSearch returns the URL of a real cluster: the one in EARSHOT_TEST_ES, which
// `make test` starts for all packages, or else one that lasts for this test.
func OpenSearch(t testing.TB) string {
	t.Helper()
	if url := os.Getenv(opensearch.URLVariable); url != "" {
		return url
	}
	return PrivateOpenSearch(t).URL
}

// PrivateOpenSearch starts a cluster that the test may stop and restart. It takes some 20 s.
func PrivateOpenSearch(t testing.TB) *opensearch.Node {
	t.Helper()
	node, err := opensearch.New(t.Context())
	if errors.Is(err, opensearch.ErrUnavailable) {
		Missing(t, "%v", err)
	}
	must(t, err)
	t.Cleanup(func() { must(t, node.Close()) })
	must(t, node.Start(t.Context()))
	return node
}

// IndexPrefix returns an index_prefix that is the test's own, and deletes its indices and templates afterwards.
func IndexPrefix(t testing.TB, url string) string {
	t.Helper()
	prefix := "test" + strings.ToLower(rand.Text()[:10])
	t.Cleanup(func() {
		_, names := Call(t, http.MethodGet, url+"/_cat/indices/"+prefix+"*?h=index&expand_wildcards=all", "")
		for name := range strings.FieldsSeq(names) {
			Call(t, http.MethodDelete, url+"/"+name, "")
		}
		Call(t, http.MethodDelete, url+"/_index_template/"+prefix+"*", "")
	})
	return prefix
}

// Call makes one HTTP request with a JSON body, and returns the reply's status and body.
func Call(t testing.TB, method, url, body string) (int, string) {
	t.Helper()
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	must(t, err)
	request.Header.Set("Content-Type", "application/json")
	reply, err := http.DefaultClient.Do(request)
	must(t, err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	must(t, err)
	return reply.StatusCode, string(text)
}
