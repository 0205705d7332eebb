// Package delivery runs reports on a schedule, and sends them to files, webhooks and mailboxes.
package delivery

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"earshot/internal/config"
	"earshot/internal/schedule"
	"earshot/reports"
)

// Spec is one entry of the reports: section. It also takes every option of its report.
type Spec struct {
	Name     string        `yaml:"name" required:"true" doc:"Names the schedule in logs, metrics, mail and the data directory."`
	Report   string        `yaml:"report" required:"true" doc:"The report to run, such as downloads or overview."`
	Schedule schedule.Spec `yaml:"schedule" required:"true" doc:"When to run, as a cron expression in the report's zone. Relative ranges count from that time."`
	Webhook  *Webhook      `yaml:"webhook" doc:"Post the report to a URL."`
	Mail     *Mail         `yaml:"mail" doc:"Send the report by mail."`
	reports.Request

	node config.Node
}

// Locate implements config.Locator.
func (s *Spec) Locate(n config.Node) { s.node = n }

// build checks the spec, and lays its options over the defaults.
func (s *Spec) build(defaults reports.Request) (*task, error) {
	t := &task{name: s.Name, when: s.Schedule, request: s.WrittenIn(s.node).Over(defaults)}
	var problems []error
	if s.Name != "" && !regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`).MatchString(s.Name) {
		problems = append(problems, config.At("name", fmt.Errorf("expected up to 64 letters, digits, - and _, found %q", s.Name)))
	}
	if s.Out != "" {
		file, err := newFile(string(s.Out))
		t.targets, problems = append(t.targets, target{"file", file.send}), append(problems, config.At("out", err))
	}
	if s.Webhook != nil {
		t.targets, problems = append(t.targets, target{"webhook", s.Webhook.send}), append(problems, s.Webhook.check())
	}
	if s.Mail != nil {
		t.targets, problems = append(t.targets, target{"mail", s.Mail.send}), append(problems, s.Mail.check())
	}
	if len(t.targets) == 0 {
		problems = append(problems, errors.New("this report goes nowhere; give it out, webhook or mail"))
	}
	if !t.request.Given("format") {
		t.request.Format = s.usualFormat()
	}
	if s.Report != "" {
		var err error
		if t.report, err = reports.Find(s.Report); err == nil {
			problems = append(problems, t.report.Validate(t.request))
		}
		problems = append(problems, config.At("report", err))
	}
	return t, s.node.Place(errors.Join(problems...))
}

// usualFormat goes by the file's name, else by who reads the report.
func (s *Spec) usualFormat() string {
	switch extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(string(s.Out)), ".")); {
	case slices.Contains([]string{"csv", "json", "html"}, extension):
		return extension
	case extension == "txt":
		return "table"
	case s.Webhook != nil && s.Webhook.Body == "report":
		return "json"
	default:
		return "html"
	}
}
