package network

import (
	"net/http"
	"os"
	"sync/atomic"
)

var (
	standardTransport = http.DefaultTransport.(*http.Transport)
	current           atomic.Pointer[Network]
)

// Current is the network of this process. Until Use is called it has no proxy and no authority.
func Current() *Network {
	if n := current.Load(); n != nil {
		return n
	}
	return &Network{transport: standardTransport}
}

// Use sets the network of this process, and with it http.DefaultTransport, so that libraries go the
// same way. No request may be under way.
func Use(s Settings) error {
	n, err := New(s, os.Getenv)
	if err != nil {
		return err
	}
	http.DefaultTransport = n.transport
	if old := current.Swap(n); old != nil {
		old.Close()
	}
	return nil
}
