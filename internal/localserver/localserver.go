// Package localserver starts a command that serves a URL on this machine, waits until it listens,
// and ends it with its children.
package localserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"webmcp-watcher/internal/child"
	"webmcp-watcher/internal/secret"
)

// PortPlaceholder stands for a free port, in a Command's URL, arguments and variables.
const PortPlaceholder = "{{port}}"

const (
	// leastWait is apart from a site's timeout, which is about one call and may be far shorter than a start.
	leastWait = time.Minute
	pollEvery = 25 * time.Millisecond
	stopGrace = 2 * time.Second
)

// Command says how to start a server.
type Command struct {
	// Args must not be empty.
	Args []string
	Dir  string
	// Env is all that the command gets beyond a minimal environment.
	Env map[string]secret.String
	// URL is where it will answer.
	URL string
	// Output, if set, gets what it prints.
	Output io.Writer
	// Wait bounds the start. Less than a minute means a minute.
	Wait time.Duration
}

// Server is a command that listens.
type Server struct {
	// URL is the Command's, with its port filled in.
	URL string

	port    string
	process *child.Process
	output  child.Tail
}

// WithAnyPort makes an address that may hold the placeholder fit to be parsed and checked.
func WithAnyPort(address string) string { return strings.ReplaceAll(address, PortPlaceholder, "1") }

// Start returns once the command listens. ctx bounds only the start: call Stop to end the server.
// An error may quote the command's output, so the caller must redact it.
func Start(ctx context.Context, c Command) (*Server, error) {
	target, err := url.Parse(WithAnyPort(c.URL))
	if err != nil || target.Hostname() == "" {
		return nil, errors.New("the command has no http or https URL to serve")
	}
	s := &Server{}
	if s.port, err = freePort(ctx); err != nil {
		return nil, err
	}
	s.URL = s.Fill(c.URL)
	address := net.JoinHostPort(target.Hostname(), cmp.Or(target.Port(), target.Scheme))
	if strings.Contains(c.URL, ":"+PortPlaceholder) {
		address = net.JoinHostPort(target.Hostname(), s.port)
	}
	// A server left over from other work would be tested in place of this one.
	if listens(ctx, address) {
		return nil, fmt.Errorf("something else already listens at %s: stop it, or use %s", address, PortPlaceholder)
	}
	if err := s.launch(ctx, c); err != nil {
		return nil, err
	}
	if err := s.await(ctx, address, max(c.Wait, leastWait)); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

// Fill puts the server's port where a text has the placeholder.
func (s *Server) Fill(text string) string { return strings.ReplaceAll(text, PortPlaceholder, s.port) }

// Err is nil while the command runs, and then says how it ended, with the end of its output.
func (s *Server) Err() error {
	select {
	case <-s.process.Done():
		ending := cmp.Or(s.process.Wait(), errors.New("exit status 0"))
		return fmt.Errorf("the command stopped (%w)%s", ending, s.lastWords())
	default:
		return nil
	}
}

// Stop ends the command and its children. It may be called again.
func (s *Server) Stop() { s.process.Stop(stopGrace) }

func (s *Server) launch(ctx context.Context, c Command) (err error) {
	args := make([]string, len(c.Args))
	for i, arg := range c.Args {
		args[i] = s.Fill(arg)
	}
	env := map[string]secret.String{}
	for name, value := range c.Env {
		env[name] = secret.String(s.Fill(value.Reveal()))
	}
	var output io.Writer = &s.output
	if c.Output != nil {
		output = io.MultiWriter(output, c.Output)
	}
	cmd := child.Command(context.WithoutCancel(ctx), args, env)
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.Dir, output, output
	// Development servers such as Vite's take the end of their input as the sign to stop.
	if _, err := cmd.StdinPipe(); err != nil {
		return err
	}
	if s.process, err = child.Start(cmd); err != nil {
		return fmt.Errorf("the command did not start: %w", err)
	}
	return nil
}

func (s *Server) await(ctx context.Context, address string, wait time.Duration) error {
	late := time.After(wait)
	for !listens(ctx, address) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-s.process.Done():
			return s.Err()
		case <-late:
			return fmt.Errorf("the command did not listen at its URL within %s%s", wait, s.lastWords())
		case <-time.After(pollEvery):
		}
	}
	return s.Err()
}

func (s *Server) lastWords() string {
	const mostLines = 8
	lines := s.output.Lines()
	if len(lines) == 0 {
		return ""
	}
	return ": " + strings.Join(lines[max(0, len(lines)-mostLines):], "\n")
}

func freePort(ctx context.Context) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", fmt.Errorf("find a free port: %w", err)
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), nil
}

// listens sends no request, since even a GET may open a session.
func listens(ctx context.Context, address string) bool {
	conn, err := (&net.Dialer{Timeout: time.Second}).DialContext(ctx, "tcp", address)
	if err != nil {
		return false
	}
	defer conn.Close()
	if conn.LocalAddr().String() == conn.RemoteAddr().String() {
		return false // TCP lets a socket connect to itself, when it is given the very port that it dials
	}
	// A forwarded port, such as a container's, accepts at once and hangs up while nothing is behind it.
	_ = conn.SetReadDeadline(time.Now().Add(pollEvery))
	_, err = conn.Read(make([]byte, 1))
	return err == nil || errors.Is(err, os.ErrDeadlineExceeded)
}
