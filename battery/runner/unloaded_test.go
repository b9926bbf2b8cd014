package runner_test

import "testing"

// The browser tells of these only in messages of its own, which fail nothing.
func TestCodeThatNeverLoadsFailsErrors(t *testing.T) {
	t.Parallel()
	const fails = "errors fail/script: script "
	files := map[string]string{"text.txt": "0", "fine.js": "0", "imports.js": `import "./gone.js"`}
	for name, test := range map[string]struct{ page, want string }{
		"an inline module's import": {`<script type="module">import "./text.txt"</script>`, fails + "text.txt did not load*(page) did not load"},
		"a worker":                  {`<script>new Worker("gone.js")</script>`, fails + "gone.js did not load"},
		"a worker's import":         {`<script>new Worker("imports.js", {type: "module"})</script>`, fails + "imports.js did not load"},
		"workers that load or are stopped": {`<script>
			class Own extends Worker {}
			new Worker("fine.js").terminate();
			if (!(new Own("fine.js") instanceof Own) || new Worker("fine.js").constructor !== Worker) throw "not as without us";
			</script>`, "errors pass"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want(t, run(t, shared, fixture{page: test.page, files: files, tools: "a"}.job(t, none)), test.want)
		})
	}
}
