package origintrial_test

import (
	"testing"
	"time"

	"webmcp-watcher/battery/origintrial"
	"webmcp-watcher/battery/origintrial/trialtest"
)

// Without Chrome's private key, no text verifies with its public one.
func FuzzVerify(f *testing.F) {
	now := time.Unix(1_800_000_000, 0)
	f.Add(trialtest.Sign(trialtest.Token{Origin: "https://shop.example:443", Expiry: now.Add(time.Hour)}), "https://shop.example/")
	f.Fuzz(func(t *testing.T, token, address string) {
		page := origintrial.Page{URL: address, Tokens: []string{token}, Injected: map[string][]string{address: {token}}}
		_, _ = origintrial.Verify(page, trialtest.Key(), now) // with this key, the payload is read too
		if _, err := origintrial.Verify(page, origintrial.ChromeKey(), now); err == nil {
			t.Error("it verifies")
		}
	})
}
