package mcpclient

import "sync"

// Strikes remembers which requests to a server got a 5xx when they were last made. A call is never
// made twice to find out whether a 5xx repeats, so that shows only in a later case or a later run.
// The zero value is ready.
type Strikes struct {
	mu     sync.Mutex
	status map[string]int
}

// note records how a request ended, and reports whether it is the status that it had before.
// A strike begins only where counts is set, and lasts until the request ends otherwise.
func (s *Strikes) note(request string, status int, counts bool) (repeated bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if earlier, struck := s.status[request]; struck && earlier == status {
		return true
	}
	delete(s.status, request)
	if counts {
		if s.status == nil {
			s.status = map[string]int{}
		}
		s.status[request] = status
	}
	return false
}
