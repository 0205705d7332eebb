package dashboard

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"earshot/internal/deadletter"
	"earshot/pipelines"
	"earshot/reports"
	"earshot/reports/format"
	"earshot/reports/html"
)

const (
	sinceStart = "The agent's own counts, since it started or last reloaded its config."
	// recentSamples is how many samples the present rate is taken over: about a minute.
	recentSamples = 6
	// maxLetters bounds how many dead letters one page reads.
	maxLetters = 50_000
)

// agentPanels shows the running agent, or says how to.
func (v *view) agentPanels(ctx context.Context) {
	absent := html.Panel{ID: "agent", Title: "Throughput and lag", Width: whole, Message: &html.Message{
		Text:   "No running agent is connected to this page.",
		Advice: "Give the agent's config a dashboard: section. Or give it a status: section, and run earshot serve -c with that config.",
	}}
	if v.monitor.status == nil {
		v.section.Panels = append(v.section.Panels, absent)
		return
	}
	all, err := v.monitor.status(ctx)
	if err != nil {
		absent.Message = &html.Message{Failure: true, Text: "The agent does not answer: " + err.Error(), Advice: "Start it with: earshot run -c FILE"}
		v.section.Panels = append(v.section.Panels, absent)
		return
	}
	v.throughput(all)
	v.pipelines(all)
	v.outputs(all)
	examples := table(sinceStart, reports.Group("pipeline"), reports.Group("tag"), reports.Label("source", format.Text), reports.Label("line", format.Text))
	for _, status := range all {
		for _, e := range status.Examples {
			examples.add(format.TextCell(status.Name), format.TextCell(e.Tag), format.TextCell(fmt.Sprintf("%s:%d", e.Origin, e.Line)), format.TextCell(e.Text))
		}
	}
	if len(examples.Rows) > 0 {
		v.table(frame{id: "latest-failures", title: "Lines that failed since the agent started", subtitle: "The first and the latest", width: whole}, examples)
	}
}

func (v *view) throughput(all []pipelines.Status) {
	rates := table("Events that each pipeline read in a second, from the agent's counts every 10 s for the last hour.",
		format.Column{Name: "period", Kind: format.Text, Role: format.Period}, reports.Group("pipeline"), reports.Measure("events_a_second", format.Decimal))
	history := v.monitor.history(newSample(time.Now(), all))
	for i, s := range history[1:] {
		for _, status := range all {
			rates.add(format.TextCell(s.at.In(v.now.Location()).Format(time.RFC3339)), format.TextCell(status.Name), format.DecimalCell(s.rate(status.Name, history[i])))
		}
	}
	v.panel(frame{id: "throughput", title: "Throughput", subtitle: "Events read in a second", width: whole, empty: "Nothing has been read since this page's server started."},
		rates, func(p *html.Panel) {
			p.Chart, p.Table = rates.Chart(html.Lines, "period", "events_a_second", "pipeline"), rates.Table(maxTableRows)
		})
	var rate float64
	var lag int64
	for _, status := range all {
		if last := len(history) - 1; last > 0 {
			rate += history[last].rate(status.Name, history[max(0, last-recentSamples)])
		}
		lag += unread(status)
		for _, output := range status.Outputs {
			lag += output.SpoolBytes
		}
	}
	v.figure("Throughput", format.DecimalCell(rate), "events a second, lately", rates.Rule)
	v.figure("Lag", format.TextCell(humanize.IBytes(uint64(lag))), "unread, or waiting in spools", "Bytes of logs that are not read yet, and of events that wait on disk for an output.")
}

func unread(status pipelines.Status) (bytes int64) {
	for _, input := range status.Inputs {
		bytes += input.LagBytes
	}
	return bytes
}

func integers(names ...string) (columns []format.Column) {
	for _, name := range names {
		columns = append(columns, reports.Measure(name, format.Integer))
	}
	return columns
}

func sum(counts map[string]int64) format.Cell {
	var total int64
	for _, n := range counts {
		total += n
	}
	return format.IntegerCell(total)
}

// list adds a table whose zeros are worth seeing.
func (v *view) list(f frame, a answer, problems []string) {
	p := a.Panel()
	p.ID, p.Title, p.Width, p.Table, p.Warnings = f.id, f.title, f.width, a.Table(maxTableRows), problems
	v.section.Panels = append(v.section.Panels, p)
}

func (v *view) pipelines(all []pipelines.Status) {
	a := table(sinceStart, append([]format.Column{reports.Group("pipeline")}, integers("read", "failed", "dropped", "unread_bytes")...)...)
	var problems []string
	for _, status := range all {
		a.add(format.TextCell(status.Name), format.IntegerCell(status.Read), sum(status.Failed), sum(status.Dropped), format.IntegerCell(unread(status)))
		for _, input := range status.Inputs {
			if input.LastError != "" {
				problems = append(problems, fmt.Sprintf("The %s input of %s failed: %s", input.Type, status.Name, input.LastError))
			}
		}
	}
	v.list(frame{id: "pipelines", title: "Pipelines", width: half}, a, problems)
}

func (v *view) outputs(all []pipelines.Status) {
	a := table(sinceStart, append([]format.Column{reports.Group("output"), reports.Label("state", format.Text)}, integers("written", "retries", "spool_bytes")...)...)
	var problems []string
	for _, status := range all {
		for _, output := range status.Outputs {
			name, state := status.Name+" / "+output.ID, "up"
			if problem := cmp.Or(output.Error, output.SpoolError); problem != "" {
				state, problems = "failing", append(problems, name+" is failing: "+problem)
			}
			a.add(format.TextCell(name), format.TextCell(state), format.IntegerCell(output.Written), format.IntegerCell(output.Retries), format.IntegerCell(output.SpoolBytes))
		}
	}
	v.list(frame{id: "outputs", title: "Outputs", width: half}, a, problems)
}

// deadLetters shows what waits in the dead-letter folder.
func (v *view) deadLetters() {
	a := table("Events that an output refused for good. They wait in "+v.monitor.deadLetterDir+".",
		reports.Group("output"), reports.Measure("events", format.Integer), reports.Label("latest_reason", format.Text))
	files, err := deadletter.Files(v.monitor.deadLetterDir)
	a.err = err
	var total int64
	for _, path := range files {
		for letter, err := range deadletter.Read(path) {
			if total == maxLetters {
				break
			}
			output := format.TextCell(letter.Pipeline + " / " + letter.Output)
			if total++; err != nil {
				output, letter.Reason = format.TextCell("(unreadable)"), err.Error()
			}
			i := slices.IndexFunc(a.Rows, func(row []format.Cell) bool { return row[0] == output })
			if i < 0 {
				i = len(a.Rows)
				a.add(output, format.Cell{}, format.Cell{})
			}
			a.Rows[i][1], a.Rows[i][2] = format.IntegerCell(a.Rows[i][1].Int()+1), excerpt(letter.Reason)
		}
	}
	detail := "refused by an output"
	if total == maxLetters {
		detail = "or more; counting stopped here"
	}
	v.figure("Dead letters", format.IntegerCell(total), detail, a.Rule)
	v.table(frame{id: "dead-letters", title: "Dead letters", subtitle: "Mend the cause, then send them again with: earshot replay -c FILE", width: whole,
		empty: "No output has refused an event."}, a)
}
