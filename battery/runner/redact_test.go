package runner_test

import (
	"encoding/json"
	"strings"
	"testing"

	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/secret"
)

func TestServerThatPrintsPiecesOfItsSecrets(t *testing.T) {
	t.Parallel()
	const script = `const e = process.env;
		console.error(e.KEY);
		console.error("refused:", new URL(e.DATABASE).password, e.COOKIE.split("; ")[1], e.KEY.split("\n")[1], "issued-" + "later");
		process.exit(1)`
	secret.Remember(t.Name(), "issued-later")
	job := exampleJob(t, mcp)
	job.Environment.Server = &runner.Server{Command: []string{"node", "-e", script}, Env: map[string]secret.String{
		"KEY": "first-of-key\nsecond-of-key\n", "DATABASE": "postgres://app:db-password@db/shop", "COOKIE": "theme=dark; sid=c00kie-value",
	}}
	result, err := json.Marshal(run(t, shared, job))
	if err != nil || !strings.Contains(string(result), "refused: [redacted] [redacted] [redacted] [redacted]") {
		t.Errorf("the server's last words are not in %s (%v)", result, err)
	}
	for _, piece := range []string{"of-key", "db-password", "c00kie", "issued-later"} {
		if strings.Contains(string(result), piece) {
			t.Errorf("%s is in %s", piece, result)
		}
	}
}
