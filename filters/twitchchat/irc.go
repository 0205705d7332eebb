package twitchchat

import (
	"strconv"
	"strings"

	"earshot/event"
	"earshot/internal/twitchevent"
)

// ircTags are the tags that become fields, still escaped.
type ircTags struct{ sent, id, room, user, login, kind, system, bits string }

func readTags(list string) (t ircTags) {
	for pair := range strings.SplitSeq(list, ";") {
		switch key, value, _ := strings.Cut(pair, "="); key {
		case "tmi-sent-ts":
			t.sent = value
		case "id":
			t.id = value
		case "room-id":
			t.room = value
		case "user-id", "target-user-id":
			t.user = value
		case "login":
			t.login = value
		case "msg-id":
			t.kind = value
		case "system-msg":
			t.system = value
		case "bits":
			t.bits = value
		}
	}
	return t
}

// readIRC reads `@tags :nick!user@host COMMAND #channel :text`. Loggers leave out the last colon before a single word.
func readIRC(e *event.Event, line string) bool {
	var tags ircTags
	var word, nick string
	if word, line, _ = strings.Cut(line, " "); word[0] == '@' {
		tags = readTags(word[1:])
		word, line, _ = strings.Cut(line, " ")
	}
	if strings.HasPrefix(word, ":") {
		nick, _, _ = strings.Cut(word[1:], "!")
		word, line, _ = strings.Cut(line, " ")
	}
	target, text, _ := strings.Cut(line, " ")
	s := said{chatter: tags.login, text: strings.TrimPrefix(text, ":")}
	switch word {
	case "PRIVMSG":
		s.kind, s.chatter = typeMessage, nick
	case "USERNOTICE":
		if s.kind = typeNotice; s.text == "" {
			s.text = unescape(e, tags.system)
		}
	case "CLEARCHAT":
		s.kind, s.chatter, s.text = typeModeration, s.text, ""
	case "CLEARMSG":
		s.kind = typeModeration
	case "JOIN", "PART", "PING", "PONG", "CAP", "NOTICE", "ROOMSTATE", "USERSTATE", "GLOBALUSERSTATE", "HOSTTARGET", "RECONNECT", "WHISPER",
		"001", "002", "003", "004", "353", "366", "372", "375", "376":
		e.Drop("an IRC line that is not chat")
		return true
	default:
		return false
	}
	millis, err := strconv.ParseUint(tags.sent, 10, 47) // up to the year 6429
	if err != nil || len(target) < 2 || target[0] != '#' {
		return false
	}
	s.micros, s.channel = int64(millis)*1000, target[1:]
	s.put(e)
	twitchevent.SetText(e, twitchevent.UserID, tags.room)
	twitchevent.SetText(e, chatterID, tags.user)
	twitchevent.SetText(e, messageID, tags.id)
	twitchevent.SetText(e, notice, tags.kind)
	if tags.bits != "" {
		if n, err := strconv.ParseInt(tags.bits, 10, 64); err == nil {
			e.Set(bits, event.Int(n))
		}
	}
	return true
}

func unescape(e *event.Event, value string) string {
	plain := e.Scratch()
	for {
		before, after, _ := strings.Cut(value, `\`)
		if plain = append(plain, before...); after == "" {
			return e.Keep(plain)
		}
		c := after[0]
		if i := strings.IndexByte(":srn", c); i >= 0 {
			c = "; \r\n"[i]
		}
		plain, value = append(plain, c), after[1:]
	}
}
