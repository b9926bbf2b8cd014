package notify_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"webmcp-watcher/internal/fakeslack"
	"webmcp-watcher/notify"
)

func ids(s *fakeslack.Server) []string {
	var ids []string
	for _, m := range s.Messages() {
		if m.ID != "" {
			ids = append(ids, m.ID)
		}
	}
	return ids
}

// checkThreaded checks that each part of threaded() is in Slack once, in the right thread.
func checkThreaded(t *testing.T, s *fakeslack.Server, p notify.Progress, earlier ...string) {
	t.Helper()
	if diff := cmp.Diff(append(earlier, "m-1", "m-1/1"), ids(s)); diff != "" {
		t.Fatal(diff)
	}
	messages, files := s.Messages(), s.Files()
	if page := messages[len(messages)-1]; page.Thread != p.Thread || page.Broadcast || page.Text != "c1\nwant 1, got 0" {
		t.Errorf("details = %+v, want them in thread %s alone", page, p.Thread)
	}
	if len(files) != 2 || string(files[0].Data) != "one" || string(files[1].Data) != "two" || files[1].Thread != p.Thread {
		t.Fatalf("files = %+v", files)
	}
	if !strings.HasPrefix(files[0].Name, "native-c1-") || files[0].Title != "‹!here› c1" || len(p.Warnings) > 0 {
		t.Errorf("got %+v, %+v", files[0], p)
	}
}

// Whichever request goes wrong, in whichever way, each part arrives exactly once.
func TestNoPartIsLostOrRepeated(t *testing.T) {
	faults := map[string]fakeslack.Fault{
		"reply dropped":   fakeslack.DropReply(),
		"posted, 500":     {Effect: true, Status: 500},
		"request dropped": {Drop: true},
		"429":             fakeslack.RateLimited(1),
	}
	const requests = 8 // The message, the details, and three for each image.
	for name, fault := range faults {
		for skip := range requests {
			for _, killed := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s at %d, killed %v", name, skip, killed), func(t *testing.T) {
					s := fakeslack.New(t)
					m, earlier := threaded(), []string(nil)
					if isReply := (skip%2 == 0) == killed; isReply {
						m.ReplyTo = deliver(t, newBot(s), notify.Message{ID: "m-0", Headline: "Broken"}, notify.Progress{}).Thread
						earlier = []string{"m-0"}
					}
					fault.Skip = skip
					s.Inject(fault.Once())
					p, _ := fail(t, botFor(s, "#alerts"), m, notify.Progress{})
					if killed {
						p = notify.Progress{Uncertain: true}
					}
					checkThreaded(t, s, deliver(t, botFor(s, "#alerts"), m, p), earlier...)
				})
			}
		}
	}
}

func TestEarlierCopyIsFound(t *testing.T) {
	for name, prepare := range map[string]func(*fakeslack.Server, *notify.Message) (channel string, chatter int){
		"in a busy channel": func(s *fakeslack.Server, _ *notify.Message) (string, int) { return s.Channel, 250 },
		"in a private channel, by name": func(s *fakeslack.Server, _ *notify.Message) (string, int) {
			s.AddChannel("ops", true)
			s.SetScopes("chat:write", "groups:read", "groups:history")
			return "ops", 0
		},
		"with the clock a year ahead": func(s *fakeslack.Server, m *notify.Message) (string, int) {
			m.Created = time.Now().AddDate(1, 0, 0)
			return s.Channel, 5
		},
		"as plain text": func(s *fakeslack.Server, _ *notify.Message) (string, int) {
			s.Inject(fakeslack.Refuse("invalid_blocks").Once())
			return s.Channel, 0
		},
		"when its parent is gone": func(s *fakeslack.Server, m *notify.Message) (string, int) {
			m.ReplyTo = "1.000001"
			return s.Channel, 0
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, m := fakeslack.New(t), alert()
			channel, chatter := prepare(s, &m)
			s.Inject(fakeslack.DropReply().Once())
			p, _ := fail(t, botFor(s, channel), m, notify.Progress{})
			for range chatter {
				s.Say("is it down?")
			}
			p = deliver(t, botFor(s, channel), m, p)
			if !slices.Equal(ids(s), []string{"m-1"}) || p.Thread != s.Messages()[0].TS {
				t.Errorf("got %v, %+v", ids(s), p)
			}
		})
	}
}

func TestFailedLookupIsNotTakenForAbsence(t *testing.T) {
	for _, method := range []string{"users.conversations", "conversations.history", "conversations.replies"} {
		for _, fault := range []fakeslack.Fault{fakeslack.Down(), fakeslack.HTML(), fakeslack.RateLimited(60), {Status: 200, Body: "{}"}} {
			s := fakeslack.New(t)
			bot := botFor(s, "alerts")
			deliver(t, bot, threaded(), notify.Progress{})
			s.Inject(fault.On(method).Once())
			p, _ := fail(t, bot, threaded(), notify.Progress{Uncertain: true})
			checkThreaded(t, s, deliver(t, bot, threaded(), p))
		}
	}
}

func TestImpossibleLookupLosesNoAlert(t *testing.T) {
	for want, prepare := range map[string]func(*fakeslack.Server){
		"channels:history": func(s *fakeslack.Server) { s.SetScopes("chat:write", "channels:read") },
		"channels:read":    func(s *fakeslack.Server) { s.SetScopes("chat:write") },
		"cannot unmarshal": func(s *fakeslack.Server) {
			s.Inject(fakeslack.Fault{Status: 200, Body: `{"ok":true,"messages":[{"ts":[]}]}`}.On("conversations.history"))
		},
	} {
		s := fakeslack.New(t)
		prepare(s)
		p := deliver(t, botFor(s, "alerts"), alert(), notify.Progress{Uncertain: true})
		only(t, s)
		contains(t, strings.Join(p.Warnings, "\n"), "without checking", want)
	}
}

func TestRecovery(t *testing.T) {
	for name, tt := range map[string]struct {
		meanwhile func(s *fakeslack.Server, parent string)
		threaded  bool
	}{
		"is a reply shown in the channel": {func(*fakeslack.Server, string) {}, true},
		"to a deleted alert":              {(*fakeslack.Server).Delete, false},
		"that Slack will not thread":      {func(s *fakeslack.Server, _ string) { s.Inject(fakeslack.Refuse("cannot_reply_to_message").Once()) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := fakeslack.New(t)
			parent := deliver(t, newBot(s), alert(), notify.Progress{}).Thread
			tt.meanwhile(s, parent)
			p := deliver(t, newBot(s), notify.Message{ID: "m-2", Headline: "Recovered", ReplyTo: parent}, notify.Progress{})
			got := s.Messages()[len(s.Messages())-1]
			asReply := got.Thread == parent && got.Broadcast && p.Thread == parent
			alone := got.Thread == "" && p.Thread == got.TS
			if got.ID != "m-2" || tt.threaded && !asReply || !tt.threaded && !alone {
				t.Errorf("got %+v, %+v", got, p)
			}
		})
	}
}

func TestLongDetailsArePaged(t *testing.T) {
	for _, tt := range []struct {
		lines int
		cut   bool
	}{{250, false}, {1000, true}} {
		s, m := fakeslack.New(t), alert()
		m.Details = []notify.Section{{Title: "Flips", Lines: numbered("c", tt.lines)}}
		deliver(t, newBot(s), m, notify.Progress{})
		pages := s.Messages()[1:]
		var got []string
		for _, page := range pages {
			got = append(got, strings.Split(strings.TrimPrefix(page.Text, "Flips\n"), "\n")...)
		}
		var want []string
		for _, line := range m.Details[0].Lines {
			want = append(want, line.Text)
		}
		if shown := len(got) - 1; tt.cut {
			want = append(want[:shown], fmt.Sprintf("… and %d more", tt.lines-shown))
		}
		if diff := cmp.Diff(want, got); diff != "" || len(pages) > 5 {
			t.Errorf("%d pages; %s", len(pages), diff)
		}
	}
}

func TestThreadNeverBlocksTheOutbox(t *testing.T) {
	for want, tt := range map[string]struct {
		prepare  func(*fakeslack.Server, *notify.Message)
		failures int
	}{
		"files:write": {func(s *fakeslack.Server, _ *notify.Message) { s.SetScopes("chat:write") }, 0},
		"has 0 bytes": {func(_ *fakeslack.Server, m *notify.Message) { m.Images[0].PNG = nil }, 0},
		"no usable": {func(s *fakeslack.Server, _ *notify.Message) {
			s.Inject(fakeslack.Fault{Drop: true}.On(fakeslack.Upload))
		}, 2},
		"thread_locked": {func(s *fakeslack.Server, _ *notify.Message) {
			s.Inject(fakeslack.Fault{Method: postMessage, Skip: 1, Code: "restricted_action_thread_locked"})
		}, 0},
	} {
		s, m := fakeslack.New(t), threaded()
		tt.prepare(s, &m)
		var p notify.Progress
		for range tt.failures {
			p, _ = fail(t, newBot(s), m, p)
		}
		p = deliver(t, newBot(s), m, p)
		contains(t, strings.Join(p.Warnings, "\n"), "left out", want)
	}
}

func TestDetailsOfADeletedMessageStayOutOfTheChannel(t *testing.T) {
	s := fakeslack.New(t)
	s.Inject(fakeslack.Fault{Skip: 1, Times: 1, Drop: true})
	p, _ := fail(t, newBot(s), threaded(), notify.Progress{})
	s.Delete(p.Thread)
	deliver(t, newBot(s), threaded(), p)
	if len(s.Messages())+len(s.Files()) > 0 {
		t.Errorf("got %+v, %+v", s.Messages(), s.Files())
	}
}

func TestCheck(t *testing.T) {
	s := fakeslack.New(t)
	bot := botFor(s, "alerts")
	if diff := cmp.Diff(notify.Identity{Team: "Example", User: "watcher"}, must(bot.Check(t.Context()))); diff != "" {
		t.Error(diff)
	}
	s.SetScopes("chat:write")
	contains(t, strings.Join(must(bot.Check(t.Context())).Missing, "\n"), "files:write", "channels:history", "channels:read")

	s.SetScopes("files:write")
	for want, bot := range map[string]*notify.SlackBot{
		"chat:write":   bot,
		"invalid_auth": must(notify.NewSlackBot("xoxb-old", s.Channel, s.APIURL())),
	} {
		var f *notify.Failure
		if _, err := bot.Check(t.Context()); !errors.As(err, &f) || !f.Operator || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s for the operator", err, want)
		}
	}
	if len(s.Messages()) > 0 {
		t.Error("Check posted a message")
	}
}

func TestTheBotTakesNoOKWithoutATimestampForDelivery(t *testing.T) {
	s := fakeslack.New(t)
	s.Inject(fakeslack.Fault{Status: 200, Body: `{"ok":true}`})
	if p, f := fail(t, newBot(s), alert(), notify.Progress{}); p.Posted || !p.Uncertain || f.Operator {
		t.Errorf("got %+v, %#v", p, *f)
	}
}
