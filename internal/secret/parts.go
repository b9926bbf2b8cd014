package secret

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// shortest keeps a setting or a part such as "1" or "true" from being masked in every other word.
const shortest = 6

// Settings returns the values of headers, cookies or variables that are long enough to be credentials.
func Settings(groups ...map[string]String) []String {
	var found []String
	for _, group := range groups {
		for _, value := range group {
			if len(value) >= shortest {
				found = append(found, value)
			}
		}
	}
	return found
}

// InURL returns the credentials within addresses that are otherwise fit to show.
func InURL(addresses ...string) []String {
	var found []String
	for _, address := range addresses {
		for _, text := range urlCredentials(address) {
			if len(text) >= shortest {
				found = append(found, String(text))
			}
		}
	}
	return found
}

// partsOf returns the credentials within a value, and within those: a program that is given
// a value often takes it apart, and prints one piece.
func partsOf(value string) []string {
	found := []string{value}
	for i := 0; i < len(found); i++ {
		text := found[i]
		for _, part := range slices.Concat(lines(text), authorization(text), pairValues(text), urlCredentials(text), jsonCredentials(text)) {
			if len(part) >= shortest && !slices.Contains(found, part) {
				found = append(found, part)
			}
		}
	}
	return found[1:]
}

// lines serves a key in PEM, which a log holds line by line, or joined by spaces.
func lines(value string) []string {
	var found []string
	for line := range strings.Lines(value) {
		found = append(found, strings.TrimSpace(line))
	}
	return found
}

// authorization reads a value such as "Bearer TOKEN".
func authorization(value string) []string {
	words := strings.Fields(value)
	if len(words) != 2 {
		return nil
	}
	scheme, token := words[0], words[1]
	if !strings.EqualFold(scheme, "basic") {
		return []string{token}
	}
	pair, _ := base64.StdEncoding.DecodeString(token)
	user, password, _ := strings.Cut(string(pair), ":")
	if password == "" {
		// Some services take their key as the user.
		return []string{token, user}
	}
	return []string{token, string(pair), password}
}

var (
	credentialName = regexp.MustCompile(`(?i)token|key|secret|pass|pwd|sig|auth|credential|session`)
	pair           = regexp.MustCompile(`(?:^|[;\s])([\w.-]+)=("[^"]*"|'[^']*'|[^;\s]+)`)
)

// pairValues reads a Cookie header or a connection string. A cookie's name says little, so a
// value counts unless it is a plain word, such as that of theme=system, under a plain name.
func pairValues(value string) []string {
	var found []string
	for _, match := range pair.FindAllStringSubmatch(value, -1) {
		name, text := match[1], strings.Trim(match[2], `"'`)
		if isPlainWord(text) && !credentialName.MatchString(name) {
			continue
		}
		decoded, _ := url.PathUnescape(text)
		found = append(found, text, decoded)
	}
	return found
}

func isPlainWord(text string) bool {
	const longestWord = 11
	return len(text) <= longestWord && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz") == ""
}

// userInfo is not left to net/url, which refuses a list of hosts, and a password that was not escaped.
var userInfo = regexp.MustCompile(`://([^:/@\s]*)(?::(\S*))?@`)

func urlCredentials(address string) []string {
	var found []string
	if match := userInfo.FindStringSubmatch(address); match != nil {
		credential := match[2]
		if credential == "" {
			credential = match[1]
		}
		decoded, _ := url.PathUnescape(credential)
		found = append(found, credential, decoded)
	}
	_, query, _ := strings.Cut(address, "?")
	query, _, _ = strings.Cut(query, "#")
	for field := range strings.SplitSeq(query, "&") {
		if name, text, _ := strings.Cut(field, "="); credentialName.MatchString(name) {
			decoded, _ := url.QueryUnescape(text)
			found = append(found, text, decoded)
		}
	}
	return found
}

// jsonCredentials reads a value such as a service account's key file.
func jsonCredentials(value string) []string {
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(value), &fields) != nil {
		return nil
	}
	var found []string
	for name, raw := range fields {
		var text string
		switch {
		case json.Unmarshal(raw, &text) != nil:
			found = append(found, jsonCredentials(string(raw))...)
		case credentialName.MatchString(name):
			found = append(found, text)
		default:
			found = append(found, urlCredentials(text)...)
		}
	}
	return found
}
