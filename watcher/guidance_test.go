package watcher_test

import (
	"errors"
	"slices"
	"testing"

	"webmcp-watcher/battery"
	"webmcp-watcher/sources"
	"webmcp-watcher/sources/spec"
	"webmcp-watcher/watcher/record"
)

func TestGuidance(t *testing.T) {
	fault := func(f battery.Fault) []battery.Verdict {
		return []battery.Verdict{{Mode: battery.Native, ID: "c1", Status: battery.Fail, Fault: f, Detail: "wrong"}}
	}
	differs := func(field string, f battery.Fault) []battery.Verdict {
		return []battery.Verdict{contractDiffers(battery.Native, field, f)}
	}
	upgrade := func(w *world) { w.lab.installed = "156.0.1.1" }
	deploy := func(w *world) { w.deploy.patch("d2") }
	dropsTitle := func(w *world) { w.spec.commit("b", spec.Change{Op: spec.Changed, Name: "ModelContextTool.title"}) }
	const repeat = "watcher battery --site shop native"

	for name, row := range map[string]struct {
		change  func(*world)
		fails   []battery.Verdict
		action  record.Action
		text    string
		command string
	}{
		"missing tools": {upgrade, fault(battery.FaultMissingTool), record.Fix, "Tools are missing", repeat},
		"script errors": {upgrade, fault(battery.FaultScript), record.Fix, "JavaScript errors", repeat},
		"fallback":      {upgrade, fault(battery.FaultFallback), record.Fix, "without the API", repeat},
		"wrong effect":  {upgrade, fault(battery.FaultEffect), record.Fix, "wrong effect", repeat},
		"hang":          {upgrade, fault(battery.FaultHang), record.Fix, "hangs", repeat},
		"dead server":   {deploy, fault(battery.FaultServer), record.Fix, "does not start", repeat},
		"teardown":      {upgrade, fault(battery.FaultLifecycle), record.Fix, "come and go", repeat},
		"token":         {deploy, fault(battery.FaultToken), record.Fix, "origin-trial token", repeat},

		"contract, by the browser": {upgrade, differs("title", battery.FaultContract), record.Refreeze, "upstream explains it",
			"watcher freeze --site shop --capture --reason 'follows Chrome 150.0.1.1 → 156.0.1.1'"},
		"a hint, by the browser": {upgrade, differs("annotations.readOnlyHint", battery.FaultSafetyHint), record.Refreeze, "upstream explains it",
			"watcher freeze --site shop --capture --reason 'follows Chrome 150.0.1.1 → 156.0.1.1'"},
		"contract, named by the spec": {dropsTitle, differs("title", battery.FaultContract), record.Refreeze, "the very thing",
			"watcher freeze --site shop --capture --reason 'follows spec commit bbbbbbb (ModelContextTool.title changed)'"},
		"contract, beside a spec commit": {dropsTitle, differs("description", battery.FaultContract), record.Review, "nothing upstream explains it", repeat},
		"contract, beside a release": {func(w *world) { w.sdk.release("2.0.0"); w.beta.release("157.0.1.1") },
			differs("title", battery.FaultContract), record.Review, "nothing upstream explains it", repeat},
		"contract, by a browser that cannot be held back": {func(w *world) { upgrade(w); w.lab.unfetchable = map[int]error{150: errors.New("offline")} },
			differs("title", battery.FaultContract), record.Review, "An upgrade may explain it", repeat},
		"contract, by a deploy": {deploy, differs("title", battery.FaultContract), record.Review, "nothing upstream explains it", repeat},
		"a hint, by a deploy":   {deploy, differs("annotations.readOnlyHint", battery.FaultSafetyHint), record.Fix, "protects people", repeat},
		"contract beside a real fault": {upgrade, append(differs("title", battery.FaultContract), fault(battery.FaultEffect)...),
			record.Fix, "re-freezing would hide it", repeat},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.start()
				row.change(w)
				for _, v := range row.fails {
					w.lab.spoil(v, fromChrome(sources.Milestone(w.lab.installed)))
				}
				o := w.cycle().advises(row.action).says(row.text).omits("--drop")
				o.equal("command", row.command, o.Cycle.Guidance[0].Command)
			})
		})
	}
}

func TestAPolyfillsOwnDifferenceIsFrozenAsKnown(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.site().Polyfill = polyfillName + "@0.3.0"
		w.lab.spoil(contractDiffers(battery.Polyfill, "title", battery.FaultContract), withNewPolyfill)
		w.cycle().advises(record.Refreeze).says("known.yaml", "freeze --site shop --reason", "0.3.0", "mode: polyfill", "book_seat: title differs").omits("--capture")
	})
}

func TestWhatTheBrowserDropsIsFrozenAsKnown(t *testing.T) {
	dropped := contractDiffers(battery.Native, "annotations.consequentialHint", battery.FaultContract)
	dropped.Differences[0].Uncarried = true
	t.Run("from the start", func(t *testing.T) {
		inWorld(t, func(w *world) {
			w.lab.spoil(dropped, nil)
			w.cycle().advises(record.Review).says("not the site's doing", "browser: 150").omits("--capture")
		})
	})
	t.Run("after an upgrade", func(t *testing.T) {
		inWorld(t, func(w *world) {
			w.start()
			w.lab.installed = "156.0.1.1"
			w.lab.spoil(dropped, fromChrome(156))
			w.cycle().advises(record.Refreeze).says("known.yaml", "browser: 156").omits("--capture")
		})
	})
}

func TestAHintDroppedByAnUnseenDeployIsNotRefrozenWithTheBrowser(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.lab.installed = "156.0.1.1"
		hint := contractDiffers(battery.Native, "annotations.untrustedContentHint", battery.FaultSafetyHint)
		w.lab.spoil(hint, nil)
		w.cycle().flipped("installed native contract broke unknown").advises(record.Fix)

		// Nor when a later browser really does add a difference of its own.
		both := hint
		both.Differences = slices.Concat(contractDiffers(battery.Native, "title", battery.FaultContract).Differences, hint.Differences)
		w.lab.installed, w.lab.flaws = "157.0.1.1", append([]flaw{{both, fromChrome(157)}}, w.lab.flaws...)
		w.cycle().flipped("installed native contract changed chrome").advises(record.Fix)
	})
}

func TestAdviceNamesEachKindOfFault(t *testing.T) {
	inWorld(t, func(w *world) {
		w.lab.spoil(missingTool("c1"), nil)
		w.lab.spoil(wrongEffect(battery.MCP, "c3"), nil)
		w.cycle().advises(record.Fix).says("Tools are missing. A tool fails, gives a wrong result or has a wrong effect. Fix it")
	})
}
