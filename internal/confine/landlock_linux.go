package confine

import (
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/landlock-lsm/go-landlock/landlock"
	llsyscall "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// Available says why commands cannot be confined here, or returns nil.
func Available() error {
	version, err := llsyscall.LandlockGetABIVersion()
	if err != nil {
		return fmt.Errorf("this kernel has no Landlock, or it is turned off: %w", err)
	}
	// Version 1 forbids moving a file between folders, which every package manager does.
	if version < 2 {
		return errors.New("this kernel's Landlock is too old: Linux 5.19 or later is needed")
	}
	return nil
}

// become restricts this thread alone, which is the one that exec keeps.
func become(program string, argv []string, grants []grant) error {
	var rules []landlock.Rule
	for _, g := range grants {
		switch {
		case g.dir && g.write:
			rules = append(rules, landlock.RWDirs(g.path).WithRefer().WithResolveUnix())
		case g.dir:
			rules = append(rules, landlock.RODirs(g.path))
		case g.write:
			rules = append(rules, landlock.RWFiles(g.path))
		default:
			rules = append(rules, landlock.ROFiles(g.path))
		}
	}
	allButTheNetwork := landlock.Config{HandledAccessFS: landlock.V9.HandledAccessFS, Scoped: landlock.V9.Scoped}
	ruleset, _, err := allButTheNetwork.BestEffort().NewRulesetFD(rules...)
	if err != nil {
		return err
	}
	if ruleset < 0 {
		return errors.New("this kernel would enforce nothing")
	}

	runtime.LockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("give up new privileges: %w", err)
	}
	// With root's capabilities, another process's environment is readable in spite of Landlock.
	var none [2]unix.CapUserData
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]); err != nil && hasCapabilities() {
		return fmt.Errorf("drop capabilities: %w", err)
	}
	if err := llsyscall.LandlockRestrictSelf(ruleset, 0); err != nil {
		return fmt.Errorf("enforce the rules: %w", err)
	}
	return unix.Exec(program, argv, os.Environ())
}

// hasCapabilities matters under a system call filter that refuses capset even to drop nothing.
func hasCapabilities() bool {
	var held [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &held[0])
	return err != nil || held[0].Permitted|held[1].Permitted != 0
}
