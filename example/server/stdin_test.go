package server

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// Only a file that the poller waits for takes a deadline.
func TestAClientsPipeIsPolled(t *testing.T) {
	if os.Getenv("BE_THE_SERVER") != "" {
		if err := pollableStdin().SetReadDeadline(time.Now()); err != nil {
			t.Fatal(err)
		}
		return
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=TestAClientsPipeIsPolled")
	cmd.Env, cmd.Stdin = append(os.Environ(), "BE_THE_SERVER=1"), strings.NewReader("")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
