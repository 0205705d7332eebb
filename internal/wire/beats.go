package wire

import (
	"strings"

	"github.com/tidwall/gjson"

	"earshot/event"
)

var (
	agentField  = event.NameOf("agent")
	beatField   = event.NameOf("beat")
	logField    = event.NameOf("log")
	sourceField = event.NameOf("source")
	offsetField = event.NameOf("offset")
)

// UnwrapBeat moves what a Beat says of itself out of the way of the log's own
// fields: `agent` is the user agent, and `host` is a name. Other senders' drafts stay as they are.
func (d Draft) UnwrapBeat() {
	if agent := d.Get(agentField); agent.Kind() == event.KindJSON && strings.HasSuffix(gjson.Get(agent.Text(), "type").Str, "beat") {
		d.Set(beatField, agent)
		d.Delete(agentField)
	}
	if d.Get(beatField).Kind() != event.KindJSON {
		return
	}
	if name := d.beatHost(); name != "" {
		d.Set(Host, event.Text(name))
	}
}

func (d Draft) beatHost() string {
	host := d.Get(Host)
	if host.Kind() == event.KindText {
		return host.Text()
	}
	if name := gjson.Get(host.Text(), "name").Str; name != "" {
		return name
	}
	return gjson.Get(d.Get(beatField).Text(), "name").Str
}

// BeatID returns the identity of an unwrapped line that Filebeat read from a file.
func (d Draft) BeatID() (event.ID, bool) {
	log := d.Get(logField).Text()
	file, offset := gjson.Get(log, "file").Raw, gjson.Get(log, "offset")
	path, position, placed := gjson.Get(file, "path").Str, offset.Uint(), offset.Exists()
	if old := d.Get(offsetField); !placed && old.Kind() == event.KindInt { // before Filebeat 7
		path, position, placed = d.Get(sourceField).Text(), uint64(old.Int()), true
	}
	host := d.Get(Host).Text()
	if !placed || path == "" || host == "" {
		return event.ID{}, false
	}
	content := d.text
	if message := d.Get(event.Message); message.Kind() == event.KindText {
		content = message.Text()
	}
	// Where Filebeat gives them, these tell apart the files that have had one path.
	source := event.SourceOf("filebeat", host, path, gjson.Get(file, "inode").Raw, gjson.Get(file, "fingerprint").Raw)
	return event.PlaceID(source, position, content), true
}
