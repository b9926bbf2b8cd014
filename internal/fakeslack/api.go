package fakeslack

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// result has the fields of every reply of the Web API that is served here.
type result struct {
	OK        bool       `json:"ok"`
	Error     string     `json:"error,omitempty"`
	Needed    string     `json:"needed,omitempty"`
	Team      string     `json:"team,omitempty"`
	User      string     `json:"user,omitempty"`
	Channel   string     `json:"channel,omitempty"`
	TS        string     `json:"ts,omitempty"`
	Message   *message   `json:"message,omitempty"`
	Messages  []message  `json:"messages,omitempty"`
	Channels  []channel  `json:"channels,omitempty"`
	HasMore   bool       `json:"has_more,omitempty"`
	UploadURL string     `json:"upload_url,omitempty"`
	FileID    string     `json:"file_id,omitempty"`
	Files     []fileInfo `json:"files,omitempty"`
	Paging    struct {
		NextCursor string `json:"next_cursor"`
	} `json:"response_metadata,omitzero"`
}

type message struct {
	Type     string     `json:"type"`
	TS       string     `json:"ts"`
	ThreadTS string     `json:"thread_ts,omitempty"`
	Text     string     `json:"text"`
	Metadata *metadata  `json:"metadata,omitempty"`
	Files    []fileInfo `json:"files,omitempty"`
}

type metadata struct {
	EventType    string         `json:"event_type"`
	EventPayload map[string]any `json:"event_payload,omitempty"`
}

func writeJSON(w http.ResponseWriter, r result) {
	r.OK = r.Error == ""
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	_ = json.NewEncoder(w).Encode(r)
}

func (s *Server) api(w http.ResponseWriter, r *http.Request) {
	methods := map[string]func(url.Values) result{
		"auth.test":                    func(url.Values) result { return result{Team: "Example", User: "watcher"} },
		"chat.postMessage":             s.postMessage,
		"conversations.history":        s.history,
		"conversations.replies":        s.replies,
		"users.conversations":          s.conversations,
		"files.getUploadURLExternal":   s.startUpload,
		"files.completeUploadExternal": s.completeUpload,
	}
	method := methods[r.PathValue("method")]
	switch token := cmp.Or(r.PostFormValue("token"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")); {
	case method == nil:
		writeJSON(w, result{Error: "unknown_method"})
	case token == "":
		writeJSON(w, result{Error: "not_authed"})
	case token != Token:
		writeJSON(w, result{Error: "invalid_auth"})
	default:
		w.Header().Set("X-OAuth-Scopes", strings.Join(s.scopes, ","))
		writeJSON(w, method(r.PostForm))
	}
}

func (s *Server) lacks(scope string) (result, bool) {
	return result{Error: "missing_scope", Needed: scope}, !slices.Contains(s.scopes, scope)
}

func (s *Server) postMessage(form url.Values) result {
	if refusal, lacks := s.lacks("chat:write"); lacks {
		return refusal
	}
	to := slices.IndexFunc(s.channels, func(c channel) bool {
		return c.ID == form.Get("channel") || c.Name == strings.TrimPrefix(form.Get("channel"), "#")
	})
	if to < 0 {
		return result{Error: "channel_not_found"}
	}
	posted, code := read(form.Get("text"), []byte(form.Get("blocks")), form.Get("parse"))
	if code != "" {
		return result{Error: code}
	}
	e := entry{Posted: posted}
	e.Channel, e.Thread, e.Broadcast = s.channels[to].ID, form.Get("thread_ts"), form.Get("reply_broadcast") == "true"
	e.Unfurls = form.Get("unfurl_links") != "false" || form.Get("unfurl_media") != "false"
	if _, err := strconv.ParseFloat(e.Thread, 64); e.Thread != "" && err != nil {
		return result{Error: "invalid_thread_ts"}
	}
	if form.Has("metadata") {
		e.metadata = &metadata{}
		if json.Unmarshal([]byte(form.Get("metadata")), e.metadata) != nil {
			return result{Error: "invalid_metadata_format"}
		}
		if e.metadata.EventType == "" || e.metadata.EventPayload == nil {
			return result{Error: "invalid_metadata_schema"}
		}
		if id, ok := e.metadata.EventPayload["id"].(string); ok {
			e.ID = id
		}
	}
	e = s.add(e)
	return result{Channel: e.Channel, TS: e.TS, Message: new(e.message(true))}
}

func (e entry) message(withPayload bool) message {
	m := message{Type: "message", TS: e.TS, ThreadTS: e.Thread, Text: e.Text, Metadata: e.metadata}
	if e.metadata != nil && !withPayload {
		m.Metadata = &metadata{EventType: e.metadata.EventType}
	}
	if e.file != nil {
		m.Files = []fileInfo{{Name: e.file.Name, Title: e.file.Title}}
	}
	return m
}

// history is newest first, and holds no replies but those also sent to the channel.
func (s *Server) history(form url.Values) result {
	entries := slices.Clone(s.entries)
	slices.Reverse(entries)
	return s.page(form, entries, func(e entry) bool { return e.Thread == "" || e.Broadcast })
}

func (s *Server) replies(form url.Values) result {
	ts := form.Get("ts")
	r := s.page(form, s.entries, func(e entry) bool { return e.TS == ts || e.Thread == ts })
	if r.Error == "" && !s.exists(form.Get("channel"), ts) {
		return result{Error: "thread_not_found"}
	}
	return r
}

// page takes a channel's ID only, never its name.
func (s *Server) page(form url.Values, entries []entry, wanted func(entry) bool) result {
	c, known := s.channelByID(form.Get("channel"))
	if !known {
		return result{Error: "channel_not_found"}
	}
	if refusal, lacks := s.lacks(scopeFamily(c.Private) + ":history"); lacks {
		return refusal
	}
	var r result
	for _, e := range entries {
		if e.Channel == c.ID && wanted(e) {
			r.Messages = append(r.Messages, e.message(form.Get("include_all_metadata") == "1" || form.Get("include_all_metadata") == "true"))
		}
	}
	start, _ := strconv.Atoi(form.Get("cursor"))
	limit, _ := strconv.Atoi(form.Get("limit"))
	limit = cmp.Or(limit, 100)
	if r.Messages = r.Messages[min(start, len(r.Messages)):]; len(r.Messages) > limit {
		r.Messages, r.HasMore, r.Paging.NextCursor = r.Messages[:limit], true, strconv.Itoa(start+limit)
	}
	return r
}

func (s *Server) conversations(form url.Values) result {
	var r result
	for kind := range strings.SplitSeq(cmp.Or(form.Get("types"), "public_channel"), ",") {
		private := kind == "private_channel"
		if refusal, lacks := s.lacks(scopeFamily(private) + ":read"); lacks {
			return refusal
		}
		for _, c := range s.channels {
			if c.Private == private {
				r.Channels = append(r.Channels, c)
			}
		}
	}
	return r
}

func scopeFamily(private bool) string {
	if private {
		return "groups"
	}
	return "channels"
}
