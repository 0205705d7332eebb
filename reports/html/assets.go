package html

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"net/http"
	"regexp"
	"strings"
)

//go:embed assets third_party/*/*.js
var files embed.FS

const (
	stylesheet   = "assets/style.css"
	chartLibrary = "third_party/chart.js/chart.umd.min.js"
	cloudLibrary = "third_party/chartjs-chart-wordcloud/index.umd.min.js"
	// themeScript runs before the first paint, so it is no module.
	themeScript = "assets/theme.js"
)

// Policy is the content security policy of served pages.
const Policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Assets serves the scripts and styles of served pages, which look for them under static/.
func Assets() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, err := files.ReadFile(r.URL.Path)
		if err != nil {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("ETag", `"`+digest(string(content))+`"`)
		w.Header().Set("Cache-Control", "no-cache")
		http.ServeFileFS(w, r, files, r.URL.Path)
	})
}

// head is what a document loads: by URL, or inline under a Policy that allows nothing else.
type head struct {
	Policy string
	Tags   template.HTML
}

func (d *Document) head() head {
	served := d.Controls != nil
	names := []string{stylesheet, themeScript}
	if served || d.has(func(*Chart) bool { return true }) {
		names = append(names, chartLibrary)
	}
	if d.has(func(c *Chart) bool { return c.Kind == Cloud }) {
		names = append(names, cloudLibrary)
	}
	if served {
		return linked(append(names, "assets/charts.js", "assets/regions.js", "assets/print.js", "assets/controls.js", "assets/refresh.js"))
	}
	return inlined(append(names, "assets/tabs.js", "assets/charts.js", "assets/regions.js", "assets/print.js"))
}

func scriptType(name string) string {
	if name == themeScript || strings.HasPrefix(name, "third_party/") {
		return ""
	}
	return ` type="module"`
}

func linked(names []string) head {
	var tags strings.Builder
	for _, name := range names {
		if name == stylesheet {
			fmt.Fprintf(&tags, "<link rel=\"stylesheet\" href=\"static/%s\">\n", name)
		} else {
			fmt.Fprintf(&tags, "<script%s src=\"static/%s\"></script>\n", scriptType(name), name)
		}
	}
	return head{Tags: template.HTML(tags.String())}
}

func inlined(names []string) head {
	var tags, styles, scripts strings.Builder
	sourceMap := regexp.MustCompile(`(?m)^//# sourceMappingURL=.*$`)
	for _, name := range names {
		raw, _ := files.ReadFile(name) // the names are constants
		content := sourceMap.ReplaceAllString(string(raw), "")
		if name == stylesheet {
			fmt.Fprintf(&tags, "<style>%s</style>\n", content)
			fmt.Fprintf(&styles, " 'sha256-%s'", digest(content))
		} else {
			fmt.Fprintf(&tags, "<script%s>%s</script>\n", scriptType(name), content)
			fmt.Fprintf(&scripts, " 'sha256-%s'", digest(content))
		}
	}
	return head{
		Policy: fmt.Sprintf("default-src 'none'; script-src%s; style-src%s; img-src data:; form-action 'none'; base-uri 'none'", &scripts, &styles),
		Tags:   template.HTML(tags.String()),
	}
}

func digest(content string) string {
	sum := sha256.Sum256([]byte(content))
	return base64.StdEncoding.EncodeToString(sum[:])
}
