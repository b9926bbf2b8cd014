package main

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"syscall"

	"webmcp-watcher/cmd/watcher/internal/config"
)

// installation says where a service keeps its files.
type installation struct{ config, state, cache string }

// packaged matches systemd/webmcp-watcher.service.
var packaged = installation{config.SystemFile, "/var/lib/webmcp-watcher", "/var/cache/webmcp-watcher"}

// uses reports whether the service is installed, and the named file is its config.
func (in installation) uses(name string) bool {
	given, givenErr := os.Stat(name)
	own, ownErr := os.Stat(in.config)
	_, stateErr := os.Stat(in.state)
	return errors.Join(givenErr, ownErr, stateErr) == nil && os.SameFile(given, own)
}

// lookupEnv adds the folders that systemd tells the daemon about.
func (in installation) lookupEnv(name string) (string, bool) {
	value, set := os.LookupEnv(name)
	switch {
	case !set && name == "STATE_DIRECTORY":
		return in.state, true
	case !set && name == "CACHE_DIRECTORY":
		return in.cache, true
	}
	return value, set
}

// loadForCommand is loadAsOwner for every command but the daemon.
func (a *app) loadForCommand(name string, in installation) (*config.Config, error) {
	c, borrowed, err := a.loadAsOwner(name, in)
	if err == nil {
		err = useNetwork(c)
	}
	if err != nil || !borrowed || c.EmptyReceiver == nil {
		return c, err
	}
	// The daemon may have the variable that is missing here, and a printed message counts as delivered.
	for channel, receiver := range c.Receivers {
		if receiver == (config.Receiver{}) {
			c.Receivers[channel] = config.Receiver{Err: c.EmptyReceiver}
		}
	}
	return c, nil
}

// loadAsOwner reads the config and its secrets. Root then becomes, for good, the user who owns the
// state or the cache: root's files would lock the daemon out, and the cache holds programs that
// this user can replace. borrowed says that those folders are a service's or another user's.
func (a *app) loadAsOwner(name string, in installation) (c *config.Config, borrowed bool, err error) {
	env, folders := config.LookupEnv(os.LookupEnv), []string(nil)
	if borrowed = in.uses(name); borrowed {
		env, folders = in.lookupEnv, []string{in.state}
	}
	if c, err = config.Load(name, env); err != nil {
		return nil, false, err
	}

	for _, dir := range append(folders, c.StateDir, c.CacheDir) {
		info, err := os.Stat(dir)
		if err != nil {
			continue
		}
		switch owner, self := info.Sys().(*syscall.Stat_t), os.Geteuid(); {
		case self == 0 && owner.Uid != 0:
			if err := become(int(owner.Uid), int(owner.Gid), dir); err != nil {
				return nil, false, fmt.Errorf("become the owner of %s: %w", dir, err)
			}
			// Or a file that root was refused would be a riddle.
			fmt.Fprintf(a.stderr, "watcher: working as %s, who owns %s\n", os.Getenv("USER"), dir)
			return c, true, nil
		case self != 0 && self != int(owner.Uid) && dir == in.state:
			return nil, false, usagef("%s is the service's config, and its state is closed to you\nTry: the same command with sudo", name)
		}
	}
	return c, borrowed, nil
}

// become gives up root, and what its session leaves in the environment, for the owner of dir.
// gid serves a user with no account.
func become(uid, gid int, dir string) error {
	name, home, groups := strconv.Itoa(uid), "/", []int{}
	if account, err := user.LookupId(name); err == nil {
		name, home = account.Username, account.HomeDir
		ids, err := account.GroupIds()
		if err != nil {
			return err
		}
		// Both are numbers on Unix.
		gid, _ = strconv.Atoi(account.Gid)
		for _, id := range ids {
			group, _ := strconv.Atoi(id)
			groups = append(groups, group)
		}
	}
	if err := errors.Join(syscall.Setgroups(groups), syscall.Setgid(gid), syscall.Setuid(uid)); err != nil {
		return err
	}
	err := errors.Join(
		os.Setenv("USER", name), os.Setenv("LOGNAME", name), os.Setenv("HOME", home),
		os.Unsetenv("TMPDIR"), os.Unsetenv("XDG_CACHE_HOME"), os.Unsetenv("XDG_RUNTIME_DIR"))
	// Children would start in a folder such as /root, where they cannot look. Moving to / instead
	// would have paths printed as relative to it.
	if _, closed := os.Stat("."); closed != nil {
		return errors.Join(err, os.Chdir(dir))
	}
	return err
}
