package runner_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/testenv"
)

func TestUsageGivesEachPlace(t *testing.T) {
	t.Parallel()
	job := fixture{page: `<script src="js/app.js?v=3"></script>`, files: map[string]string{"js/app.js": `
const context = navigator.modelContext ?? document.modelContext;
context.addEventListener("toolchange", () => {});
context.registerTool({name: "a", description: "A", annotations: {readOnlyHint: true}, execute(_, options) {
  return options.signal.aborted ? "aborted" : "ok";
}});`}, contract: `{"webmcp": {"a": {}}, "lifecycle": {}}`, cases: callA}.job(t, native)
	result := run(t, shared, job)
	want(t, result)
	var got []string
	for _, use := range result.Usage {
		got = append(got, fmt.Sprint(use.Name, " ", use.At, " ", use.Missing))
	}
	if diff := cmp.Diff([]string{
		"Document.modelContext js/app.js:2:52 false",
		"ModelContext.ontoolchange js/app.js:3:9 false",
		"ModelContext.registerTool js/app.js:4:9 false",
		"ModelContextTool.annotations js/app.js:4:9 false",
		"ModelContextTool.description js/app.js:4:9 false",
		"ModelContextTool.execute js/app.js:4:9 false",
		"ModelContextTool.name js/app.js:4:9 false",
		"Navigator.modelContext js/app.js:2:27 true",
		"ToolAnnotations.readOnlyHint js/app.js:4:9 false",
		"ToolExecuteCallbackOptions.signal js/app.js:5:18 false",
	}, got); diff != "" {
		t.Error(diff)
	}
}

func TestRecordingChangesNothingThatThePageSees(t *testing.T) {
	play(t, map[string]scenario{"native": {fixture: fixture{tools: "a", cases: `[{id: c1, tool: a, expect: {result: []}}]`, page: `<script>
const context = document.modelContext;
const described = Object.getOwnPropertyDescriptor(Document.prototype, "modelContext");
let reads = 0;
const registered = context.registerTool(Object.freeze({name: "a", get description() { reads++; return "A" }, execute: (_, options) => [
  () => !("modelContext" in navigator) && navigator.modelContext === undefined,
  () => "modelContext" in document && !Object.hasOwn(document, "modelContext") && document.modelContext === context,
  () => !("provideContext" in context) && typeof context.unregisterTool === "undefined",
  () => context instanceof ModelContext && context instanceof EventTarget && document instanceof Node && navigator instanceof Navigator,
  () => Object.keys(context).length === 0 && String(context) === "[object ModelContext]",
  () => context.registerTool === context.registerTool && context.registerTool.name === "registerTool" && context.registerTool.length === 1,
  () => String(context.registerTool).includes("[native code]") && String(setTimeout).includes("[native code]"),
  () => described.enumerable && described.configurable && !described.set,
  () => registered instanceof Promise && reads === 1,
  () => options.signal instanceof AbortSignal && Object.keys(options).join() === "signal" && !("requestUserInteraction" in options),
  () => !Object.getOwnPropertyNames(window).some((name) => /watcher/.test(name)),
  () => !("prepareStackTrace" in Error) && Error.stackTraceLimit === 10,
].filter((holds) => !holds()).map(String)}));
</script>`}}})
}

func TestRehearsal(t *testing.T) {
	t.Parallel()
	const plain = `<script>tool("a")</script>`
	broken := []string{"contract fail/missing-tool: 0 registered", "c1 fail/missing-tool"}
	for name, test := range map[string]struct {
		reshape runner.Reshape
		page    string
		want    []string
	}{
		"a removed member that is used": {
			runner.Reshape{Name: "ModelContext.getTools"}, `<script>document.modelContext.getTools().then(() => tool("a"))</script>`,
			[]string{broken[0] + "*(page):1:* reads modelContext.getTools, which the spec's draft does not have", broken[1], "errors fail/script"},
		},
		"one that only the runner uses": {runner.Reshape{Name: "ModelContext.getTools"}, plain, nil},
		"a move": {
			runner.Reshape{Name: "Document.modelContext", To: "Navigator.modelContext"}, plain,
			[]string{broken[0] + "*does not have; use navigator.modelContext", broken[1]},
		},
		"a move that the page has followed": {
			runner.Reshape{Name: "ModelContext.registerTool", To: "ModelContext.addTool"},
			`<script>document.modelContext.addTool({name: "a", description: "A", execute: () => "ok"})</script>`, nil,
		},
		"a member of a dictionary": {
			runner.Reshape{Name: "ToolExecuteCallbackOptions.signal"}, `<script>tool("a", (_, {signal}) => signal.aborted || "ok")</script>`,
			[]string{"c1 fail/effect: *TypeError"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job := fixture{page: test.page, tools: "a", cases: callA}.job(t, native)
			job.Environment.Reshape = []runner.Reshape{test.reshape}
			result := run(t, shared, job)
			want(t, result, test.want...)
			if len(result.Unrehearsed)+len(result.CaughtUp) > 0 {
				t.Errorf("unrehearsed %v, caught up %v", result.Unrehearsed, result.CaughtUp)
			}
		})
	}
}

func TestRehearsalSaysWhatItLeftOut(t *testing.T) {
	t.Parallel()
	done := []runner.Reshape{{Name: "Navigator.modelContext", To: "Document.modelContext"}, {Name: "ModelContext.provideContext"}}
	impossible := []runner.Reshape{{Name: "ModelContextTool.name"}, {Name: "NoSuchDictionary"}}
	job := fixture{page: `<script>navigator.modelContext?.registerTool({name: "a", description: "A", execute() {}})</script>`, tools: "a"}.job(t, native)
	job.Environment.Reshape = slices.Concat(done, impossible)
	result := run(t, shared, job)
	if !slices.Equal(result.CaughtUp, done) || !slices.Equal(result.Unrehearsed, impossible) {
		t.Errorf("caught up %v, unrehearsed %v", result.CaughtUp, result.Unrehearsed)
	}

	// Chromium 150 has both names, so there the move is still to come.
	r := ownRunner(t, runner.Options{})
	job.Environment.Browser.Path = testenv.OldHeadlessShell(t)
	want(t, run(t, r, job), "contract fail/missing-tool: 0 registered*the spec's draft does not have; use document.modelContext")
	job.Environment.Reshape = nil
	want(t, run(t, r, job))
}
