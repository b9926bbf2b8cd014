package origintrial_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"webmcp-watcher/battery/origintrial"
	"webmcp-watcher/battery/origintrial/trialtest"
	"webmcp-watcher/internal/testenv"
)

func TestVerify(t *testing.T) {
	const shop = "https://shop.example:443"
	now := time.Date(2026, 12, 1, 0, 0, 0, 0, time.UTC)
	soon, later, past := now.AddDate(0, 0, 7), now.AddDate(0, 3, 0), now.AddDate(0, 0, -14)
	type token = trialtest.Token
	good := trialtest.Sign(token{Origin: shop, Expiry: soon})
	renewed := trialtest.Sign(token{Origin: shop, Expiry: later})
	lapsed := trialtest.Sign(token{Origin: shop, Expiry: past})
	wide := trialtest.Sign(token{Origin: shop, Expiry: soon, Subdomains: true})
	otherTrial := trialtest.Sign(token{Origin: shop, Expiry: later, Feature: "Translator"})
	widget := trialtest.Sign(token{Origin: "https://widget.example:443", Expiry: soon, ThirdParty: true})
	page := func(url string, tokens ...string) origintrial.Page { return origintrial.Page{URL: url, Tokens: tokens} }
	injected := func(script, token string) origintrial.Page {
		return origintrial.Page{URL: shop, Injected: map[string][]string{script: {token}}}
	}

	for name, tc := range map[string]struct {
		page    origintrial.Page
		expiry  time.Time
		problem string
	}{
		"valid":                    {page("https://Shop.example/cart?x=1", good), soon, ""},
		"a name in Unicode":        {page("https://café.example", trialtest.Sign(token{Origin: "https://xn--caf-dma.example:443", Expiry: soon})), soon, ""},
		"one valid is enough":      {page(shop, "junk", lapsed, good, otherTrial), soon, ""},
		"the last expiry counts":   {page(shop, good+`, "`+renewed+`"`, good), later, ""},
		"subdomain":                {page("https://a.b.shop.example", wide), soon, ""},
		"subdomain token at home":  {page(shop, wide), soon, ""},
		"third party":              {injected("https://widget.example/w.js", widget), soon, ""},
		"own token from a script":  {injected("https://cdn.example/w.js", good), soon, ""},
		"none":                     {page(shop, " "), time.Time{}, "no origin-trial token"},
		"expired":                  {page(shop, otherTrial, lapsed), past, "expired on 2026-11-17"},
		"expires this second":      {page(shop, trialtest.Sign(token{Origin: shop, Expiry: now})), now, "expired"},
		"another trial":            {page(shop, otherTrial), time.Time{}, `for the trial "Translator"`},
		"another port":             {page("https://shop.example:8443", good), time.Time{}, "not this page's origin"},
		"another scheme":           {page("http://shop.example:443", good), time.Time{}, "not this page's origin"},
		"subdomain not granted":    {page("https://www.shop.example", good), time.Time{}, "not this page's origin"},
		"a name that ends alike":   {page("https://myshop.example", wide), time.Time{}, "and its subdomains"},
		"third party in the page":  {page("https://widget.example", widget), time.Time{}, "third-party"},
		"third party, other host":  {injected("https://cdn.example/w.js", widget), time.Time{}, "third-party"},
		"cut short":                {page(shop, good[:len(good)-8]), time.Time{}, "cannot be read"},
		"longer than Chrome reads": {page(shop, trialtest.Sign(token{Origin: shop + "/" + strings.Repeat("x", 5000), Expiry: soon})), time.Time{}, "cannot be read"},
	} {
		t.Run(name, func(t *testing.T) {
			expiry, err := origintrial.Verify(tc.page, trialtest.Key(), now)
			if !expiry.Equal(tc.expiry) || (err == nil) != (tc.problem == "") || err != nil && !strings.Contains(err.Error(), tc.problem) {
				t.Errorf("got %v, %v; want %v, %q", expiry, err, tc.expiry, tc.problem)
			}
		})
	}

	if _, err := origintrial.Verify(page(shop, good), origintrial.ChromeKey(), now); err == nil || !strings.Contains(err.Error(), "signature") {
		t.Errorf("a test token under Chrome's key: %v", err)
	}
	if _, err := origintrial.Verify(page(shop, good), nil, now); err == nil {
		t.Error("verified without a key")
	}
	for i := range len(good) - 4 { // the last characters hold padding bits
		changed := good[:i] + map[bool]string{true: "B", false: "A"}[good[i] == 'A'] + good[i+1:]
		if _, err := origintrial.Verify(page(shop, changed), trialtest.Key(), now); err == nil {
			t.Errorf("still valid with character %d changed", i)
		}
	}
}

func TestTokensThatGoogleSigned(t *testing.T) {
	text, err := os.ReadFile(testenv.Recorded(t, "services/origin-trial-tokens-webmcp.txt"))
	if err != nil {
		t.Fatal(err)
	}
	page := origintrial.Page{URL: "https://googlechromelabs.github.io/demo/", Tokens: strings.Fields(string(text))}
	want := time.Date(2026, 11, 17, 0, 0, 0, 0, time.UTC)
	if expiry, err := origintrial.Verify(page, origintrial.ChromeKey(), want.Add(-time.Second)); err != nil || !expiry.Equal(want) {
		t.Errorf("before expiry: %v, %v", expiry, err)
	}
	if _, err := origintrial.Verify(page, origintrial.ChromeKey(), want); err == nil {
		t.Error("still valid at expiry")
	}
}
