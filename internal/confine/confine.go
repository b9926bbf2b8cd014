// Package confine runs newly published code so that it cannot reach the daemon's secrets, config
// or state. Landlock binds the process that asks for it, so the command goes through a second run
// of our own binary, which restricts itself and then becomes the command.
//
// The command can read the system's programs, the toolchains on PATH and what DNS and TLS need,
// and it keeps the network. It cannot read any home folder, so a registry named in ~/.npmrc has
// to be passed in its environment. It has no capabilities, even as root. Newer kernels also stop
// it from truncating other files (Linux 6.2), signalling other processes (6.12) and reaching
// their Unix sockets (Landlock 9).
package confine

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// Subcommand is the argument under which the program must mount Main, with its flags unparsed.
const Subcommand = "confined"

// Policy says what a command may use beyond the system.
type Policy struct {
	// ReadWrite and ReadOnly are files or folders, which must exist. HOME and TMPDIR are moved
	// into the first of ReadWrite, unless they are in one already.
	ReadWrite, ReadOnly []string
	// Deny are files or folders that stay closed even inside an allowed folder, which can then no
	// longer be listed or added to. Only a path of this policy strictly inside one is still allowed.
	Deny []string
}

// Wrap returns the command line that runs argv under the policy; self is our own binary.
// systemd's credentials directory is always denied.
func Wrap(self string, policy Policy, argv []string) []string {
	line := []string{self, Subcommand}
	add := func(name string, paths ...string) {
		for _, path := range paths {
			if path == "" {
				continue
			}
			// The command starts in another folder. Main refuses a path that is still relative.
			if absolute, err := filepath.Abs(path); err == nil {
				path = absolute
			}
			line = append(line, "--"+name+"="+path)
		}
	}
	add("write", policy.ReadWrite...)
	add("read", policy.ReadOnly...)
	add("deny", policy.Deny...)
	add("deny", os.Getenv("CREDENTIALS_DIRECTORY"))
	return slices.Concat(line, []string{"--"}, argv)
}

// Main takes the arguments that follow Subcommand, and replaces this process with the confined
// command. It returns only if that could not be done, and then the command has not run.
func Main(args []string) error {
	policy, argv, err := parse(args)
	if err != nil {
		return fmt.Errorf("confine: %w", err)
	}
	if err := Available(); err != nil {
		return err
	}
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return fmt.Errorf("confine: %w", err)
	}
	if err := moveHome(policy.ReadWrite); err != nil {
		return fmt.Errorf("confine: %w", err)
	}
	grants, err := policy.grants(program)
	if err != nil {
		return fmt.Errorf("confine: %w", err)
	}
	return fmt.Errorf("confine %s: %w", argv[0], become(program, argv, grants))
}

func parse(args []string) (policy Policy, argv []string, err error) {
	flags := flag.NewFlagSet(Subcommand, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	for name, paths := range map[string]*[]string{"write": &policy.ReadWrite, "read": &policy.ReadOnly, "deny": &policy.Deny} {
		flags.Func(name, "", func(path string) error {
			if !filepath.IsAbs(path) {
				return errors.New("not an absolute path")
			}
			*paths = append(*paths, path)
			return nil
		})
	}
	if err := flags.Parse(args); err != nil {
		return Policy{}, nil, err
	}
	if flags.NArg() == 0 {
		return Policy{}, nil, errors.New("no command")
	}
	return policy, flags.Args(), nil
}

// moveHome gives package managers somewhere to keep their caches.
func moveHome(writable []string) error {
	if len(writable) == 0 {
		return nil
	}
	for name, folder := range map[string]string{"HOME": ".home", "TMPDIR": ".tmp", "XDG_CACHE_HOME": ".home/.cache"} {
		path := os.Getenv(name)
		if !slices.ContainsFunc(writable, func(root string) bool { return within(filepath.Clean(path), root) }) {
			path = filepath.Join(writable[0], folder)
		}
		if err := errors.Join(os.MkdirAll(path, 0o700), os.Setenv(name, path)); err != nil {
			return err
		}
	}
	// Go would make its module cache read-only, and the scratch folder could not be removed.
	return os.Setenv("GOFLAGS", os.Getenv("GOFLAGS")+" -modcacherw")
}
