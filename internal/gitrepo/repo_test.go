package gitrepo

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"webmcp-watcher/internal/fakeforge"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newRemote has one commit, on a default branch that is not git's own default.
func newRemote(t *testing.T) string {
	dir := t.TempDir()
	must(t, os.Symlink("../outside", filepath.Join(dir, "link")))
	fakeforge.Git(t, dir, "init", "-b", "trunk")
	fakeforge.Git(t, dir, "add", ".")
	fakeforge.Git(t, dir, "commit", "-m", "First")
	return dir
}

func checkOutDefault(t *testing.T, r *Repo) {
	t.Helper()
	unlock, err := r.Lock(t.Context())
	must(t, err)
	defer unlock()
	must(t, r.Fetch(t.Context()))
	branch, err := r.DefaultBranch(t.Context())
	must(t, err)
	commit, _ := r.Branch(t.Context(), branch)
	must(t, r.CheckOut(t.Context(), commit))
}

func TestALinkIsCheckedOutAsAPlainFile(t *testing.T) {
	r := &Repo{URL: newRemote(t), Dir: t.TempDir()}
	checkOutDefault(t, r)
	if text, err := os.ReadFile(filepath.Join(r.Files(), "link")); string(text) != "../outside" {
		t.Errorf("it holds %q: %v", text, err)
	}
}

func TestWhatAKillLeftStopsNothing(t *testing.T) {
	r := &Repo{URL: newRemote(t), Dir: t.TempDir()}
	checkOutDefault(t, r)
	must(t, os.WriteFile(filepath.Join(r.gitDir(), "refs/heads/trunk.lock"), nil, 0o600))
	must(t, os.Rename(filepath.Dir(r.Files()), filepath.Join(r.Dir, "old")))
	fakeforge.Git(t, r.URL, "mv", "link", "moved")
	fakeforge.Git(t, r.URL, "commit", "-m", "Second")
	checkOutDefault(t, r)
	if files, err := os.ReadDir(r.Files()); len(files) != 1 || files[0].Name() != "moved" {
		t.Errorf("it has %v: %v", files, err)
	}
}

func TestSSHIsGivenTheDeployKey(t *testing.T) {
	bin := t.TempDir()
	// It notes its arguments, and runs the last of them here.
	must(t, os.WriteFile(filepath.Join(bin, "ssh"), []byte("#!/bin/sh\nprintf '%s\\n' \"$@\" >\"$0.args\"\nfor last; do :; done\nexec sh -c \"$last\"\n"), 0o700))
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	checkOutDefault(t, &Repo{URL: "git@localhost:" + newRemote(t), KeyFile: "/keys/it's a key", Dir: t.TempDir()})
	if args, _ := os.ReadFile(filepath.Join(bin, "ssh.args")); !strings.Contains(string(args), "\n-i\n/keys/it's a key\n") {
		t.Errorf("ssh was given\n%s", args)
	}
}

func TestSSHIsGivenAKeyWhoseFileCanNoLongerBeRead(t *testing.T) {
	bin := t.TempDir()
	// As ssh does, it closes the files that it inherits. Then it copies the key, and runs its last argument here.
	script := `#!/bin/sh
exec 3<&-
for arg; do [ "$last" != -i ] || cat "$arg" >"$0.key"; last=$arg; done
exec sh -c "$last"`
	must(t, os.WriteFile(filepath.Join(bin, "ssh"), []byte(script), 0o700))
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	checkOutDefault(t, &Repo{URL: "git@localhost:" + newRemote(t), KeyFile: filepath.Join(bin, "gone"), Key: "the key\n", Dir: t.TempDir()})
	if key, err := os.ReadFile(filepath.Join(bin, "ssh.key")); string(key) != "the key\n" {
		t.Errorf("ssh read %q: %v", key, err)
	}
}

func TestWhatWasRemovedFromTheCheckoutComesBack(t *testing.T) {
	r := &Repo{URL: newRemote(t), Dir: t.TempDir()}
	checkOutDefault(t, r)
	file := filepath.Join(r.Files(), "link")
	for _, removed := range []string{file, r.Files()} {
		must(t, os.RemoveAll(removed))
		checkOutDefault(t, r)
		_, err := os.Stat(file)
		must(t, err)
	}
}
