// Package origintrial checks an origin-trial token as a visitor's Chrome would. The flag that
// turns WebMCP on in tests hides a token that is missing, wrong or expired.
package origintrial

import (
	"cmp"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/idna"
)

// trialName is the name of WebMCP's trial.
const trialName = "WebMCP"

// maxToken is the length in characters beyond which Chrome does not read a token.
const maxToken = 6144

// ChromeKey is the public key with which Chrome verifies tokens.
func ChromeKey() ed25519.PublicKey {
	return ed25519.PublicKey("\x7c\xc4\xb8\x9a\x93\xba\x6e\xe2\xd0\xfd\x03\x1d\xfb\x32\x66\xc7" +
		"\x3b\x72\xfd\x54\x3a\x07\x51\x14\x66\xaa\x02\x53\x4e\x33\xa1\x15")
}

// Page is where tokens were found.
type Page struct {
	// URL is the page's address, after any redirect.
	URL string
	// Tokens are the values of its Origin-Trial headers and origin-trial meta tags.
	// A value may hold several, with commas between.
	Tokens []string
	// Injected are the tokens of meta tags that external scripts added, by the script's URL.
	// Only there does Chrome honour a third-party token.
	Injected map[string][]string
}

// Verify returns the last expiry among the page's tokens that turn WebMCP on at now. If none does,
// the error says why in plain words, for the token that came nearest; where that one has merely
// expired, its expiry is returned too.
func Verify(page Page, key ed25519.PublicKey, now time.Time) (expiry time.Time, err error) {
	if len(key) != ed25519.PublicKeySize {
		return time.Time{}, errors.New("the origin-trial key is not an Ed25519 public key")
	}
	best := finding{problem: errors.New("no origin-trial token in the page or its headers")}
	consider := func(values []string, script string) {
		for text := range strings.SplitSeq(strings.Join(values, ","), ",") {
			if text = strings.Trim(text, " \t\r\n\"'"); text == "" {
				continue
			}
			if f := examine(text, key, page.URL, script, now); f.beats(best) {
				best = f
			}
		}
	}
	consider(page.Tokens, "")
	for script, values := range page.Injected {
		consider(values, script)
	}
	return best.expiry, best.problem
}

// stage is how far a token got. A page often has tokens for other trials, and the one that got
// furthest is the one its owner meant for WebMCP.
type stage int

const (
	unreadable stage = iota + 1
	otherFeature
	badSignature
	otherOrigin
	expired
	valid
)

type finding struct {
	stage   stage
	expiry  time.Time
	problem error
}

// beats does not depend on the order of tokens, so that the same page gives the same words.
func (f finding) beats(other finding) bool {
	return cmp.Or(
		cmp.Compare(f.stage, other.stage),
		f.expiry.Compare(other.expiry),
		strings.Compare(fmt.Sprint(other.problem), fmt.Sprint(f.problem)),
	) > 0
}

func examine(text string, key ed25519.PublicKey, pageURL, scriptURL string, now time.Time) finding {
	problem := func(s stage, format string, args ...any) finding {
		return finding{stage: s, problem: fmt.Errorf("the origin-trial token "+format, args...)}
	}
	t, ok := parse(text)
	switch {
	case !ok:
		return problem(unreadable, "cannot be read: it may have been cut short or changed when it was pasted")
	case t.Feature != trialName:
		return problem(otherFeature, "is for the trial %q, not %s", t.Feature, trialName)
	case !ed25519.Verify(key, t.signed, t.signature):
		return problem(badSignature, "has a signature that Chrome would not accept")
	case t.ThirdParty && !t.covers(scriptURL):
		return problem(otherOrigin, "is a third-party token, which works only when a script from %q adds it", t.Origin)
	case !t.ThirdParty && !t.covers(pageURL):
		return problem(otherOrigin, "is for %s, which is not this page's origin", t.scope())
	}
	expiry := time.Unix(t.Expiry, 0).UTC()
	if !expiry.After(now) {
		return finding{expired, expiry, fmt.Errorf("the origin-trial token expired on %s", expiry.Format(time.DateOnly))}
	}
	return finding{stage: valid, expiry: expiry}
}

type token struct {
	Origin     string `json:"origin"`
	Feature    string `json:"feature"`
	Expiry     int64  `json:"expiry"`
	Subdomains bool   `json:"isSubdomain"`
	ThirdParty bool   `json:"isThirdParty"`

	signature, signed []byte
}

// parse reads a version byte, a signature, the payload's length and the payload.
func parse(text string) (t token, ok bool) {
	const lengthAt, payloadAt = 1 + ed25519.SignatureSize, 1 + ed25519.SignatureSize + 4
	if len(text) > maxToken {
		return t, false
	}
	raw, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(raw) < payloadAt {
		return t, false
	}
	version, payload := raw[0], raw[payloadAt:]
	if version != 2 && version != 3 || int64(binary.BigEndian.Uint32(raw[lengthAt:])) != int64(len(payload)) {
		return t, false
	}
	if json.Unmarshal(payload, &t) != nil || t.Expiry <= 0 {
		return t, false
	}
	t.ThirdParty = t.ThirdParty && version == 3 // version 2 has no such field
	t.signature, t.signed = raw[1:lengthAt], append([]byte{version}, raw[lengthAt:]...)
	return t, true
}

func (t token) covers(address string) bool {
	own, ok := originOf(t.Origin)
	other, otherOK := originOf(address)
	if !ok || !otherOK || own.scheme != other.scheme || own.port != other.port {
		return false
	}
	return own.host == other.host || t.Subdomains && strings.HasSuffix(other.host, "."+own.host)
}

func (t token) scope() string {
	if t.Subdomains {
		return fmt.Sprintf("%q and its subdomains", t.Origin)
	}
	return fmt.Sprintf("%q", t.Origin)
}

type origin struct{ scheme, host, port string }

func originOf(address string) (origin, bool) {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" {
		return origin{}, false
	}
	host, err := idna.ToASCII(strings.ToLower(u.Hostname()))
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return origin{u.Scheme, host, port}, err == nil
}
