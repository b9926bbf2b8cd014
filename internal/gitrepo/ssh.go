package gitrepo

import (
	"errors"
	"os"
	"path/filepath"

	"webmcp-watcher/internal/shell"
)

// heldKey is where, on Linux, the shell that git starts finds git's first extra file. ssh closes its own.
const heldKey = "/proc/$PPID/fd/3"

// sshCommand is for git's shell. A file that it returns has to be git's first extra one, and be closed afterwards.
func (r *Repo) sshCommand() (command string, key *os.File, err error) {
	command = "ssh -o BatchMode=yes -o ConnectTimeout=30"
	if r.KeyFile == "" {
		return command, nil, nil
	}
	// The service has no home, and so no known hosts but the system's.
	command += " " + shell.Join("-o", "IdentitiesOnly=yes", "-o", "StrictHostKeyChecking=accept-new",
		"-o", `UserKnownHostsFile="`+filepath.Join(r.Dir, "known_hosts")+`"`)
	if _, unreadable := os.ReadFile(r.KeyFile); unreadable == nil || r.Key == "" {
		return command + " " + shell.Join("-i", r.KeyFile), nil, nil
	}
	key, err = r.namelessKey()
	return command + " -i " + heldKey, key, err
}

// namelessKey removes a file before it writes the key to it, so that not even a kill leaves a copy.
func (r *Repo) namelessKey() (*os.File, error) {
	file, err := os.CreateTemp("", "watcher-key-")
	if err != nil {
		return nil, err
	}
	if err = os.Remove(file.Name()); err == nil {
		_, err = file.WriteString(r.Key.Reveal())
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
