package twitchchat

import (
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"earshot/event"
)

var chatterinoName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\w+)-(\d{4}-\d\d-\d\d)\b`) })

// logFile is what the name of a Chatterino log says. Its channel is empty if the name is not of that kind.
type logFile struct {
	path, channel string
	day           time.Time
}

// readText reads `[2024-03-5 12:00:01] #channel name: text` or `[12:00:01] name: text`.
func (f *filter) readText(e *event.Event, line string) bool {
	stamp, rest, _ := strings.Cut(line[1:], "]")
	rest = strings.TrimLeft(rest, " ")
	var s said
	if len(stamp) > len(time.TimeOnly+".000") {
		at, err := time.Parse("2006-1-2 15:04:05", stamp)
		if err != nil || !strings.HasPrefix(rest, "#") {
			return false
		}
		s.micros = at.UnixMicro()
		s.channel, rest, _ = strings.Cut(rest[1:], " ")
	} else {
		clock, err := time.Parse(time.TimeOnly, stamp)
		if err != nil || !f.knowFile(e.Origin()) {
			return false
		}
		year, month, day := f.file.day.Date()
		s.micros, s.channel = time.Date(year, month, day, clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), f.zone).UnixMicro(), f.file.channel
	}
	if s.kind, s.text = typeNotice, rest; s.channel == "" {
		return false
	}
	if name, text, found := strings.Cut(rest, ":"); found && (text == "" || text[0] == ' ') {
		if login := loginIn(name); login != "" {
			s.kind, s.chatter, s.text = typeMessage, login, strings.TrimPrefix(text, " ")
		}
	}
	s.put(e)
	return true
}

// loginIn returns the speaker before a colon, or "" for the words of a notice. Chatterino
// writes a name in another script before its login.
func loginIn(name string) string {
	if shown, login, two := strings.Cut(name, " "); two && utf8.RuneCountInString(shown) < len(shown) {
		name = login
	}
	if strings.Contains(name, " ") {
		return ""
	}
	return name
}

func (f *filter) knowFile(path string) bool {
	if path != f.file.path || path == "" {
		f.file = logFile{path: path}
		if match := chatterinoName().FindStringSubmatch(filepath.Base(path)); match != nil {
			if day, err := time.Parse(time.DateOnly, match[2]); err == nil {
				f.file.channel, f.file.day = match[1], day
			}
		}
		if f.file.channel == "" {
			f.env.Log.Warn("a Chatterino log must be named like channel-2024-03-05.log, since its lines hold neither channel nor date", "file", path)
		}
	}
	return f.file.channel != ""
}
