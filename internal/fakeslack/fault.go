package fakeslack

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
)

// Names for Fault.Method and in Calls, beside those of the Web API.
const (
	Webhook = "webhook"
	Upload  = "upload"
)

// Fault is a way for requests to fail. The functions below make the usual ones.
type Fault struct {
	// Method limits the fault to one method, such as "chat.postMessage". Empty means any request.
	Method string
	// Skip lets that many requests through first. Times is how many then fail; zero means all.
	Skip, Times int

	// Effect makes the request take effect although its reply is spoilt.
	Effect bool
	// Reached, if set, is called after any effect and before the reply: the moment to kill a client.
	Reached func()

	// Hang holds the reply until the client gives up. Drop closes the connection.
	Hang, Drop bool
	// Code is one of Slack's errors: ok:false from the API, a status and plain text from the webhook.
	Code string
	// Status, Header and Body are the reply otherwise.
	Status int
	Header http.Header
	Body   string
}

// Down answers 503.
func Down() Fault {
	return Fault{Status: http.StatusServiceUnavailable, Body: "<html><body>Server error</body></html>"}
}

// Slow never answers, and posts nothing.
func Slow() Fault { return Fault{Hang: true} }

// RateLimited answers 429 and asks for a pause.
func RateLimited(seconds int) Fault {
	return Fault{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {strconv.Itoa(seconds)}}}
}

// DropReply does what was asked, then closes the connection.
func DropReply() Fault { return Fault{Effect: true, Drop: true} }

// Refuse answers with one of Slack's error codes.
func Refuse(code string) Fault { return Fault{Code: code} }

// HTML answers 200 with a page, as a proxy does.
func HTML() Fault {
	return Fault{Status: http.StatusOK, Body: "<!doctype html><title>Sign in</title>"}
}

// On limits the fault to one method.
func (f Fault) On(method string) Fault {
	f.Method = method
	return f
}

// Once limits the fault to one request.
func (f Fault) Once() Fault {
	f.Times = 1
	return f
}

// Inject adds a fault. Where several match a request, the earliest applies.
func (s *Server) Inject(f Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, &f)
}

// Heal removes all faults.
func (s *Server) Heal() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = nil
}

func (s *Server) takeFault(method string) *Fault {
	for i, f := range s.faults {
		if f.Method != "" && f.Method != method {
			continue
		}
		if f.Skip > 0 {
			f.Skip--
			continue
		}
		if f.Times == 1 {
			s.faults = slices.Delete(s.faults, i, i+1)
		}
		f.Times--
		return f
	}
	return nil
}

// serve runs handle under the lock, and sends its reply unless a fault says otherwise.
func (s *Server) serve(w http.ResponseWriter, r *http.Request, method string, handle http.HandlerFunc) {
	// Reading first keeps a slow client from holding the lock, and lets the server see it hang up.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	reply := httptest.NewRecorder()

	s.mu.Lock()
	s.calls = append(s.calls, method)
	f := s.takeFault(method)
	if f == nil || f.Effect {
		handle(reply, r)
	}
	s.mu.Unlock()

	if f != nil && f.Reached != nil {
		f.Reached()
	}
	switch {
	case f == nil:
		write(w, reply.Code, reply.Header(), reply.Body.String())
	case f.Hang:
		select {
		case <-r.Context().Done():
		case <-s.closing:
		}
		panic(http.ErrAbortHandler)
	case f.Code != "" && method == Webhook:
		refuseWebhook(w, f.Code)
	case f.Code != "":
		writeJSON(w, result{Error: f.Code})
	case f.Drop, f.Status == 0:
		panic(http.ErrAbortHandler)
	default:
		write(w, f.Status, f.Header, f.Body)
	}
}

func write(w http.ResponseWriter, status int, header http.Header, body string) {
	maps.Copy(w.Header(), header)
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}
