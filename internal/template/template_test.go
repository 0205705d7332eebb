package template

import (
	"testing"
	"time"

	"earshot/event"
)

func TestFill(t *testing.T) {
	e := event.NewBatch().AddLine(event.ID{}, "hello")
	e.SetTime(time.Date(2027, 1, 2, 15, 4, 5, 60e6, time.UTC).UnixMicro())
	e.Set(event.NameOf("a.b"), event.Int(7))
	for text, want := range map[string]string{
		"100% plain":                          "100% plain",
		"%{message}-%{[a][b]}-%{missing}":     "hello-7-%{missing}",
		"logs-%{+yyyy.MM.dd}":                 "logs-2027.01.02",
		"%{+YY/MMM/d'T'hh:mm:ss.SSS a EEE Z}": "27/Jan/2T03:04:05.060 PM Sat +0000",
		"%{+xxxx.ww} %{+%s}":                  "2026.53 1798902245",
	} {
		template, err := Parse(text)
		if got := template.Fill(e); err != nil || got != want {
			t.Errorf("%s gave %q, %v; want %q", text, got, err, want)
		}
	}
	for _, text := range []string{"%{open", "%{}", "%{+yyyy.QQ}", "%{+'open}"} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%s was accepted", text)
		}
	}
}
