package twitchchat

import (
	"log/slog"
	"strings"
	"testing"

	irc "github.com/gempir/go-twitch-irc/v4"

	"earshot/event"
	"earshot/filters/filtertest"
	"earshot/internal/plugin"
)

const (
	chat    = "- twitch_chat"
	head    = `{"@timestamp":"2024-03-05T12:00:01Z","channel":"ada","chat_type":`
	privmsg = `@badges=;bits=100;display-name=Bob;id=m1;room-id=7;tmi-sent-ts=1709640001000;user-id=8 :bob!bob@bob.tmi.twitch.tv PRIVMSG #ada :a: b; c`
	sub     = `@login=cy;msg-id=sub;system-msg=Cy\ssubscribed\:\s\\o/;tmi-sent-ts=1709640001000 :tmi.twitch.tv USERNOTICE #ada`
)

var cases = []filtertest.Case{
	{Filters: chat, Line: privmsg, Want: head + `"message","chatter":"bob","text":"a: b; c","user_id":"7","chatter_id":"8","message_id":"m1","bits":100}`},
	{Filters: chat, Line: "@tmi-sent-ts=1709640001000 :bob!b@b PRIVMSG #ada :\x01ACTION waves\x01", Want: head + `"action","chatter":"bob","text":"waves"}`},
	{Filters: chat, Line: "@tmi-sent-ts=1709640001000 :bob!b@b PRIVMSG #ada hi", Want: head + `"message","chatter":"bob","text":"hi"}`},
	{Filters: chat, Line: sub, Want: head + `"notice","chatter":"cy","text":"Cy subscribed; \\o/","notice":"sub"}`},
	{Filters: chat, Line: "@ban-duration=5;tmi-sent-ts=1709640001000 :tmi.twitch.tv CLEARCHAT #ada :bob", Want: head + `"moderation","chatter":"bob"}`},
	{Filters: chat, Line: "[2024-03-5 12:00:01] #ada Bob: a: b", Want: head + `"message","chatter":"bob","text":"a: b"}`},
	{Filters: chat, Line: "[2024-03-05 12:00:01] #ada bob:", Want: head + `"message","chatter":"bob"}`},
	{Filters: chat, Line: "[2024-03-05 12:00:01] #ada Cy subscribed: yay", Want: head + `"notice","text":"Cy subscribed: yay"}`},
	{Filters: chat, Line: "[2024-03-05 12:00:01] #ada bob: a\r[b", Want: `{"message":"[2024-03-05 12:00:01] #ada bob: a\u000d[b","tags":["_twitchparsefailure"]}`},
	{Filters: chat, Line: "# Start\r[12:00:01] bob: a", Want: `{"message":"# Start\u000d[12:00:01] bob: a","tags":["_twitchparsefailure"]}`},
	{Filters: chat, Line: "PING :tmi.twitch.tv"},
	{Filters: chat, Line: ":bob!b@b PRIVMSG #ada :no time", Want: `{"message":":bob!b@b PRIVMSG #ada :no time","tags":["_twitchparsefailure"]}`},
	{Filters: chat, Line: "[12:00:01] bob: no file", Want: `{"message":"[12:00:01] bob: no file","tags":["_twitchparsefailure"]}`},
}

func TestFormats(t *testing.T) { filtertest.Expect(t, cases) }

func TestIRCAgreesWithAClientLibrary(t *testing.T) {
	events := filtertest.Run(t, chat, privmsg, sub)
	message, _ := irc.ParseMessage(privmsg).(*irc.PrivateMessage)
	if e := events[0]; e.GetText(textField) != message.Message || e.GetText(chatter) != message.User.Name || e.Time() != message.Time.UnixMicro() {
		t.Errorf("the library reads %+v", message)
	}
	if notice, _ := irc.ParseMessage(sub).(*irc.UserNoticeMessage); events[1].GetText(textField) != notice.SystemMsg {
		t.Errorf("the library reads %q", notice.SystemMsg)
	}
}

func TestChatterino(t *testing.T) {
	for zone, want := range map[string]string{"America/Los_Angeles": head, "UTC": strings.Replace(head, "T12", "T04", 1)} {
		var said strings.Builder
		env := plugin.TestEnv()
		env.Log = slog.New(slog.NewTextHandler(&said, nil))
		chain, err := filtertest.Build("- twitch_chat: {timezone: "+zone+"}", env)
		if err != nil {
			t.Fatal(err)
		}
		batch := event.NewBatch()
		batch.Origin = "Logs/Twitch/Channels/ada/Ada-2024-03-05.log.gz"
		for _, line := range []string{"# Start logging at 2024-03-05 04:00:00 PST", "[04:00:01]  Bob: hi", "[04:00:01] 名前 cy: hi", "[04:00:01] bob has been timed out."} {
			batch.AddLine(event.ID{}, line)
		}
		chain.NewWorker().Run(batch, 0)
		for i, rest := range []string{`"message","chatter":"bob","text":"hi"}`, `"message","chatter":"cy","text":"hi"}`, `"notice","text":"bob has been timed out."}`} {
			if got := string(new(event.Encoder).Append(nil, batch.Events[i])); got != want+rest {
				t.Errorf("in %s: got %s, want %s", zone, got, want+rest)
			}
		}
		if warned := strings.Contains(said.String(), "zone=PST"); warned != (zone == "UTC") {
			t.Errorf("in %s the log says %q", zone, &said)
		}
	}
}

func FuzzLine(f *testing.F) {
	for _, c := range cases {
		f.Add(c.Line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		for _, e := range filtertest.Run(t, chat, line) {
			if e.Dated() == e.Get(event.Message).Present() {
				t.Errorf("%q is neither parsed nor kept", line)
			}
		}
	})
}

func BenchmarkIRC(b *testing.B) { filtertest.Benchmark(b, chat, []string{privmsg}) }
