package lines

import (
	"os"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Glob returns the paths that a pattern names; ** crosses folders. A path that
// exists is taken as it is spelled, whatever characters it has.
func Glob(pattern string) ([]string, error) {
	if _, err := os.Lstat(pattern); err == nil {
		return []string{pattern}, nil
	}
	if strings.Contains(pattern, "**") {
		return doublestar.FilepathGlob(pattern, doublestar.WithNoFollow()) // links to folders may form a loop
	}
	return doublestar.FilepathGlob(pattern)
}
