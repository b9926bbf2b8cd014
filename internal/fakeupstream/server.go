package fakeupstream

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"time"
)

// Fault is a way in which a service fails.
type Fault string

// The faults. The limits are worded as GitHub's are.
const (
	Healthy        Fault = ""
	RateLimited    Fault = "403, none remaining"
	RateLimited429 Fault = "429, none remaining"
	SecondaryLimit Fault = "403, secondary limit"
	TooMany        Fault = "429 with Retry-After"
	TooManyBare    Fault = "429 with no header"
	Forbidden      Fault = "403"
	ServerError    Fault = "502"
	HTML           Fault = "200 with HTML"
	Empty          Fault = "200 with no body"
	EmptyObject    Fault = "200 with {}"
	Huge           Fault = "200 with a terabyte"
	Drop           Fault = "connection dropped"
	Hang           Fault = "no answer"
)

// Faults are those that answer at once: all but Hang.
func Faults() []Fault {
	return []Fault{RateLimited, RateLimited429, SecondaryLimit, TooMany, TooManyBare, Forbidden, ServerError, HTML, Empty, EmptyObject, Huge, Drop}
}

// Server is what the services have in common. Its lock also guards their content.
type Server struct {
	// URL ends in a slash.
	URL string

	t   testing.TB
	mux *http.ServeMux

	mu          sync.Mutex
	requests    int
	notModified int
	fault       Fault
	spared      int
	pause       time.Duration
}

func newServer(t testing.TB) *Server {
	s := &Server{t: t, mux: http.NewServeMux(), pause: time.Minute}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL + "/"
	return s
}

func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

// Requests is the number of requests so far.
func (s *Server) Requests() int {
	defer s.lock()()
	return s.requests
}

// NotModified is the number of requests answered with 304 so far.
func (s *Server) NotModified() int {
	defer s.lock()()
	return s.notModified
}

// Fail answers every request with a fault, until it is called with Healthy.
func (s *Server) Fail(fault Fault) { s.FailAfter(0, fault) }

// FailAfter is Fail, starting after n more good replies.
func (s *Server) FailAfter(n int, fault Fault) {
	defer s.lock()()
	s.fault, s.spared = fault, n
}

// SetPause sets how long a limit says that it lasts; a minute by default.
func (s *Server) SetPause(d time.Duration) {
	defer s.lock()()
	s.pause = d
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests++
	s.spared--
	if fault, pause := s.fault, s.pause; fault != Healthy && s.spared < 0 {
		s.mu.Unlock()
		fail(w, r, fault, pause)
		return
	}
	defer s.mu.Unlock()
	s.mux.ServeHTTP(w, r)
}

func fail(w http.ResponseWriter, r *http.Request, fault Fault, pause time.Duration) {
	const docs = "https://docs.github.com/rest/overview/rate-limits-for-the-rest-api"
	switch fault {
	case RateLimited, RateLimited429:
		w.Header().Set("X-RateLimit-Limit", "60")
		w.Header().Set("X-RateLimit-Remaining", "0")
		w.Header().Set("X-RateLimit-Reset", strconv.FormatInt(time.Now().Add(pause).Unix(), 10))
		status := http.StatusForbidden
		if fault == RateLimited429 {
			status = http.StatusTooManyRequests
		}
		refuse(w, status, "API rate limit exceeded")
	case SecondaryLimit:
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprintf(w, `{"message":"You have exceeded a secondary rate limit.","documentation_url":%q}`, docs)
	case TooMany, TooManyBare:
		if fault == TooMany {
			w.Header().Set("Retry-After", strconv.Itoa(int(pause.Seconds())))
		}
		refuse(w, http.StatusTooManyRequests, "Too many requests")
	case Forbidden:
		refuse(w, http.StatusForbidden, "Resource not accessible by personal access token")
	case ServerError:
		http.Error(w, "<h1>Bad Gateway</h1>", http.StatusBadGateway)
	case HTML:
		_, _ = io.WriteString(w, "<!doctype html><title>Proxy</title><p>Sign in to use this network.")
	case EmptyObject:
		_, _ = io.WriteString(w, "{}")
	case Huge:
		w.Header().Set("Content-Length", strconv.Itoa(1<<40))
	case Drop:
		panic(http.ErrAbortHandler)
	case Hang:
		<-r.Context().Done()
	}
}

// object is a JSON object of a service's reply.
type object = map[string]any

// reply sends JSON with a weak ETag, or 304.
func (s *Server) reply(w http.ResponseWriter, r *http.Request, value any) {
	body, err := json.Marshal(value)
	if err != nil {
		s.t.Errorf("fakeupstream: %v", err)
	}
	w.Header().Set("Content-Type", "application/json")
	s.send(w, r, fmt.Sprintf(`W/"%x"`, sha256.Sum256(body)), body)
}

func (s *Server) send(w http.ResponseWriter, r *http.Request, etag string, body []byte) {
	w.Header().Set("ETag", etag)
	if r.Header.Get("If-None-Match") == etag {
		s.notModified++
		w.WriteHeader(http.StatusNotModified)
		return
	}
	_, _ = w.Write(body)
}

func refuse(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"message":%q}`, message)
}
