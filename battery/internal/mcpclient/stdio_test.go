package mcpclient_test

import (
	"context"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/mcpclient"
	"webmcp-watcher/battery/internal/surface"
	"webmcp-watcher/internal/child"
)

func TestServersThatDoNotStart(t *testing.T) {
	for name, tc := range map[string]struct {
		command      []string
		kind         error
		text, stderr string
	}{
		"no such program": {[]string{"no-such-server"}, nil, "not found", ""},
		"exits":           {[]string{"sh", "-c", "echo no database >&2; exit 3"}, surface.ErrDead, "exit status 3", "no database"},
		"logs to stdout":  {[]string{"sh", "-c", "echo listening; exec sleep 600"}, surface.ErrDead, "something other than MCP", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var stderr child.Tail
			_, err := mcpclient.Connect(patient(t), mcpclient.Options{Command: tc.command, Stderr: &stderr})
			wantError(t, err, tc.kind, tc.text)
			if stderr.String() != tc.stderr {
				t.Errorf("stderr = %q", &stderr)
			}
		})
	}
	t.Run("says nothing", func(t *testing.T) {
		t.Parallel()
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		_, err := mcpclient.Connect(ctx, mcpclient.Options{Command: []string{"sleep", "600"}})
		wantError(t, err, surface.ErrDead, "the MCP server")
	})
}

func TestOlderServersThatCannotTakeDiscovery(t *testing.T) {
	const script = `while read -r line; do case $line in
		*server/discover*) eval "$0";;
		*'"initialize"'*) id=${line#*'"id":'}; echo '{"jsonrpc": "2.0", "id": '"${id%%,*}"', "result": {"protocolVersion": "2025-06-18", "capabilities": {}}}';;
		*tools/list*) echo listing >&2; exit;;
	esac; done`
	for name, onDiscovery := range map[string]string{
		"exits":              "exit 1",
		"refuses, and exits": `echo '{"jsonrpc": "2.0", "id": 1000000000, "error": {"code": -32601, "message": "no"}}'; exit 1`,
		"ignores it":         ":",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var stderr child.Tail
			c := connect(t, mcpclient.Options{Command: []string{"sh", "-c", script, onDiscovery}, Stderr: &stderr, Timeout: 3 * time.Second})
			_, err := c.Tools(patient(t))
			wantError(t, err, surface.ErrDead, "exit status 0")
			if c.Info().Protocol != "2025-06-18" || !strings.Contains(stderr.String(), "listing") {
				t.Errorf("got %+v, stderr %q", c.Info(), &stderr)
			}
		})
	}
}

func TestOneBadStartIsNoChangeOfProtocol(t *testing.T) {
	t.Parallel()
	o := node(t)
	o.Command = []string{"sh", "-c", `mkdir "$0" 2>/dev/null && exit 1; exec node server.mjs`, t.TempDir() + "/started"}
	if got := connect(t, o).Info().Protocol; got != newProtocol {
		t.Errorf("agreed on %s", got)
	}
}

func TestAServerThatExitsRightAfterTheHandshakeIsDead(t *testing.T) {
	const discovered = `{"jsonrpc": "2.0", "id": 1000000000, "result": {"supportedVersions": ["2026-07-28"], "capabilities": {}}}`
	c := connect(t, mcpclient.Options{Command: []string{"sh", "-c", `read -r _; echo "$0"; exit 4`, discovered}})
	_, err := c.Tools(patient(t))
	wantError(t, err, surface.ErrDead, "exit status 4")
}

func TestServersThatMisbehave(t *testing.T) {
	const firstLine, reply = "const workshop = workshops.find", "if (!reply)"
	for name, tc := range map[string]struct {
		from, to string
		timeout  time.Duration
		kind     error
		text     string
		// survives says that a search still works afterwards.
		survives bool
		oldToo   bool
	}{
		"exits in a call": {firstLine, "process.exit(7);" + firstLine, time.Minute, surface.ErrDead, "exit status 7", false, false},
		"hangs":           {firstLine, "return new Promise(() => {});" + firstLine, 2 * time.Second, surface.ErrHung, "no answer", true, false},
		"loops":           {firstLine, "for (;;);" + firstLine, 2 * time.Second, surface.ErrDead, "stopped answering", false, false},
		"asks for ever":   {reply, "if (true)", time.Minute, surface.ErrHung, "again and again", true, false},
		"asks otherwise":  {`required: ["confirm"]`, `required: ["ok"]`, time.Minute, surface.ErrNeverRan, "could not be answered", true, true},
		"answers too much": {
			firstLine, "return refuse('x'.repeat(9 << 20));" + firstLine, time.Minute, nil, "limit of 8 MB", true, false,
		},
	} {
		for _, protocol := range []string{newProtocol, oldProtocol} {
			if protocol == oldProtocol && !tc.oldToo {
				continue
			}
			t.Run(name+" "+protocol, func(t *testing.T) {
				t.Parallel()
				o := node(t, tc.from, tc.to)
				o.Protocol = protocol
				c := connect(t, o)
				call(t, c, search())
				ctx, cancel := context.WithTimeout(t.Context(), tc.timeout)
				defer cancel()
				_, err := c.Call(ctx, book(battery.Confirm))
				wantError(t, err, tc.kind, tc.text)
				if _, err := c.Call(patient(t), search()); !tc.survives {
					wantError(t, err, tc.kind, tc.text)
				} else if err != nil {
					t.Errorf("the next call: %v", err)
				}
			})
		}
	}
}

func TestAConfirmationAfterACancelReachesAServerThatStillListens(t *testing.T) {
	t.Parallel()
	o := node(t, "if (!reply) return ask(", `if (!reply) return context.mcpReq.elicitInput({message: "Sure?", requestedSchema: {type: "object", properties: {}}})
		.then(() => { workshop.booked++; return refuse("too late"); }); (`)
	o.Protocol = oldProtocol
	c := connect(t, o)
	cancelled := book("")
	cancelled.Cancel = true
	call(t, c, cancelled)
	if _, result := call(t, c, search()); !strings.Contains(result, `"booked":1`) {
		t.Errorf("the effect of ignoring the cancel is not seen: %s", result)
	}
}

func TestCloseLeavesNoProcess(t *testing.T) {
	t.Parallel()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	o := node(t)
	o.Command, o.Stderr = []string{"sh", "-c", "trap '' TERM; sleep 600 & node server.mjs; wait"}, w
	connect(t, o).Close()
	w.Close()
	if err := r.SetReadDeadline(time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadAll(r); err != nil {
		t.Errorf("a process still holds standard error: %v", err)
	}
}
