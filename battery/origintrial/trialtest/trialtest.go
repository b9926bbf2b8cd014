// Package trialtest signs origin-trial tokens for tests. Chromium accepts them when started with
// --origin-trial-public-key set to Key in base64.
package trialtest

import (
	"cmp"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"slices"
	"time"
)

// Token is what to sign.
type Token struct {
	Origin string `json:"origin"`
	// Feature is WebMCP if empty.
	Feature    string    `json:"feature"`
	Expiry     time.Time `json:"-"`
	Subdomains bool      `json:"isSubdomain,omitempty"`
	ThirdParty bool      `json:"isThirdParty,omitempty"`
}

// Key verifies the tokens that Sign makes.
func Key() ed25519.PublicKey { return privateKey().Public().(ed25519.PublicKey) }

func privateKey() ed25519.PrivateKey { return ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)) }

// Sign returns a token as a page would carry it.
func Sign(t Token) string {
	const version = 3
	t.Feature = cmp.Or(t.Feature, "WebMCP")
	payload, _ := json.Marshal(struct { // strings, booleans and a number always encode
		Token
		Expiry int64 `json:"expiry"`
	}{t, t.Expiry.Unix()})
	body := append(binary.BigEndian.AppendUint32(nil, uint32(len(payload))), payload...)
	signature := ed25519.Sign(privateKey(), append([]byte{version}, body...))
	return base64.StdEncoding.EncodeToString(slices.Concat([]byte{version}, signature, body))
}
