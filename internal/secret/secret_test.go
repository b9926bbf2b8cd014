package secret_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"webmcp-watcher/internal/secret"
)

func TestStringNeverPrints(t *testing.T) {
	holder := struct{ Token secret.String }{"xoxb-1"}
	var out strings.Builder
	fmt.Fprintf(&out, "%v %+v %#v %s %q", holder, holder, holder, holder.Token, holder.Token)
	slog.New(slog.NewTextHandler(&out, nil)).Info("sent", "token", holder.Token)
	if err := json.NewEncoder(&out).Encode(holder); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(out.String(), "xoxb-1") {
		t.Errorf("the secret shows in %s", &out)
	}
}

func TestRedactor(t *testing.T) {
	got := secret.Redactor("pass", "pass word&1", "").Replace("pass word&1 at /?p=pass+word%261, then pass")
	if want := "[redacted] at /?p=[redacted], then [redacted]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
