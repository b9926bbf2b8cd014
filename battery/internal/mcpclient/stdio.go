package mcpclient

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"webmcp-watcher/battery/internal/surface"
	"webmcp-watcher/internal/child"
)

// exitGrace is how long a server is given to leave by itself, and again after SIGTERM.
const exitGrace = 500 * time.Millisecond

// command is a server on stdio.
type command struct {
	process       *child.Process
	stdin, stdout *os.File
	inbox         *inbox
	writing       sync.Mutex
}

func startCommand(ctx context.Context, options Options, in *inbox) (link, error) {
	theirStdin, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirStdin.Close()
	stdout, theirStdout, err := os.Pipe()
	if err != nil {
		stdin.Close()
		return nil, err
	}
	defer theirStdout.Close()

	c := &command{stdin: stdin, stdout: stdout, inbox: in}
	cmd := child.Command(context.WithoutCancel(ctx), options.Command, options.Env)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = options.Dir, theirStdin, theirStdout, options.Stderr
	if c.process, err = child.Start(cmd); err != nil {
		stdin.Close()
		stdout.Close()
		return nil, fmt.Errorf("start the MCP server: %w", err)
	}
	go func() { in.end(c.read()) }()
	return c, nil
}

// read fills the inbox, and returns why it cannot go on.
func (c *command) read() error {
	lines := bufio.NewReader(c.stdout)
	for {
		line, err := readLine(lines)
		switch {
		case errors.Is(err, ErrTooLarge):
			// The server keeps its state, which later cases may need: only this line is lost.
			c.inbox.put(c.inbox.life, incoming{unreadable: err})
			for more := true; more; {
				_, more, _ = lines.ReadLine()
			}
		case errors.Is(err, os.ErrClosed):
			return err
		case len(bytes.TrimSpace(line)) > 0:
			m, err := decodeStreamed(line)
			if err != nil {
				return errStray(line, err)
			}
			c.inbox.put(c.inbox.life, m)
		case err != nil:
			return c.exit()
		}
	}
}

// errStray does not quote the line: it is often a log line, which may hold a time or a secret.
func errStray(line []byte, why error) error {
	const stray = "the MCP server wrote something other than MCP to its standard output"
	switch {
	case errors.Is(why, errNotJSON):
		return blame(surface.ErrDead, stray+"%s", whoRefuses(line, ""))
	case goClientReads(line):
		return blame(surface.ErrDead, stray+": %v", why)
	}
	return blame(surface.ErrDead, stray+": %v%s", why, whoRefuses(line, goRefuses))
}

func (c *command) send(ctx context.Context, message outgoing) error {
	data, err := message.encode()
	if err != nil {
		return err
	}
	written := make(chan error, 1)
	// A server that has stopped reading blocks the write until the pipe is closed.
	go func() {
		c.writing.Lock()
		defer c.writing.Unlock()
		_, err := c.stdin.Write(append(data, '\n'))
		if err != nil && !errors.Is(err, os.ErrClosed) {
			err = c.exit()
			c.inbox.end(err)
		}
		written <- err
	}()
	select {
	case err := <-written:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// exit says how a server that has closed one of its pipes ended.
func (c *command) exit() error {
	select {
	case <-c.process.Done():
	case <-time.After(3 * time.Second):
		return blame(surface.ErrDead, "the MCP server closed its connection")
	}
	if err := c.process.Wait(); err != nil {
		return blame(surface.ErrDead, "the MCP server stopped (%v)", err)
	}
	return blame(surface.ErrDead, "the MCP server stopped (exit status 0)")
}

func (c *command) close() {
	c.stdin.Close()
	select {
	case <-c.process.Done():
	case <-time.After(exitGrace):
		c.process.Stop(exitGrace)
	}
	c.stdout.Close()
}
