package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"webmcp-watcher/internal/fakeupstream"
	"webmcp-watcher/internal/testenv"
	"webmcp-watcher/internal/testrig"
	"webmcp-watcher/watcher/store"
)

func TestARehearsedRemovalFailsOnlyASiteThatUsesTheMember(t *testing.T) {
	for name, uses := range map[string]bool{"used": true, "not used": false} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			withGetTools := strings.Replace(fakeupstream.Spec, "  attribute EventHandler", "  Promise<sequence<object>> getTools();\n  attribute EventHandler", 1)
			r.Upstream.GitHub.Commit("Add getTools", withGetTools)
			if uses {
				r.Edit("site/app.js", "dataset.ready = \"\";\n", "dataset.ready = \"\";\nmodelContext?.getTools();\n")
			}
			r.checkNow(0).says("first run: 24/24")

			r.Upstream.GitHub.Commit("Remove getTools", fakeupstream.Spec)
			c := r.checkNow(0)
			if !uses {
				c.flipped(nil).says("a rehearsal with the API reshaped to match the draft gave 8/8 pass", "your site was not seen using it")
				return
			}
			c.says("The spec's draft breaks workshops", "this is a rehearsal", "getTools is not a function", "you call it at app.js:")
			r.watcher(1, strings.Fields(c.Guidance[0].Command)[1:]...)

			r.Edit("site/app.js", "modelContext?.getTools();\n", "")
			r.checkNow(0, "--strict").says("recovered: 8/8 pass")
		})
	}
}

func TestReplayOfTheSpecsFirstRevisions(t *testing.T) {
	history := testenv.Recorded(t, "spec-history")
	var commits []struct {
		File, Title string
		Date        time.Time
	}
	index, err := os.ReadFile(filepath.Join(history, "commits.json"))
	testrig.Must(t, err)
	testrig.Must(t, json.Unmarshal(index, &commits))

	r := newRig(t)
	commit := func(i int) string {
		text, err := os.ReadFile(filepath.Join(history, commits[i].File))
		testrig.Must(t, err)
		r.Upstream.GitHub.SetDate(commits[i].Date)
		return r.Upstream.GitHub.Commit(commits[i].Title, string(text))
	}
	commit(0)
	defer r.startDaemon().stop()
	r.awaitCycles(1)
	r.news()
	db, err := store.Open(t.Context(), r.Path("state"))
	testrig.Must(t, err)
	defer db.Close()

	changed := map[string][]string{}
	var silent []string
	for i := 1; i < len(commits); i++ {
		revision, sha := commits[i].File[:2], commit(i)
		r.await("revision "+revision, func() bool {
			cycles, err := db.History(t.Context(), store.Page{Limit: 1})
			testrig.Must(t, err)
			waiting, err := db.Waiting(t.Context())
			testrig.Must(t, err)
			if len(waiting) > 0 || len(cycles[0].Changes) == 0 || cycles[0].Changes[0].To != sha {
				return false
			}
			for _, c := range cycles[0].Changes[0].Spec.Changes {
				changed[revision] = append(changed[revision], strings.TrimSpace(string(c.Op)+" "+c.Name+" "+c.To))
			}
			slices.Sort(changed[revision])
			return true
		})
		if posted := r.news(); len(posted) == 0 {
			silent = append(silent, revision)
		} else {
			cycle{t: t, posted: posted}.says("the spec")
		}
	}

	equal(t, "IDL changes", map[string][]string{
		"07": {
			"added ModelContext", "added ModelContextClient", "added ModelContextOptions", "added ModelContextTool",
			"added ToolAnnotations", "added ToolExecuteCallback", "added UserInteractionCallback",
			"changed Navigator.modelContext", "removed ModelContextContainer",
		},
		"11": {"changed ToolAnnotations.readOnlyHint"},
		"12": {"removed ModelContext.clearContext", "removed ModelContext.provideContext", "removed ModelContextOptions"},
		"13": {"added ModelContextRegisterToolOptions", "changed ModelContext.registerTool", "removed ModelContext.unregisterTool"},
		"14": {"added ModelContextTool.title"},
		"16": {"added ToolAnnotations.untrustedContentHint"},
		"17": {"changed Navigator.modelContext"},
		"18": {"added ModelContext.ontoolchange", "added ModelContextRegisterToolOptions.exposedTo", "changed ModelContext"},
		"19": {"moved Navigator.modelContext Document.modelContext"},
	}, changed)
	equal(t, "revisions with no message, which are the editorial ones", []string{"02", "03", "04", "05", "06", "10"}, silent)
}
