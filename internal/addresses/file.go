package addresses

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"sync"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxLineBytes leaves room for a whole list on one line.
const maxLineBytes = 16 << 20

var (
	spacedRange = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`([0-9a-fA-F:])\s*[-–]\s*(\d+\.\d+\.\d|[0-9a-fA-F]*:[0-9a-fA-F]*:)`)
	})
	// addressLike tells a mistyped address from a label, a date or a time beside one.
	addressLike = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\d+(\.\w*\**){3}|^[\d.]+\*|^\d+\.[\d.]+/|^[0-9a-fA-F:]*::|^([0-9a-fA-F]+:){3}`)
	})
)

func wordsOf(line string) []string {
	if strings.ContainsAny(line, "-–") {
		line = spacedRange().ReplaceAllString(line, "$1-$2")
	}
	return strings.FieldsFunc(line, func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(",;|\"'“”()\uFEFF\u200B", r)
	})
}

// addFile reads addresses from anywhere on a line, so that labels, comments and
// a spreadsheet's other columns do no harm. Only a title may have none.
func (l *List) addFile(entry, path string) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w, and there is no file %s", notAnAddress(entry), path)
	} else if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(transform.NewReader(file, textunicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLineBytes)
	var title error
	begun, number := false, 0
	for lines.Scan() {
		for line := range strings.SplitSeq(lines.Text(), "\r") {
			number++
			found, stray, mistyped := l.addLine(line)
			switch {
			case mistyped || stray != "" && !found && begun:
				return fmt.Errorf("%s:%d: %w; start a comment with #", path, number, notAnAddress(stray))
			case found:
				begun, title = true, nil
			case stray != "" && title == nil:
				title = fmt.Errorf("%s:%d: %w", path, number, notAnAddress(stray))
			}
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return title
}

// addLine returns whether it found an address, and a word that is none.
func (l *List) addLine(line string) (found bool, stray string, mistyped bool) {
	line, _, _ = strings.Cut(line, "#")
	line, _, _ = strings.Cut(line, "//")
	for _, word := range wordsOf(line) {
		switch {
		case l.addWord(word):
			found = true
		case addressLike().MatchString(word) || found && (word[0] == '/' || word == "to"):
			return found, word, true
		case stray == "":
			stray = word
		}
	}
	return found, stray, false
}
