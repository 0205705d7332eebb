package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	markdownLink = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	codeSpan     = regexp.MustCompile("`[^`\n]*`")
	notInAnchor  = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestRelativeLinksResolve(t *testing.T) {
	for _, page := range Pages(t) {
		for _, link := range markdownLink.FindAllStringSubmatch(codeSpan.ReplaceAllString(page.Prose, "x"), -1) {
			if strings.Contains(link[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link[1], "#")
			path, target := filepath.Join(Root, filepath.Dir(page.Name), file), page
			if _, err := os.Stat(path); err != nil {
				t.Errorf("%s links to %s, which does not exist", page.Name, link[1])
				continue
			}
			if file != "" && anchor != "" {
				target = Read(t, path)
			}
			if anchor != "" && !slices.ContainsFunc(target.Headings, func(heading string) bool {
				return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading), ""), " ", "-") == anchor
			}) {
				t.Errorf("%s links to %s, which is no heading", page.Name, link[1])
			}
		}
	}
}
