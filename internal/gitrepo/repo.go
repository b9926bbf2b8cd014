// Package gitrepo keeps a copy of a remote repository with the git program: it fetches, writes out
// a commit's files, and pushes a commit to one branch. No ref or path is ever read as an option.
package gitrepo

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"webmcp-watcher/internal/child"
	"webmcp-watcher/internal/secret"
)

const committer = "webmcp-watcher@localhost"

var (
	refName    = regexp.MustCompile(`^[\pL\pN_@][\pL\pM\pN_./@+-]*$`)
	commitName = regexp.MustCompile(`^[0-9a-fA-F]{7,64}$`)
)

// IsRefName reports whether a name can be a branch's or a tag's, and nothing that git would work out, such as main~1.
func IsRefName(name string) bool { return refName.MatchString(name) && !strings.Contains(name, "..") }

// Repo is a remote, and the folder that holds its copy.
type Repo struct {
	// URL has no password in it. Over HTTP, Login is "user:token".
	URL   string
	Login secret.String
	// KeyFile is a private key for SSH. Key is what it held when it could last be read, as before root was given up.
	KeyFile string
	Key     secret.String
	Dir     string
}

// Lock waits until no other process is using the copy. Every other method needs it.
func (r *Repo) Lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(r.Dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(r.Dir, "lock"))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return nil, fmt.Errorf("wait for another use of %s: %w", r.Dir, err)
	}
	// What a killed git left would stop every later one.
	err = filepath.WalkDir(r.gitDir(), func(path string, _ os.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".lock") {
			return os.Remove(path)
		}
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return func() { _ = lock.Close() }, nil
}

func (r *Repo) gitDir() string { return filepath.Join(r.Dir, "git") }

// Fetch makes the copy's branches and tags those of the remote.
func (r *Repo) Fetch(ctx context.Context) error {
	if _, err := r.git(ctx, nil, "init", "--quiet", "--bare", "--template="); err != nil {
		return err
	}
	_, err := r.git(ctx, nil, "fetch", "--quiet", "--prune", "--no-tags", "--", r.URL, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
	if err != nil {
		return err
	}
	heads, err := r.git(ctx, nil, "ls-remote", "--symref", "--", r.URL, "HEAD")
	if words := strings.Fields(heads); len(words) > 1 && words[0] == "ref:" {
		_, err = r.git(ctx, nil, "symbolic-ref", "--", "HEAD", words[1])
	}
	return err
}

// DefaultBranch is the remote's, as of the last fetch.
func (r *Repo) DefaultBranch(ctx context.Context) (string, error) {
	ref, err := r.git(ctx, nil, "symbolic-ref", "HEAD")
	return strings.TrimPrefix(ref, "refs/heads/"), err
}

// Branch returns the commit at a branch's tip.
func (r *Repo) Branch(ctx context.Context, name string) (commit string, found bool) {
	return r.resolve(ctx, "refs/heads/", name)
}

// Release returns the commit that a tag or a hash names. A branch will not do, since it moves on without a deploy.
func (r *Repo) Release(ctx context.Context, name string) (commit string, found bool) {
	if commit, found = r.resolve(ctx, "refs/tags/", name); found || !commitName.MatchString(name) {
		return commit, found
	}
	commit, _ = r.resolve(ctx, "", name)
	if !strings.HasPrefix(commit, strings.ToLower(name)) {
		return "", false
	}
	return commit, true
}

func (r *Repo) resolve(ctx context.Context, prefix, name string) (commit string, found bool) {
	if !IsRefName(name) {
		return "", false
	}
	commit, err := r.git(ctx, nil, "rev-parse", "--quiet", "--verify", prefix+name+"^{commit}")
	return commit, err == nil
}

// git runs one command on the copy, and returns what it printed.
func (r *Repo) git(ctx context.Context, env map[string]secret.String, args ...string) (string, error) {
	ssh, key, err := r.sshCommand()
	if err != nil {
		return "", fmt.Errorf("hand the key to ssh: %w", err)
	}
	all := r.environment()
	all["GIT_SSH_COMMAND"] = secret.String(ssh)
	maps.Copy(all, env)
	var out, said bytes.Buffer
	cmd := child.Command(ctx, append([]string{"git"}, args...), all)
	cmd.Dir, cmd.Stdout, cmd.Stderr = r.Dir, &out, &said
	if key != nil {
		defer key.Close()
		cmd.ExtraFiles = []*os.File{key}
	}
	if err := child.Run(cmd); err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		_, token, _ := strings.Cut(r.Login.Reveal(), ":")
		reason := secret.Redactor(secret.String(token), r.basicLogin()).Replace(strings.Join(strings.Fields(said.String()), " "))
		return "", fmt.Errorf("git %s: %w: %.500s", args[0], err, reason)
	}
	return strings.TrimSpace(out.String()), nil
}

func (r *Repo) basicLogin() secret.String {
	return secret.String(base64.StdEncoding.EncodeToString([]byte(r.Login.Reveal())))
}

// environment carries the settings, so that the token is on no command line and in no file.
func (r *Repo) environment() map[string]secret.String {
	settings := map[string]secret.String{
		"core.hooksPath": os.DevNull,
		// A link could make any file of this machine a part of the battery.
		"core.symlinks": "false",
		"core.autocrlf": "false",
		// Housekeeping in the background would be killed with the command.
		"gc.autoDetach": "false", "maintenance.autoDetach": "false",
		"http.lowSpeedLimit": "1", "http.lowSpeedTime": "30",
		"user.name": "webmcp-watcher", "user.email": committer,
	}
	if address, err := url.Parse(r.URL); err == nil && address.Host != "" && r.Login != "" {
		settings["http."+address.Scheme+"://"+address.Host+"/.extraHeader"] = "Authorization: Basic " + r.basicLogin()
		// git would send the header on to wherever it is redirected.
		settings["http.followRedirects"] = "false"
	}
	env := map[string]secret.String{
		"GIT_DIR": secret.String(r.gitDir()), "GIT_TERMINAL_PROMPT": "0", "GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh",
		"GIT_LITERAL_PATHSPECS": "1", "GIT_LFS_SKIP_SMUDGE": "1", "LC_ALL": "C",
		"SSH_AUTH_SOCK":    secret.String(os.Getenv("SSH_AUTH_SOCK")),
		"GIT_CONFIG_COUNT": secret.String(strconv.Itoa(len(settings))),
	}
	n := 0
	for key, value := range settings {
		env[fmt.Sprint("GIT_CONFIG_KEY_", n)], env[fmt.Sprint("GIT_CONFIG_VALUE_", n)] = secret.String(key), value
		n++
	}
	return env
}
