package logstash

import (
	"errors"
	"testing"

	"earshot/internal/testenv"
	"earshot/internal/testenv/opensearch"
)

func TestGeoIPHasLogstashsNames(t *testing.T) {
	dir, err := opensearch.ModuleDir(t.Context(), "ingest-geoip")
	if errors.Is(err, opensearch.ErrUnavailable) {
		testenv.Missing(t, "no GeoLite2 database: %v", err)
	} else if err != nil {
		t.Fatal(err)
	}
	result, err := convertText(ends + `filter {
		geoip { source => "message" database => "` + dir + `/GeoLite2-City.mmdb" add_field => { "where" => "%{[geoip][region_code]}" } }
		if [geoip][location][lat] > 40 { geoip { source => "message" target => "[a][b]" fields => ["asn"] database => "` + dir + `/GeoLite2-ASN.mmdb" } }
	}`)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, result.YAML, `
- {input: 128.101.101.101, expect: {geoip.ip: 128.101.101.101, geoip.country_code2: US, geoip.country: null, geoip.dma_code: 613, where: MN, a.b.asn: 217, tags: null}}
- {input: 10.0.0.1, exact: true, expect: {message: 10.0.0.1, tags: [_geoip_lookup_failure]}}
`)
}
