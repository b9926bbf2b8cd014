package sources_test

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"time"

	fake "webmcp-watcher/internal/fakeupstream"
	"webmcp-watcher/sources"
	"webmcp-watcher/sources/spec"
)

var (
	breakingSpec  = strings.Replace(fake.Spec, "  attribute EventHandler ontoolchange;\n", "", 1)
	normativeSpec = strings.Replace(fake.Spec, "InvalidStateError", "TypeError", 1)
	editorialSpec = strings.Replace(fake.Spec, "lets a page offer", "lets any page offer", 1)
)

func titles(c sources.Change) []string {
	var list []string
	for _, commit := range c.Commits {
		list = append(list, commit.Title)
	}
	return list
}

func watchSpec(t *testing.T) (*fake.GitHub, *watch) {
	t.Helper()
	up := fake.New(t)
	return up.GitHub, start(t, specSource(up))
}

func TestSpecListsOnlyItsOwnCommits(t *testing.T) {
	gh, w := watchSpec(t)
	readme := gh.CommitFile("Edit the README", "README.md", "a")
	w.quiet()
	requests := gh.Requests()
	w.quiet()
	wantEqual(t, 1, gh.Requests()-requests)

	gh.Commit("Reword\n\nA long body.", editorialSpec)
	gh.SetDate(time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)) // Long-lived branches bring old dates.
	sha := gh.Commit("Remove the event", breakingSpec)
	head := gh.CommitFile("Edit it again", "README.md", "b")
	change := w.changed()
	wantEqual(t, []string{"Remove the event", "Reword"}, titles(change))
	wantEqual(t, sha, change.To)
	wantText(t, change.Commits[0].URL, "/commit/"+sha)
	wantText(t, change.URL, "/compare/"+readme+"..."+head)
	wantEqual(t, nil, change.Notes)
}

func TestSpecIsNotableFromNormativeUp(t *testing.T) {
	for kind, text := range map[spec.Kind]string{spec.Editorial: editorialSpec, spec.Normative: normativeSpec, spec.Breaking: breakingSpec} {
		gh, w := watchSpec(t)
		gh.Commit("Edit", text)
		change := w.changed()
		wantEqual(t, kind, change.Spec.Kind)
		wantEqual(t, kind != spec.Editorial, change.Notable)
	}
}

func TestSpecRewrittenHistory(t *testing.T) {
	for name, rewrite := range map[string]func(*fake.GitHub){
		"diverged":    func(gh *fake.GitHub) { gh.ForcePush("Again", editorialSpec) },
		"behind":      func(gh *fake.GitHub) { gh.Rewind() },
		"commit gone": func(gh *fake.GitHub) { gh.ForcePush("Again", editorialSpec); gh.CollectGarbage() },
		"unrelated":   func(gh *fake.GitHub) { gh.Rewind(); gh.ForcePush("Again", editorialSpec) },
	} {
		t.Run(name, func(t *testing.T) {
			gh, w := watchSpec(t)
			gh.Commit("Remove the event", breakingSpec)
			w.changed()
			rewrite(gh)
			change := w.changed()
			wantNote(t, change, "history was rewritten")
			wantEqual(t, spec.Additive, change.Spec.Kind)
		})
	}
}

func TestSpecRenamedFile(t *testing.T) {
	gh, w := watchSpec(t)
	gh.Commit("Remove the event", breakingSpec)
	gh.RenameFile("spec/webmcp.bs")
	change := w.changed()
	wantNote(t, change, "index.bs was renamed to spec/webmcp.bs")
	wantEqual(t, []string{"Move the spec", "Remove the event"}, titles(change))
	wantEqual(t, spec.Breaking, change.Spec.Kind)

	gh.CommitFile("Edit the README", "README.md", "a")
	w.quiet()
	gh.Commit("Restore the event", fake.Spec)
	change = w.changed()
	wantEqual(t, []string{"Restore the event"}, titles(change))
	wantEqual(t, nil, change.Notes)
	state, _ := sources.SpecOf(w.last)
	wantEqual(t, 4, len(state.Recent))
}

func TestSpecDeletedFileIsUnreadable(t *testing.T) {
	gh, w := watchSpec(t)
	gh.RenameFile("")
	w.unreadable("set sources.spec.path")
}

func TestSpecRenamedRepo(t *testing.T) {
	gh, w := watchSpec(t)
	gh.RenameRepo("w3c/webmcp")
	change := w.changed()
	wantEqual(t, []string{"the repo webmachinelearning/webmcp is now w3c/webmcp"}, change.Notes)
	wantEqual(t, false, change.Notable)
	requests := gh.Requests()
	w.quiet()
	wantEqual(t, 1, gh.Requests()-requests)
	gh.Commit("Remove the event", breakingSpec)
	wantText(t, w.changed().URL, "w3c/webmcp/compare/")
}

func TestSpecFaultHalfwayLosesNothing(t *testing.T) {
	gh, w := watchSpec(t)
	gh.SetPause(-time.Second)
	gh.Commit("Remove the event", breakingSpec)
	for good := 1; good <= 3; good++ {
		for _, fault := range fake.Faults() {
			t.Log(good, fault)
			gh.FailAfter(good, fault)
			w.unreadable("")
		}
	}
	gh.Fail(fake.Healthy)
	wantEqual(t, []string{"Remove the event"}, titles(w.changed()))
}

func TestSpecLongAbsence(t *testing.T) {
	gh, w := watchSpec(t)
	for i := range 120 {
		gh.Commit(fmt.Sprint("Edit ", i), fmt.Sprint(breakingSpec, i))
	}
	change := w.changed()
	wantEqual(t, 100, len(change.Commits))
	wantNote(t, change, "only the newest 100")
	gh.CommitFile("Edit the README", "README.md", "a")
	w.quiet()
}

func TestSpecThatCannotBeComparedIsNotable(t *testing.T) {
	gh, w := watchSpec(t)
	deep := strings.Repeat("sequence<", 5000) + "long" + strings.Repeat(">", 5000)
	gh.Commit("Nest", strings.Replace(fake.Spec, "object inputSchema", deep+" inputSchema", 1))
	change := w.changed()
	wantNote(t, change, "could not be compared")
	wantEqual(t, true, change.Notable)
}

func TestSpecWithInvalidBytesEqualsItself(t *testing.T) {
	gh, w := watchSpec(t)
	gh.Commit("Save as Latin-1", fake.Spec+"Fran\xe7ois")
	w.changed()
	gh.CommitFile("Edit the README", "README.md", "a")
	w.quiet()
}

func TestSpecOtherPathStartsAfresh(t *testing.T) {
	up := fake.New(t)
	up.GitHub.CommitFile("Add a second spec", "other.bs", breakingSpec)
	w := start(t, specSource(up))
	w.source = must(sources.NewSpec(gitHub(up), sources.SpecOptions{Path: "other.bs"}))
	w.quiet()
	state, _ := sources.SpecOf(w.last)
	wantEqual(t, breakingSpec, state.Text)

	w.source = must(sources.NewSpec(gitHub(up), sources.SpecOptions{Branch: "master"}))
	w.unreadable("with a branch master")
}

func TestSpecFileAt(t *testing.T) {
	up := fake.New(t)
	source := specSource(up)
	large := strings.Repeat("x", 1<<20+1)
	first, second := up.GitHub.Commit("Reword", editorialSpec), up.GitHub.Commit("Grow past what the contents API holds", large)
	up.GitHub.Commit("Grow past the limit", strings.Repeat("x", spec.MaxSize+1))
	wantEqual(t, editorialSpec, string(must(source.FileAt(t.Context(), first[:7]))))
	wantEqual(t, len(large), len(must(source.FileAt(t.Context(), second))))
	_, err := source.FileAt(t.Context(), "main")
	wantText(t, fmt.Sprint(err), "larger than the limit")
	if _, err := source.FileAt(t.Context(), "nowhere"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestSpecBehind(t *testing.T) {
	gh, w := watchSpec(t)
	gh.Commit("Reword", editorialSpec)
	gh.SetDate(time.Date(2026, 11, 5, 23, 0, 0, 0, time.UTC))
	gh.Commit("Remove the event", breakingSpec)
	gh.CommitFile("Edit the README", "README.md", "a")
	w.changed()
	state, ok := sources.SpecOf(w.last)
	wantEqual(t, true, ok)
	for date, want := range map[string][2]int{"2026-10-15": {3, 21}, "2026-10-16": {2, 20}, "2026-11-05": {0, 0}, "2027-01-01": {0, 0}} {
		commits, days := state.Behind(must(time.Parse(time.DateOnly, date)))
		wantEqual(t, want, [2]int{commits, days})
	}
	_, ok = sources.SpecOf(sources.Reading{})
	wantEqual(t, false, ok)
}
