package nodeapp

import (
	"testing"
	"testing/fstest"
)

// Whatever a lockfile holds, a package gets a version or an error.
func FuzzLocked(f *testing.F) {
	f.Add(`{"lockfileVersion": 3, "packages": {"node_modules/a": {"version": "1.2.3"}}}`)
	f.Add("lockfileVersion: '9.0'\nimporters:\n  .:\n    dependencies:\n      a: {specifier: ^1.0.0, version: 1.2.3(b@2.0.0)}\n")
	f.Add("\"a@^1.0.0\", a@^1.1.0:\n  version \"1.2.3\"\n")
	f.Fuzz(func(t *testing.T, lockfile string) {
		for _, name := range []string{"package-lock.json", "pnpm-lock.yaml", "yarn.lock"} {
			project, err := Open(fstest.MapFS{"package.json": {Data: []byte(`{"dependencies": {"a": "^1.0.0"}}`)}, name: {Data: []byte(lockfile)}})
			if err != nil {
				t.Fatal(err)
			}
			if versions, err := project.Locked("a"); err == nil && versions["a"] == "" {
				t.Errorf("%s gives neither a version nor an error: %q", name, versions)
			}
		}
	})
}
