package mcpclient

import (
	"encoding/json"
	"os"
	"path/filepath"
	"sync"

	"github.com/google/renameio/v2"
)

// Strikes remembers which requests to a server got a 5xx when they were last made. A call is never
// made twice to find out whether a 5xx repeats, so that shows only in a later case or a later run.
// The zero value is ready.
type Strikes struct {
	// File, if set, carries them over to later processes. It is a cache: its loss delays a verdict by one run.
	File string

	mu     sync.Mutex
	status map[string]int
}

// note records how a request ended, and reports whether it is the status that it had before.
// A strike begins only where counts is set, and lasts until the request ends otherwise.
func (s *Strikes) note(request string, status int, counts bool) (repeated bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.status == nil {
		s.status = s.load()
	}
	earlier, struck := s.status[request]
	switch {
	case struck && earlier == status:
		return true
	case counts:
		s.status[request] = status
		s.save()
	case struck:
		delete(s.status, request)
		s.save()
	}
	return false
}

func (s *Strikes) load() map[string]int {
	var saved map[string]int
	if text, err := os.ReadFile(s.File); err != nil || json.Unmarshal(text, &saved) != nil || saved == nil {
		return map[string]int{}
	}
	return saved
}

func (s *Strikes) save() {
	if s.File != "" && os.MkdirAll(filepath.Dir(s.File), 0o700) == nil {
		text, _ := json.Marshal(s.status) // texts and numbers
		_ = renameio.WriteFile(s.File, text, 0o600)
	}
}
