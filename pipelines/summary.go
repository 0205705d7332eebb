package pipelines

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// Summary says in a few lines what became of the pipeline's events.
func (s Status) Summary() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s read%s%s\n", s.Name, humanize.Comma(s.Read), breakdown("failed", s.Failed), breakdown("dropped", s.Dropped))
	for _, output := range s.Outputs {
		fmt.Fprintf(&text, "  %s: %s written", output.ID, humanize.Comma(output.Written))
		if output.Duplicates > 0 {
			fmt.Fprintf(&text, ", %s already present", humanize.Comma(output.Duplicates))
		}
		if output.DeadLetters > 0 {
			fmt.Fprintf(&text, ", %s refused and kept in %s", humanize.Comma(output.DeadLetters), output.DeadLetterFile)
		}
		if output.SpoolBytes > 0 {
			fmt.Fprintf(&text, ", %s waiting in the spool", humanize.IBytes(uint64(output.SpoolBytes)))
		}
		text.WriteByte('\n')
	}
	if len(s.Examples) > 0 {
		example := s.Examples[0]
		fmt.Fprintf(&text, "  first failure: %s:%d: %s: %q\n", example.Origin, example.Line, example.Tag, example.Text)
	}
	return text.String()
}

func breakdown(what string, counts map[string]int64) string {
	if len(counts) == 0 {
		return ""
	}
	return ", " + Breakdown(what, counts)
}

// Breakdown words a total and its parts, as in "3 failed (_grokparsefailure 3)".
func Breakdown(what string, counts map[string]int64) string {
	var total int64
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		total += counts[key]
		parts = append(parts, key+" "+humanize.Comma(counts[key]))
	}
	if total == 0 {
		return "0 " + what
	}
	return fmt.Sprintf("%s %s (%s)", humanize.Comma(total), what, strings.Join(parts, ", "))
}
