package cluster

import (
	"slices"
	"strings"
	"time"
)

const (
	dayLayout = "2006.01.02"
	undated   = "undated"
)

// Names makes and reads the names of indices: PREFIX-DATASET-2006.01.02 and PREFIX-DATASET-undated.
type Names struct{ Prefix string }

func (n Names) stem(dataset string) string { return n.Prefix + "-" + strings.ToLower(dataset) + "-" }

// Daily names the index of a dataset's events on the UTC day of t.
func (n Names) Daily(dataset string, t time.Time) string {
	return n.stem(dataset) + t.UTC().Format(dayLayout)
}

// Undated names the index of the events that have no time of their own. Ids
// are unique only within an index, so a repeat on another day must go there too.
func (n Names) Undated(dataset string) string { return n.stem(dataset) + undated }

// Pattern matches a dataset's indices, and those of datasets whose names go on after a dash.
func (n Names) Pattern(dataset string) string { return n.stem(dataset) + "*" }

// Parse reads an index's name. The day is zero for an undated index.
func (n Names) Parse(index string) (dataset string, day time.Time, ok bool) {
	rest, ok := strings.CutPrefix(index, n.Prefix+"-")
	dash := strings.LastIndexByte(rest, '-')
	if !ok || dash < 1 {
		return "", time.Time{}, false
	}
	day, err := time.Parse(dayLayout, rest[dash+1:])
	return rest[:dash], day, err == nil || rest[dash+1:] == undated
}

// Only takes the indices that a dataset's Pattern matches, and returns the
// dataset's own and a short expression that matches just those.
func (n Names) Only(dataset string, matched []string) (own, expression []string) {
	expression = []string{n.Pattern(dataset)}
	for _, index := range matched {
		other, _, ok := n.Parse(index)
		switch {
		case !ok:
			expression = append(expression, "-"+index)
		case other == strings.ToLower(dataset):
			own = append(own, index)
		case !slices.Contains(expression, "-"+n.Pattern(other)):
			expression = append(expression, "-"+n.Pattern(other))
		}
	}
	return own, expression
}
