package reports

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"earshot/internal/cli"
	"earshot/internal/config"
	"earshot/reports/format"
	"earshot/reports/query"
)

// maxMovingAverage is over a month of ten-minute periods.
const maxMovingAverage = 5000

// Validate refuses a request that the report could not run on any data.
func (r *Report) Validate(request Request) error {
	_, err := r.newJob(request, time.Now())
	return err
}

// newJob checks a request, and resolves all of it that needs no data.
func (r *Report) newJob(request Request, now time.Time) (*Job, error) {
	if err := r.dropUnused(&request); err != nil {
		return nil, err
	}
	request.Dataset = cmp.Or(request.Dataset, r.Dataset)
	if r.fixedBy != nil {
		request.By = r.fixedBy
	}
	j := &Job{Request: request, Now: now.In(request.Zone.Location()), report: r}
	err := cmp.Or(format.Check(j.Format), j.checkNumbers(), j.parseRange(), j.parseMoment(), j.parseEvery(), j.parseWhere(), j.checkBy())
	if err == nil && r.Check != nil {
		err = r.Check(&j.Request)
	}
	return j, cli.Usage(err)
}

// dropUnused forgets the defaults that the report has no use for, and refuses such options if they were asked for.
func (r *Report) dropUnused(request *Request) error {
	builtIn := NewRequest()
	for _, option := range Options() {
		if r.Takes(option.Flag) {
			continue
		}
		if request.Given(option.Flag) {
			return r.refuse(option.Flag)
		}
		option.in(request).Set(option.in(&builtIn))
	}
	return nil
}

func (r *Report) refuse(flag string) error {
	var users []string
	for _, other := range All() {
		if other.Takes(flag) {
			users = append(users, other.Name)
		}
	}
	return usagef("report %s does not use --%s, which is for %s", r.Name, flag, strings.Join(users, ", "))
}

func (j *Job) checkNumbers() error {
	switch {
	case j.Top < 0:
		return fmt.Errorf("--top: expected a number of groups, found %d", j.Top)
	case j.MovingAverage < 0 || j.MovingAverage > maxMovingAverage:
		return fmt.Errorf("--moving-average: expected 1 to %d periods, found %d", maxMovingAverage, j.MovingAverage)
	}
	return nil
}

func (j *Job) parseRange() error {
	// What was asked for replaces a default that says the same another way.
	if !j.Given("range") && (j.Given("from") || j.Given("to")) {
		j.Range = ""
	}
	if j.Range != "" {
		if j.Given("from") || j.Given("to") {
			return errors.New("give either --range, or --from and --to")
		}
		whole, err := parseStretch(j.Range, j.Now)
		if err == nil && whole.end.IsZero() {
			err = fmt.Errorf("%q is a moment; expected a day, week, month or year", j.Range)
		}
		j.Start, j.End = whole.start, whole.end
		return config.At("--range", err)
	}
	var err error
	if j.From != "" {
		if j.Start, err = ParseTime(j.From, j.Now); err != nil {
			return fmt.Errorf("--from: %w", err)
		}
	}
	if j.To != "" {
		if j.End, err = ParseTime(j.To, j.Now); err != nil {
			return fmt.Errorf("--to: %w", err)
		}
		if !j.Start.Before(j.End) {
			return fmt.Errorf("--to (%s) must be later than --from (%s), since it is not part of the range; for one whole day or month, use --range",
				j.Moment(j.End), j.Moment(j.Start))
		}
	}
	j.Start, j.End = j.Start.Truncate(time.Millisecond), j.End.Truncate(time.Millisecond)
	return nil
}

// wholeRange is the --every that makes one period of the range.
const wholeRange = "all"

func (j *Job) parseEvery() error {
	j.Every = strings.ToLower(cmp.Or(j.Every, j.report.Every, j.report.fixedEvery, wholeRange))
	j.Every = cmp.Or(map[string]string{"1h": "hour", "1d": "day", "1w": "week"}[j.Every], j.Every)
	if units := []string{"10m", "hour", "day", "week", "month", wholeRange}; !slices.Contains(units, j.Every) {
		return fmt.Errorf("--every: %w", config.Unknown("period", j.Every, units))
	}
	if j.Every != wholeRange {
		j.calendar = &query.Period{Unit: query.Unit(j.Every), Zone: j.Zone.Location()}
	} else if j.Given("change") && j.Change || j.Given("moving-average") && j.MovingAverage > 0 {
		return errors.New("--change and --moving-average compare periods; choose them with --every")
	}
	return nil
}

func (j *Job) checkBy() error {
	for i, name := range j.By {
		if slices.Contains(j.By[:i], name) {
			return fmt.Errorf("--by names %s twice", name)
		}
		if _, declared := j.report.dimension(name); !declared && !j.report.AnyField {
			return fmt.Errorf("--by: %w", config.Unknown("dimension", name, j.report.DimensionNames()))
		}
	}
	return nil
}
