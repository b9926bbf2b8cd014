package fakeslack

import (
	"encoding/json"
	"net/http"
)

// WorkflowURL starts a workflow that has one variable, text, and posts it to Channel.
func (s *Server) WorkflowURL() string { return s.http.URL + "/triggers/T0000/1/" + WebhookSecret }

// workflow takes flat text alone, as Workflow Builder does. It reads the variable as markup, the worst that Slack could do.
func (s *Server) workflow(w http.ResponseWriter, r *http.Request) {
	var variables map[string]string
	switch {
	case r.PathValue("secret") != WebhookSecret:
		write(w, http.StatusNotFound, nil, `{"ok":false,"error":"trigger_not_found"}`)
	case json.NewDecoder(r.Body).Decode(&variables) != nil || variables["text"] == "":
		write(w, http.StatusBadRequest, nil, `{"ok":false,"error":"invalid_workflow_input"}`)
	default:
		posted, code := read(variables["text"], nil, "")
		if code != "" {
			write(w, http.StatusBadRequest, nil, `{"ok":false,"error":"`+code+`"}`)
			return
		}
		posted.Channel = Channel
		s.add(entry{Posted: posted})
		write(w, http.StatusOK, nil, `{"ok":true}`)
	}
}
