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

func TestRedactorMasksWhatAProgramPrintsOfASecret(t *testing.T) {
	const key = "-----BEGIN KEY-----\r\nMIIEvQIBADANBgkq\r\nhkiG9w0BAQEFAASC\r\n-----END KEY-----\r\n"
	for _, c := range []struct{ name, secret, printed, want string }{
		{"one line of several", key, "bad key near hkiG9w0BAQEFAASC", "bad key near [redacted]"},
		{"lines joined", key, "MIIEvQIBADANBgkq hkiG9w0BAQEFAASC", "[redacted] [redacted]"},
		{"lines in JSON", "first-line\nsecond-line", `{"key":"first-line\nsecond-line"}`, `{"key":"[redacted]"}`},
		{"a file's last newline", "hunter22\n", "got hunter22.", "got [redacted]."},
		{"a URL's password", "postgres://app:hunter22@db/shop", "app with hunter22 refused by db", "app with [redacted] refused by db"},
		{"that password decoded", "postgres://app:p%40ss%2Fword@db/shop", "p@ss/word", "[redacted]"},
		{"that password never escaped", "mongodb://app:p@ss/w%rd@a:1,b:2/shop", "p@ss/w%rd", "[redacted]"},
		{"a key as the user", "https://0a1b2c3d4e@errors.example/7", "key 0a1b2c3d4e", "key [redacted]"},
		{"a query's token", "wss://grid.example/?region=europe&token=t0k%2Ben", "t0k+en in europe", "[redacted] in europe"},
		{"one cookie", "theme=system; sid=s%3A9f8e7d; cart=1", "system: no session s:9f8e7d", "system: no session [redacted]"},
		{"a connection string", "host=db password='correct horse' sslmode=require", "require correct horse", "require [redacted]"},
		{"a bearer token", "Bearer abc.def.ghi", "jwt abc.def.ghi expired", "jwt [redacted] expired"},
		{"basic", "Basic YW5uOmh1bnRlcjIy", "ann, hunter22", "ann, [redacted]"},
		{"a key file", `{"type":"service","auth":{"private_key":"line-one\nline-two"}}`, "service: line-two", "service: [redacted]"},
		{"in HTML", `a<b>&"c`, "a&lt;b&gt;&amp;&#34;c", "[redacted]"},
		{"in Go's JSON", "a<b>&c", `a\u003cb\u003e\u0026c`, "[redacted]"},
		{"by encodeURIComponent", "it's (a) pass", "it's%20(a)%20pass", "[redacted]"},
		{"cut short", "0123456789", "got 01234…", "got [redacted]"},
	} {
		if got := secret.Redactor(secret.String(c.secret)).Replace(c.printed); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestShortSettingsAndOpenAddressesStayReadable(t *testing.T) {
	const address = "https://shop.example/?q=chairs&preview_token=abc123def"
	secrets := append(secret.Settings(map[string]secret.String{"DEBUG": "true", "KEY": "k-123456"}), secret.InURL(address)...)
	got := secret.Redactor(secrets...).Replace("true k-123456 " + address)
	if want := "true [redacted] https://shop.example/?q=chairs&preview_token=[redacted]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRememberedSecretsAreMaskedUntilLongReplaced(t *testing.T) {
	for i := range 5 {
		secret.Remember(t.Name(), secret.String(fmt.Sprintf("Bearer token-%d", i)), "1")
	}
	if got, want := secret.Redact("token-0 token-1 token-4 1"), "token-0 [redacted] [redacted] 1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
