package storagestate

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"webmcp-watcher/internal/secret"
)

func read(t *testing.T, text string) (State, error) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "auth.json")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Read(file)
}

func TestASavedFileIsReadAndNeverPrinted(t *testing.T) {
	state, err := read(t, "\uFEFF"+strings.ReplaceAll(`{
  "cookies": [{"name": "sid", "value": "s%3Acookie-value", "domain": ".example.org", "path": "/", "expires": 1893456000.5,
    "httpOnly": true, "secure": true, "sameSite": "None", "partitionKey": "https://example.org", "_crHasCrossSiteAncestor": false}],
  "origins": [{"origin": "https://example.org", "localStorage": [
    {"name": "user", "value": "{\"name\":\"Noor\",\"jwt\":\"aaaaaaaa.bbbbbbbb.cccccccc\"}"}, {"name": "theme", "value": "dark"}]}]
}`, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[secret.String]bool{"s%3Acookie-value": true, "s:cookie-value": true, "aaaaaaaa.bbbbbbbb.cccccccc": true, "dark": false, "Noor": false} {
		if slices.Contains(state.Secrets(), text) != want {
			t.Errorf("%s is a secret: want %v", text.Reveal(), want)
		}
	}
	if shown := fmt.Sprintf("%+v", state); strings.Contains(shown, "cookie-value") || strings.Contains(shown, "bbbbbbbb") {
		t.Error(shown)
	}
}

func TestMistakesAreNamedWithoutTheirValues(t *testing.T) {
	for text, want := range map[string]string{
		`{"cookies": [], "origins": []}`:                                            "auth.json: has no cookie",
		"{\"cookies\": [\n{\"name\": \"a\", \"value\": \"hunter2\"}]}":              "auth.json:2: cookies[0]: needs a domain",
		`[{"name": "a", "value": "hunter2"}]`:                                       "got a list",
		`{"cookies": [{"domain": "a", "sameSite": "hunter2"}]}`:                     "want Strict, Lax or None",
		`{"origins": [{"origin": "hunter2"}]}`:                                      "want an origin",
		`{"origins": [{"origin": "http://a", "indexedDB": [{"name": "hunter2"}]}]}`: "cannot be restored",
		`{"cookies": [{"value": hunter2}]}`:                                         "auth.json:1:",
	} {
		if _, err := read(t, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
