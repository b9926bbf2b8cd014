package watcher_test

import (
	"testing"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/sources/spec"
	"webmcp-watcher/watcher/record"
)

var renamed = spec.Change{Op: spec.Moved, Name: "ModelContext.registerTool", To: "ModelContext.addTool", Of: spec.Operation, Breaking: true}

func inRehearsal(job runner.Job) bool { return len(job.Environment.Reshape) > 0 }

func TestABreakingChangeSaysWhereTheSiteUsesIt(t *testing.T) {
	inWorld(t, func(w *world) {
		w.lab.amend = func(_ runner.Job, r *runner.Result) {
			r.Usage = []runner.Use{{Name: "ModelContext.registerTool", At: "app.js:61"}, {Name: "ToolAnnotations.readOnlyHint", At: "app.js:7"}}
		}
		w.start()
		w.spec.commit("b", renamed,
			spec.Change{Op: spec.Removed, Name: "ToolAnnotations", Breaking: true},
			spec.Change{Op: spec.Removed, Name: "ModelContext.register", Breaking: true},
			spec.Change{Op: spec.Added, Name: "ModelContextTool.owner", Breaking: true, Via: []string{"ModelContext.registerTool"}})
		w.cycle().omits("✓").says("you call it at app.js:61", "you use it at app.js:7", "your site was not seen using it",
			"it affects ModelContext.registerTool, which you use at app.js:61. This kind of change could not be rehearsed")
	})
}

func TestARehearsalStaysUntilTheSitePasses(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.lab.spoil(wrongEffect(battery.Native, "c3"), inRehearsal)
		w.spec.commit("b", renamed)
		w.cycle().flipped("spec-draft native c3 broke spec").is(battery.Passed).says("this is a rehearsal", "--env spec-draft native")
		w.after(day).ran("installed", "spec-draft").silent()

		w.lab.mend()
		w.deploy.patch("d2")
		w.cycle().says("recovered")
		w.after(day).ran("installed").silent()
	})
}

func TestARehearsalEndsWhenTheBrowserCatchesUp(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.lab.spoil(wrongEffect(battery.Native, "c3"), func(job runner.Job) bool { return inRehearsal(job) || fromChrome(160)(job) })
		w.lab.amend = func(job runner.Job, r *runner.Result) {
			if fromChrome(160)(job) {
				r.CaughtUp = job.Environment.Reshape
			}
		}
		w.spec.commit("b", renamed)
		w.cycle().says("rehearsal")
		w.lab.installed = "160.0.1.1"
		w.cycle().flipped("installed native c3 broke chrome").says("Chrome 160.0.1.1 broke shop", "the spec's draft is no longer tested")
		w.after(day).ran("installed")
	})
}

func TestARehearsalEndsWhenTheSpecTakesItBack(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.lab.spoil(wrongEffect(battery.Native, "c3"), inRehearsal)
		w.spec.commit("b", renamed)
		w.cycle().says("rehearsal")
		w.lab.amend = func(job runner.Job, r *runner.Result) { r.CaughtUp = job.Environment.Reshape }
		w.spec.commit("c", spec.Change{Op: spec.Moved, Name: renamed.To, To: renamed.Name, Breaking: true})
		w.cycle().advises(record.NoAction).says("the spec's draft is no longer tested")
	})
}

func TestWhatCannotBeRehearsedIsListed(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.lab.amend = func(job runner.Job, r *runner.Result) { r.Unrehearsed = job.Environment.Reshape }
		w.spec.commit("b", renamed)
		w.cycle().says("could not be rehearsed: ModelContext.registerTool").omits("a rehearsal with")
	})
}

func TestIDLThatCouldNotBeParsedIsShownAsText(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.spec.commit("b")
		w.spec.change.Spec = &spec.Diff{Kind: spec.Normative, TextDiff: "-old\n+new syntax", Notes: []string{"some IDL could not be parsed"}}
		w.cycle().says("could not be parsed", "+new syntax")
	})
}
