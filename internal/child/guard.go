package child

import (
	"fmt"
	"os/exec"
	"syscall"
)

// The guard reads a group's id, then waits on a pipe that only this program holds open. The
// parent-death signal alone would miss a server behind a wrapper such as npx, and macOS has none.
const guardScript = `read -r group || exit; read -r _; kill -s KILL -- "-$group"`

// startGuarded starts cmd beside a guard that kills its group if this program dies.
// Once cmd has been waited for, release kills what is left of the group.
func startGuarded(cmd *exec.Cmd) (release func(), err error) {
	guard := exec.Command("/bin/sh", "-c", guardScript) //nolint:noctx // it must outlast every context, and ends with its pipe
	guard.Env = []string{}
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of reach of the terminal's Ctrl-C
	lifeline, err := guard.StdinPipe()
	if err == nil {
		err = guard.Start()
	}
	if err != nil {
		// Not wrapped: a caller would take "not found" to be about its own command.
		return nil, fmt.Errorf("start the process guard: %s", err.Error())
	}
	dismiss := func() {
		_ = guard.Process.Kill()
		_ = guard.Wait()
	}
	if err := cmd.Start(); err != nil {
		dismiss()
		return nil, err
	}
	fmt.Fprintln(lifeline, cmd.Process.Pid)
	return func() {
		_ = signalGroup(cmd, syscall.SIGKILL)
		dismiss()
	}, nil
}
