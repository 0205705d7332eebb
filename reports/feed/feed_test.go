package feed

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func rss(items ...string) string {
	return `<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0" xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd"><channel><title> Café
Talk </title><item>` + strings.Join(items, "</item><item>") + "</item></channel></rss>"
}

func load(t *testing.T, text string) Catalog {
	t.Helper()
	path := filepath.Join(t.TempDir(), "feed.xml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	catalog, err := Load(t.Context(), []string{path}, time.FixedZone("", 2*3600))
	if err != nil {
		t.Fatal(err)
	}
	return catalog
}

func TestEnclosuresBehindPrefixes(t *testing.T) {
	for _, address := range []string{
		"https://media.example.org/audio/ep%201.mp3?context=news&amp;via=rss",
		"/audio/ep 1.mp3",
		"https://count.example.net/redirect.mp3/media.example.org/audio/ep%201.mp3",
		"https://a.example.net/e/b.example.net/track/AB12/https://media.example.org:8443/audio/ep%201.mp3#t=5",
		"https://a.example.net/play/1/https%3A%2F%2Fmedia.example.org%2Faudio%2Fep%25201.mp3%3Fx%3D1",
		"https://a.example.net/r?id=4&amp;url=https%3A%2F%2Fmedia.example.org%2Faudio%2Fep%25201.mp3",
		"https://a.example.net/p/192.0.2.1/audio/ep%201.mp3",
	} {
		catalog := load(t, rss(`<title>One</title><enclosure url="`+address+`"/>`))
		if _, bare := catalog["/ep 1.mp3"]; catalog["/audio/ep 1.mp3"] != (Episode{Show: "Café Talk", Title: "One"}) || bare {
			t.Errorf("%s gave %v", address, catalog)
		}
	}
	catalog := load(t, rss(`<title>Nested</title><enclosure url="http://example.org/show.one/a.mp3"/>`, `<title>Own</title><enclosure url="http://example.org/a.mp3"/>`))
	if catalog["/a.mp3"].Title != "Own" {
		t.Errorf("a guess won over a file's own path: %v", catalog)
	}
}

func TestSpellings(t *testing.T) {
	for text, want := range map[string]float64{
		"3725": 3725, "62:05": 3725, "01:02:05": 3725, " 1:02:05.5 ": 3725.5, "1h 2m 5s": 3725, "62 min": 3720, "PT1H2M5S": 3725,
		"1 hour 2 minutes": 3720, "": 0, "soon": 0, "-5": 0, "1:2:3:4": 0, "NaN": 0,
	} {
		if got := seconds(text); got != want {
			t.Errorf("the duration %q gave %v", text, got)
		}
	}
	for text, want := range map[string]int64{"12000000": 12e6, "12,000,000": 12e6, " 12 MB": 12e6, "0": 0, "1024": 0, "12000": 0, "12.000.000": 0, "": 0} {
		if got := load(t, rss(`<itunes:duration>600</itunes:duration><enclosure url="/a" length="`+text+`"/>`))["/a"].Size; got != want {
			t.Errorf("the size %q gave %v", text, got)
		}
	}
	for _, text := range []string{
		"Mon, 05 Oct 2026 17:00:00 GMT", "Mon, 05 Oct 2026 10:00:00 PDT", "Mon, 5 Oct 2026 13:00:00 -0400", "2026-10-05T17:00:00Z", "2026-10-05 19:00:00",
		"Mon,\u00a005 Oct 2026 17:00:00 GMT",
	} {
		if got := load(t, rss(`<pubDate>`+text+`</pubDate><enclosure url="/a"/>`))["/a"].Published; got.UTC().Format(time.DateTime) != "2026-10-05 17:00:00" {
			t.Errorf("the time %q gave %v", text, got)
		}
	}
}

func TestEncodings(t *testing.T) {
	text := rss(`<enclosure url="/a"/>`)
	encoder := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	resaved, _ := encoder.String(text)
	declared, _ := encoder.String(strings.Replace(text, "UTF-8", "UTF-16", 1))
	for name, text := range map[string]string{
		"BOM": "\uFEFF" + text, "saved as UTF-16": resaved, "declared as UTF-16": declared, "blank lines": "\r\n\r\n" + text,
		"Latin-1": strings.NewReplacer("UTF-8", "ISO-8859-1", "é", "\xe9").Replace(text),
	} {
		t.Run(name, func(t *testing.T) {
			if got := load(t, text)["/a"].Show; got != "Café Talk" {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestURLsKeepTheirSecrets(t *testing.T) {
	defer func(limit int64) { maxBytes = limit }(maxBytes)
	maxBytes = 1 << 20
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch strings.TrimPrefix(r.URL.Path, "/hunter2/") {
		case "feed":
			fmt.Fprint(w, rss(`<title>One</title><enclosure url="/a"/>`))
		case "page":
			fmt.Fprint(w, "<html>hunter2</html>")
		case "loop":
			http.Redirect(w, r, r.URL.String(), http.StatusFound)
		case "astray":
			w.Header().Set("Location", "/%zz/hunter2")
			w.WriteHeader(http.StatusFound)
		case "huge":
			_, _ = io.Copy(w, bytes.NewReader(make([]byte, maxBytes+1)))
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	base := strings.Replace(server.URL, "//", "//me:hunter2@", 1) + "/hunter2/"
	if catalog, err := Load(t.Context(), []string{base + "feed"}, time.UTC); err != nil || catalog["/a"].Title != "One" {
		t.Errorf("got %v, %v", catalog, err)
	}
	for path, want := range map[string]string{
		"page": "expected an RSS", "loop": "redirects", "astray": "invalid URL", "huge": "1 MiB", "gone": "404", "%zz": "not a valid URL",
	} {
		_, err := Load(t.Context(), []string{base + path + "?token=hunter2"}, time.UTC)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v", path, err)
		}
	}
}

func FuzzEnclosure(f *testing.F) {
	f.Add("https://a.example.net/e/b.example.org/a%20b.mp3?u=http%3A%2F%2Fc.example%2Fd", "1:02:05")
	f.Fuzz(func(t *testing.T, address, duration string) {
		own, nested := requestPaths(address)
		if n := seconds(duration); !(n >= 0) || own[0] != '/' || len(nested) > maxNested {
			t.Errorf("got %v, %q and %d paths", n, own, len(nested))
		}
	})
}
