package agent

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/VictoriaMetrics/metrics"

	"earshot/internal/delivery"
	"earshot/pipelines"
)

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// labels is the inside of a metric's braces.
type labels string

func (l labels) with(name, value string) labels {
	if l != "" {
		l += ","
	}
	return l + labels(name+`="`+labelEscaper.Replace(value)+`"`)
}

func writeMetrics(w io.Writer, all []pipelines.Status, schedules []delivery.Status) {
	set := metrics.NewSet()
	put := func(name string, l labels, value int64) {
		full := fmt.Sprintf("earshot_%s{%s}", name, l)
		if strings.HasSuffix(name, "_total") {
			set.GetOrCreateCounter(full).Set(uint64(value))
		} else {
			set.GetOrCreateGauge(full, nil).Set(float64(value))
		}
	}
	for _, status := range all {
		pipeline := labels("").with("pipeline", status.Name)
		put("events_in_total", pipeline, status.Read)
		put("damaged_inputs_total", pipeline, status.Damaged)
		for reason, n := range status.Dropped {
			put("events_dropped_total", pipeline.with("reason", reason), n)
		}
		for tag, n := range status.Failed {
			put("events_failed_total", pipeline.with("tag", tag), n)
		}
		for i, input := range status.Inputs {
			put("lag_bytes", pipeline.with("input", input.Type).with("index", strconv.Itoa(i)), input.LagBytes)
		}
		for _, output := range status.Outputs {
			l, up := pipeline.with("output", output.ID), int64(0)
			if output.Error == "" {
				up = 1
			}
			put("output_up", l, up)
			put("events_out_total", l, output.Written)
			put("events_duplicate_total", l, output.Duplicates)
			put("dead_letters_total", l, output.DeadLetters)
			put("retries_total", l, output.Retries)
			put("spool_bytes", l, output.SpoolBytes)
		}
	}
	for _, status := range schedules {
		l := labels("").with("schedule", status.Name)
		put("reports_delivered_total", l, status.Delivered)
		put("reports_missed_total", l, status.Missed)
		put("report_failures_total", l, status.Failures)
	}
	metrics.ExposeMetadata(true)
	set.WritePrometheus(w)
	metrics.WriteProcessMetrics(w)
}
