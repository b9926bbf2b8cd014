package fakeslack

import (
	"encoding/json"
	"net/http"
)

func (s *Server) webhook(w http.ResponseWriter, r *http.Request) {
	var msg struct {
		Text        string          `json:"text"`
		Blocks      json.RawMessage `json:"blocks"`
		Parse       string          `json:"parse"`
		UnfurlLinks *bool           `json:"unfurl_links"`
		UnfurlMedia *bool           `json:"unfurl_media"`
	}
	to, known := s.channelByID(r.PathValue("channel"))
	switch {
	case r.PathValue("secret") != WebhookSecret:
		refuseWebhook(w, "invalid_token")
	case !known:
		refuseWebhook(w, "channel_not_found")
	case json.NewDecoder(r.Body).Decode(&msg) != nil:
		refuseWebhook(w, "invalid_payload")
	default:
		posted, code := read(msg.Text, msg.Blocks, msg.Parse)
		if code != "" {
			refuseWebhook(w, code)
			return
		}
		posted.Channel = to.ID
		posted.Unfurls = msg.UnfurlLinks == nil || *msg.UnfurlLinks || msg.UnfurlMedia == nil || *msg.UnfurlMedia
		s.add(entry{Posted: posted})
		write(w, http.StatusOK, nil, "ok")
	}
}

func refuseWebhook(w http.ResponseWriter, code string) {
	status := http.StatusBadRequest
	switch code {
	case "action_prohibited", "invalid_token":
		status = http.StatusForbidden
	case "channel_not_found", "no_service", "no_team", "no_active_hooks":
		status = http.StatusNotFound
	case "channel_is_archived":
		status = http.StatusGone
	case "rollup_error", "internal_error":
		status = http.StatusInternalServerError
	}
	write(w, status, nil, code)
}
