// Package fakeslack is a Slack on loopback for tests: one workspace with an incoming webhook and a
// bot. It refuses what Slack is known to refuse, and fails on request.
package fakeslack

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
)

// The workspace as it starts out. The bot is in the channel, #alerts, and the webhook posts there.
const (
	Token   = "xoxb-0000-fake-bot-token"
	Channel = "C0WATCHER01"
	// WebhookSecret is the last part of the webhook's address, for checks that it does not leak.
	WebhookSecret = "fakeWebhookSecret0000000"
)

// Posted is a message that Slack accepted.
type Posted struct {
	// Channel is an ID.
	Channel string
	TS      string
	// Thread is the TS of the parent; empty for a message that is not a reply.
	Thread    string
	Broadcast bool
	// ID is the message's id, from its metadata or else its footer. A page of details has "ID/1".
	ID string
	// Text is all that a reader sees, unescaped, one line for each title, entry and snippet.
	Text string
	// Plain is true for a message without blocks.
	Plain bool
	// Code holds each preformatted block; Links and Mentions whatever would act as one.
	Code, Links, Mentions []string
	// Unfurls is true unless previews of links and of media were both turned off.
	Unfurls bool
}

// File is an upload that was shared in a channel.
type File struct {
	Channel, Thread, Name, Title string
	Data                         []byte
}

// entry is one item of a channel's history: a message or a shared file.
type entry struct {
	Posted
	metadata *metadata
	file     *File
}

// Server is the workspace. Its methods are safe to call while it serves.
type Server struct {
	// Token and Channel repeat the constants of those names.
	Token, Channel string

	http    *httptest.Server
	closing chan struct{}

	mu       sync.Mutex
	channels []channel
	scopes   []string
	entries  []entry
	uploads  map[string]*upload
	faults   []*Fault
	calls    []string
	lastTS   int64
}

type channel struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Private bool   `json:"is_private"`
}

// New starts a server that stops when the test ends.
func New(t testing.TB) *Server {
	s := &Server{
		Token: Token, Channel: Channel,
		closing:  make(chan struct{}),
		channels: []channel{{ID: Channel, Name: "alerts"}},
		scopes:   []string{"chat:write", "files:write", "channels:history", "channels:read", "groups:history", "groups:read"},
		uploads:  map[string]*upload{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /services/T0000/{channel}/{secret}", func(w http.ResponseWriter, r *http.Request) {
		s.serve(w, r, Webhook, s.webhook)
	})
	mux.HandleFunc("POST /triggers/T0000/1/{secret}", func(w http.ResponseWriter, r *http.Request) {
		s.serve(w, r, Webhook, s.workflow)
	})
	mux.HandleFunc("POST /api/{method}", func(w http.ResponseWriter, r *http.Request) {
		s.serve(w, r, r.PathValue("method"), s.api)
	})
	mux.HandleFunc("POST /upload/{id}", func(w http.ResponseWriter, r *http.Request) {
		s.serve(w, r, Upload, s.receiveUpload)
	})
	s.http = httptest.NewServer(mux)
	t.Cleanup(func() {
		close(s.closing)
		s.http.Close()
	})
	return s
}

// WebhookURL is the address of the incoming webhook for Channel.
func (s *Server) WebhookURL() string {
	return s.http.URL + "/services/T0000/" + Channel + "/" + WebhookSecret
}

// APIURL is the base address of the Web API.
func (s *Server) APIURL() string { return s.http.URL + "/api/" }

// AddChannel makes a channel with the bot in it, and returns its ID.
func (s *Server) AddChannel(name string, private bool) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := fmt.Sprintf("C0WATCHER%02d", len(s.channels)+1)
	s.channels = append(s.channels, channel{ID: id, Name: name, Private: private})
	return id
}

// SetScopes replaces the bot's scopes, which at first are all that it can use.
func (s *Server) SetScopes(scopes ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scopes = scopes
}

// Say posts as a person would, in Channel.
func (s *Server) Say(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.add(entry{Posted: Posted{Channel: Channel, Text: text, Plain: true}})
}

// Delete removes a message.
func (s *Server) Delete(ts string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.entries = slices.DeleteFunc(s.entries, func(e entry) bool { return e.TS == ts })
}

// Messages returns every message of every channel and thread, oldest first.
func (s *Server) Messages() []Posted {
	s.mu.Lock()
	defer s.mu.Unlock()
	var messages []Posted
	for _, e := range s.entries {
		if e.file == nil {
			messages = append(messages, e.Posted)
		}
	}
	return messages
}

// Files returns every shared file, oldest first.
func (s *Server) Files() []File {
	s.mu.Lock()
	defer s.mu.Unlock()
	var files []File
	for _, e := range s.entries {
		if e.file != nil {
			files = append(files, *e.file)
		}
	}
	return files
}

// Calls returns the method of every request so far, failed ones included.
func (s *Server) Calls() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// add gives e a timestamp that no other has, and stores it. As in Slack, a reply to a message that
// is gone lands in the channel without an error.
func (s *Server) add(e entry) entry {
	s.lastTS = max(s.lastTS+1, time.Now().UnixMicro())
	e.TS = fmt.Sprintf("%d.%06d", s.lastTS/1e6, s.lastTS%1e6)
	if !s.exists(e.Channel, e.Thread) {
		e.Thread, e.Broadcast = "", false
	}
	s.entries = append(s.entries, e)
	return e
}

func (s *Server) exists(channelID, ts string) bool {
	return slices.ContainsFunc(s.entries, func(e entry) bool { return e.Channel == channelID && e.TS == ts })
}

func (s *Server) channelByID(id string) (channel, bool) {
	for _, c := range s.channels {
		if c.ID == id {
			return c, true
		}
	}
	return channel{}, false
}
