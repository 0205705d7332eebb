package importer

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"earshot/event"
	"earshot/filters/preset"
	"earshot/internal/lines"
	"earshot/pipelines"
)

const (
	// trialSize records are tried at a time, and a format gets up to maxTrials tries
	// and maxTrialBytes, so that a log may begin with rubbish.
	trialSize     = 32
	maxTrials     = 300
	maxTrialBytes = 8 << 20
)

// try scores a recipe on the log's first records, going on while none parses.
func try(ctx context.Context, log *logFile, r recipe, judge *trial, trials int) (total score) {
	size := 0
	for b, err := range lines.Until(ctx, log.peek(r)) {
		if err != nil {
			break // the import reports it
		}
		for some := range slices.Chunk(b.Events, trialSize) {
			s := judge.tally(some)
			if total.failed == 0 {
				total.example, total.bareCR = s.example, s.bareCR
			}
			total.parsed, total.failed, total.dated = total.parsed+s.parsed, total.failed+s.failed, total.dated+s.dated
			for _, e := range some {
				size += len(e.Raw())
			}
			if trials--; total.parsed > 0 || trials == 0 || size > maxTrialBytes {
				return total
			}
		}
	}
	return total
}

// fewLines that all fail are more likely damaged than of an unknown format, when other files parse.
const fewLines = 3

// checkFormats stops an import that would store little but failures.
func (j *job) checkFormats(ctx context.Context, judge *trial) error {
	var doubtful error
	anyParsed := false
	for _, log := range j.logs {
		s := try(ctx, log, j.recipe, judge, maxTrials)
		anyParsed = anyParsed || s.parsed > 0
		if s.failed <= s.parsed {
			if err := j.checkDated(ctx, log, s); err != nil {
				return err
			}
			continue
		}
		if s.parsed == 0 && (s.failed > fewLines || len(j.logs) == 1) && j.onlyFiltersFail(ctx, log) {
			return fmt.Errorf("%s fits --format %s, but %s fails on all of its first %d records, so nothing was stored. For example\n  %s\n%s",
				log.name, j.recipe.format.Format, j.flags.Filters, s.failed, describe(s.example),
				"Give `on_failure: ignore` to a filter that only some records match; or --force keeps them as failures.")
		}
		likely, found := guessFormat(ctx, log, j.flags.FormatFlags)
		found = found && (likely.Format != j.recipe.format.Format || likely.TimeField != j.flags.TimeField)
		switch {
		case found && (s.parsed == 0 || likely.Format != anyJSON), s.parsed == 0 && s.failed > fewLines:
			return j.wrongFormat(log, s, likely, found)
		case s.parsed == 0 && doubtful == nil:
			doubtful = j.wrongFormat(log, s, likely, found)
		}
	}
	if anyParsed {
		return ctx.Err()
	}
	return errors.Join(doubtful, ctx.Err())
}

// onlyFiltersFail reports whether the format parses a log that fails once --filters is added.
func (j *job) onlyFiltersFail(ctx context.Context, log *logFile) bool {
	if j.flags.Filters == "" || j.recipe.pipeline != "" || j.recipe.format.Format == "none" {
		return false
	}
	bare := tryFormat(ctx, log, j.recipe.format)
	return bare.parsed > bare.failed
}

// checkDated keeps a forgotten --time-field from filing a whole archive under today.
func (j *job) checkDated(ctx context.Context, log *logFile, s score) error {
	if s.parsed == 0 || s.dated > 0 || j.recipe.format.Format != anyJSON || j.recipe.pipeline != "" {
		return nil
	}
	likely, found := guessJSON(ctx, log, j.flags.FormatFlags)
	if found && likely.TimeField != "" {
		return fmt.Errorf("%s: its records have no @timestamp, so nothing was stored. Their time seems to be in %q: use --time-field %s, or --force to store them at the time of import",
			log.name, likely.TimeField, shellWord(likely.TimeField))
	}
	j.undated = true
	return nil
}

func (j *job) wrongFormat(log *logFile, s score, likely FormatFlags, found bool) error {
	tried := "--format " + j.recipe.format.Format
	if j.recipe.pipeline != "" {
		tried = "pipeline " + j.recipe.pipeline
	}
	advice := "No built-in format fits. Give your nginx --log-format, or --format none with --filters of your own; or --force keeps the lines unparsed."
	switch {
	case found:
		advice = fmt.Sprintf("It looks like %s: use %s", likely.Format, likely.arguments(j.flags.Dataset == ""))
	case strings.Contains(s.example.Text, "\x00"):
		advice = "It is not text, or it is UTF-16 without a byte order mark: save it as UTF-8."
	case s.bareCR:
		advice = `Its lines seem to end in a bare carriage return: convert them, as with tr '\r' '\n'.`
	case s.example.Tag == "_dateparsefailure":
		advice = "The records' times cannot be read. Check --time-field and --time-format; or --force keeps the records without their times."
	}
	return fmt.Errorf("%s does not fit %s, so nothing was stored: %d of its first %d records fail, such as\n  %s\n%s",
		log.name, tried, s.failed, s.failed+s.parsed, describe(s.example), advice)
}

func (f FormatFlags) arguments(needsDataset bool) string {
	arguments := "--format " + f.Format
	if f.Format == anyJSON && needsDataset {
		arguments += " --dataset NAME"
	}
	if f.TimeField != "" {
		arguments += " --time-field " + shellWord(f.TimeField)
	}
	return arguments
}

// shellWord quotes text for a command that the user is to copy.
func shellWord(text string) string {
	if regexp.MustCompile(`^[\w@./:-]+$`).MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// guessFormat returns the format that parses the most of a log's first records, if that is over half.
// Any JSON fits ndjson, which is therefore the last resort.
func guessFormat(ctx context.Context, log *logFile, given FormatFlags) (best FormatFlags, found bool) {
	bestShare := 0.5
	for _, name := range preset.Names() {
		s := tryFormat(ctx, log, FormatFlags{Format: name})
		if share := float64(s.parsed) / float64(s.parsed+s.failed); name != anyJSON && share > bestShare {
			best, bestShare, found = FormatFlags{Format: name}, share, true
		}
	}
	if found {
		return best, true
	}
	return guessJSON(ctx, log, given)
}

// guessJSON returns ndjson if that fits, with the field that dates the records if there is one.
func guessJSON(ctx context.Context, log *logFile, given FormatFlags) (FormatFlags, bool) {
	plain := FormatFlags{Format: anyJSON}
	bare := tryFormat(ctx, log, plain)
	if bare.dated == 0 {
		for _, field := range timeFields(ctx, log) {
			format := FormatFlags{Format: anyJSON, TimeField: field, TimeFormat: given.TimeFormat, Zone: given.Zone}
			if s := tryFormat(ctx, log, format); s.dated > s.failed {
				return format, true
			}
		}
	}
	if bare.parsed > bare.failed && (given.TimeField == "" || bare.dated > 0) {
		return plain, true
	}
	return FormatFlags{}, false
}

// tryFormat scores nothing for a format that cannot be built without options.
func tryFormat(ctx context.Context, log *logFile, format FormatFlags) score {
	r, err := formatRecipe(format)
	if err != nil {
		return score{}
	}
	judge, err := newTrial(r.spec, pipelines.Settings{Once: true})
	if err != nil {
		return score{}
	}
	defer judge.close()
	return try(ctx, log, r, judge, 2)
}

// timeFields returns the first JSON record's fields that may hold its time, the likeliest first.
func timeFields(ctx context.Context, log *logFile) []string {
	ranks := []*regexp.Regexp{
		regexp.MustCompile(`(?i)^(time|timestamp|ts|date|datetime)$|created|captured`),
		regexp.MustCompile(`(?i)time|date|stamp|utc|when|_at$|_on$|^at$`),
	}
	record := gjson.Parse(firstRecord(ctx, log))
	var fields []string
	for _, rank := range ranks {
		for key, value := range record.ForEach {
			// A small number is a duration or a count, though it would pass for a time in 1970.
			if rank.MatchString(key.Str) && !slices.Contains(fields, key.Str) && (value.Type == gjson.String || value.Num > 1e8) {
				fields = append(fields, key.Str)
			}
		}
	}
	return fields
}

func firstRecord(ctx context.Context, log *logFile) string {
	for b, err := range lines.Until(ctx, log.peek(recipe{framing: framingOf(anyJSON)})) {
		if err == nil {
			return strings.Clone(b.Events[0].Get(event.Message).Text())
		}
	}
	return ""
}
