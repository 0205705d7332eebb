package geoip_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"earshot/filters/filtertest"
	_ "earshot/filters/geoip"
	"earshot/internal/testenv"
	"earshot/internal/testenv/opensearch"
)

func TestBadOptions(t *testing.T) {
	filtertest.Refuses(t, map[string]string{
		`- geoip: geoip.go`: `expected an unpacked .mmdb file`,
	})
}

// database returns one of the GeoLite2 files that come with OpenSearch.
func database(tb testing.TB, kind string) string {
	dir, err := opensearch.ModuleDir(tb.Context(), "ingest-geoip")
	if errors.Is(err, opensearch.ErrUnavailable) {
		testenv.Missing(tb, "no GeoLite2 database: %v", err)
	} else if err != nil {
		tb.Fatal(err)
	}
	return filepath.Join(dir, "GeoLite2-"+kind+".mmdb")
}

func TestLookUps(t *testing.T) {
	use := func(kind, fields string) string {
		return "- geoip: {field: message, database: " + database(t, kind) + ", fields: [" + fields + "]}"
	}
	filtertest.Expect(t, []filtertest.Case{
		{Filters: use("Country", "country"), Line: "::ffff:128.101.101.101", Want: `{"message":"::ffff:128.101.101.101","country":"US"}`},
		{Filters: use("Country", "country, continent"), Line: "2001:200::1", Want: `{"message":"2001:200::1","country":"JP","continent":"AS"}`},
		{Filters: use("Country", "country"), Line: "10.0.0.1", Want: `{"message":"10.0.0.1"}`},
		{Filters: use("City", "region, metro_code"), Line: "128.101.101.101", Want: `{"message":"128.101.101.101","region":"MN","metro_code":613}`},
		{Filters: use("ASN", "asn"), Line: "128.101.101.101", Want: `{"message":"128.101.101.101","asn":217}`},
	})
	filtertest.Refuses(t, map[string]string{use("ASN", "country"): "which has no country"})
}

func BenchmarkGeoIP(b *testing.B) {
	var lines []string
	for i := range 4096 {
		lines = append(lines, fmt.Sprintf("%d.%d.%d.1", 11+i%113, i%251, i%241))
	}
	filtertest.Benchmark(b, "- geoip: {field: message, database: "+database(b, "Country")+"}", lines)
}
