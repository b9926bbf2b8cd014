package gitrepo

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"webmcp-watcher/internal/secret"
)

// Files is the folder that CheckOut fills.
func (r *Repo) Files() string { return filepath.Join(r.Dir, "checkout", "files") }

// CheckOut puts a commit's files in the place of the last one's, once all of them are written.
func (r *Repo) CheckOut(ctx context.Context, commit string) error {
	current := filepath.Dir(r.Files())
	if has, _ := os.ReadFile(filepath.Join(current, "commit")); string(has) == commit && r.isWhole(ctx) {
		return nil
	}
	next, err := r.Draft(ctx, commit)
	if err != nil {
		return err
	}
	defer next.Discard()
	old := filepath.Join(r.Dir, "old")
	if err := errors.Join(os.WriteFile(filepath.Join(next.dir, "commit"), []byte(commit), 0o600), os.RemoveAll(old)); err != nil {
		return err
	}
	if err := os.Rename(current, old); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return errors.Join(os.Rename(next.dir, current), os.RemoveAll(old))
}

// isWhole reports that no file of the checkout has been removed, as by a cleaner of caches.
func (r *Repo) isWhole(ctx context.Context) bool {
	current := Draft{repo: r, dir: filepath.Dir(r.Files())}
	_, noFiles := os.Stat(current.Files())
	_, noIndex := os.Stat(filepath.Join(current.dir, "index"))
	removed, err := current.git(ctx, "ls-files", "--deleted")
	return errors.Join(noFiles, noIndex, err) == nil && removed == ""
}

// Draft is a commit's files, written out to be changed. There is one at a time.
type Draft struct {
	repo        *Repo
	dir, parent string
}

// Draft writes out a commit.
func (r *Repo) Draft(ctx context.Context, commit string) (*Draft, error) {
	d := &Draft{repo: r, dir: filepath.Join(r.Dir, "draft"), parent: commit}
	if err := errors.Join(os.RemoveAll(d.dir), os.MkdirAll(d.Files(), 0o700)); err != nil {
		return nil, err
	}
	if _, err := d.git(ctx, "read-tree", "-u", "--reset", commit); err != nil {
		d.Discard()
		return nil, err
	}
	return d, nil
}

// Files is the draft's folder.
func (d *Draft) Files() string { return filepath.Join(d.dir, "files") }

// Discard removes the draft. What it cannot remove, the next draft does.
func (d *Draft) Discard() { _ = os.RemoveAll(d.dir) }

// Commit records the changes within one folder of the draft, on no branch.
func (d *Draft) Commit(ctx context.Context, folder, message string) (commit string, err error) {
	if _, err := d.git(ctx, "add", "--all", "--force", "--", folder); err != nil {
		return "", err
	}
	tree, err := d.git(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	return d.git(ctx, "commit-tree", "--no-gpg-sign", "-p", d.parent, "-m", message, tree)
}

func (d *Draft) git(ctx context.Context, args ...string) (string, error) {
	env := map[string]secret.String{"GIT_WORK_TREE": secret.String(d.Files()), "GIT_INDEX_FILE": secret.String(filepath.Join(d.dir, "index"))}
	return d.repo.git(ctx, env, args...)
}

// Trailer returns the value of a trailer in a commit that a Draft made. It is "" once a person has amended that.
func (r *Repo) Trailer(ctx context.Context, commit, key string) (string, error) {
	out, err := r.git(ctx, nil, "log", "-1", "--no-show-signature", "--format=%ce %(trailers:valueonly,key="+key+")", commit, "--")
	if value, ours := strings.CutPrefix(out, committer+" "); ours {
		return value, nil
	}
	return "", err
}

// Push moves a branch of the remote from one commit to another, and fails if it is not at the first.
// An empty from creates the branch, and an empty to deletes it.
func (r *Repo) Push(ctx context.Context, branch, from, to string) error {
	ref := "refs/heads/" + branch
	_, err := r.git(ctx, nil, "push", "--quiet", "--no-follow-tags", "--force-with-lease="+ref+":"+from, "--", r.URL, to+":"+ref)
	return err
}
