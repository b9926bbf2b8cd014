package draft

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/secret"
)

const (
	timeOfDay = `(?:T[0-9:.]+)?`
	// shortestSecret keeps a setting such as "1" or "true" from being found in every other word.
	shortestSecret = 6
)

// secretsOf matches each secret of a job, and the token within one such as "Bearer TOKEN".
func secretsOf(job runner.Job) *regexp.Regexp {
	groups := []map[string]secret.String{job.Site.Headers, job.Site.Cookies, job.Site.Secrets}
	if server := job.Environment.Server; server != nil {
		groups = append(groups, server.Headers, server.Env)
	}
	patterns := []string{`\z.`} // which matches nothing
	for _, group := range groups {
		for _, value := range group {
			whole := strings.ToValidUTF8(value.Reveal(), "")
			for _, text := range []string{whole, whole[strings.LastIndex(whole, " ")+1:]} {
				if len(text) >= shortestSecret {
					patterns = append(patterns, regexp.QuoteMeta(text))
				}
			}
		}
	}
	return regexp.MustCompile(strings.Join(patterns, "|"))
}

// unfitToFreeze matches secrets, and today's date in whatever zone the site takes it, which would fail tomorrow.
func unfitToFreeze(now time.Time, secrets *regexp.Regexp) *regexp.Regexp {
	patterns := []string{secrets.String()}
	for offset := -1; offset <= 1; offset++ {
		patterns = append(patterns, now.UTC().AddDate(0, 0, offset).Format(time.DateOnly)+timeOfDay)
	}
	unfit := regexp.MustCompile(strings.Join(patterns, "|"))
	unfit.Longest()
	return unfit
}

// contractText freezes an offer. A text with a part that is unfit becomes a pattern for the rest of it.
func contractText(offer battery.Offer, spec string, unfit *regexp.Regexp) (string, error) {
	text, err := battery.NewContract(offer, spec)
	if err != nil {
		return "", err
	}
	var contract battery.Contract
	if err := json.Unmarshal(text, &contract); err != nil {
		return "", err
	}
	loosened := func(text string) any {
		parts := unfit.Split(text, -1)
		if len(parts) == 1 {
			return text
		}
		for i, part := range parts {
			parts[i] = regexp.QuoteMeta(part)
		}
		return map[string]any{"$pattern": "^" + strings.Join(parts, ".+") + "$"}
	}
	for _, tools := range []map[string]battery.FrozenTool{contract.Page, contract.Server} {
		for name, tool := range tools {
			for _, field := range []*any{&tool.Title, &tool.Description, &tool.InputSchema, &tool.OutputSchema} {
				*field = match.MapTexts(*field, loosened)
			}
			tools[name] = tool
		}
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err = encoder.Encode(contract)
	return out.String(), err
}
