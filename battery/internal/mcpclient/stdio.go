package mcpclient

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"webmcp-watcher/battery/internal/surface"
	"webmcp-watcher/internal/child"
)

// exitGrace is how long a server is given to leave by itself, and again after SIGTERM.
const exitGrace = 500 * time.Millisecond

// command is a server on stdio. The SDK's own transport would block for ever on a server that
// has stopped reading, and cannot say why a stream ended.
type command struct {
	process       *child.Process
	stdin, stdout *os.File
	lines         *bufio.Scanner
	wire          *wire
	writing       sync.Mutex
}

func startCommand(ctx context.Context, options Options, w *wire) (link, error) {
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

	c := &command{stdin: stdin, stdout: stdout, lines: bufio.NewScanner(stdout), wire: w}
	c.lines.Buffer(nil, MaxMessage)
	cmd := child.Command(context.WithoutCancel(ctx), options.Command, options.Env)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = options.Dir, theirStdin, theirStdout, options.Stderr
	if c.process, err = child.Start(cmd); err != nil {
		c.Close()
		return nil, fmt.Errorf("start the MCP server: %w", err)
	}
	return c, nil
}

func (c *command) Connect(context.Context) (mcp.Connection, error) { return c, nil }

func (c *command) SessionID() string { return "" }

func (c *command) Read(context.Context) (jsonrpc.Message, error) {
	for c.lines.Scan() {
		line := bytes.TrimSpace(c.lines.Bytes())
		if len(line) == 0 {
			continue
		}
		msg, err := jsonrpc.DecodeMessage(bytes.Clone(line))
		if err != nil {
			// The line is not quoted: it is often a log line, which may hold a time or a secret.
			c.wire.end(blame(surface.ErrDead, "the MCP server wrote something other than MCP to its standard output"))
			return nil, err
		}
		c.wire.read(msg)
		return msg, nil
	}
	switch err := c.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		c.wire.end(errTooLarge)
	case err == nil:
		c.wire.end(c.exit())
	}
	return nil, io.EOF
}

func (c *command) Write(ctx context.Context, msg jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(msg)
	if err != nil {
		return err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	deadline, _ := ctx.Deadline()
	_ = c.stdin.SetWriteDeadline(deadline) // fails only once closed, as the write then does
	c.wire.writing(msg)
	_, err = c.stdin.Write(append(data, '\n'))
	switch {
	case err == nil:
		c.wire.written(msg)
	case errors.Is(err, os.ErrDeadlineExceeded):
		c.wire.end(errUnresponsive)
	case !errors.Is(err, os.ErrClosed):
		c.wire.end(c.exit())
	}
	return err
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

func (c *command) Close() error { return errors.Join(c.stdin.Close(), c.stdout.Close()) }

func (c *command) close(session *mcp.ClientSession) {
	c.stdin.Close()
	select {
	case <-c.process.Done():
	case <-time.After(exitGrace):
		c.process.Stop(exitGrace)
	}
	c.stdout.Close()
	if session != nil {
		session.Close()
	}
}
