package draft

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/secret"
)

const timeOfDay = `(?:T[0-9:.]+)?`

// secretsOf matches all that the runner would mask.
func secretsOf(job runner.Job) *regexp.Regexp {
	patterns := []string{`\z.`} // which matches nothing
	for _, form := range secret.Forms(job.Secrets()...) {
		if form = strings.ToValidUTF8(form, ""); form != "" {
			patterns = append(patterns, regexp.QuoteMeta(form))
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
func contractText(offer battery.Offer, site layout, spec string, unfit *regexp.Regexp) (string, error) {
	text, err := battery.NewContract(offer, spec)
	if err != nil {
		return "", err
	}
	var contract battery.Contract
	if err := json.Unmarshal(text, &contract); err != nil {
		return "", err
	}
	if len(contract.Page) > 0 {
		contract.BFCache = &battery.BFCache{}
	}
	// The page means to offer these, so the battery fails until it does.
	for _, name := range offer.Refused {
		contract.Page[name] = battery.FrozenTool{}
	}
	for name, route := range contract.Routes {
		for _, refused := range site.routes[name].Refused {
			route.Tools[refused] = battery.FrozenTool{}
			route.Without = slices.DeleteFunc(route.Without, func(tool string) bool { return tool == refused })
		}
		contract.Routes[name] = route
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
	frozen := []map[string]battery.FrozenTool{contract.Page, contract.Server}
	for _, route := range contract.Routes {
		frozen = append(frozen, route.Tools)
	}
	for _, tools := range frozen {
		for name, tool := range tools {
			for _, field := range []*any{&tool.Title, &tool.Description, &tool.InputSchema, &tool.OutputSchema} {
				*field = match.MapTexts(*field, loosened)
			}
			tools[name] = tool
		}
	}
	for name, prompt := range contract.Prompts {
		prompt.Description = match.MapTexts(prompt.Description, loosened)
		contract.Prompts[name] = prompt
	}
	// An address cannot be a pattern, and one with a date or a secret in it shows the list to be data.
	if unfit.MatchString(match.JSON(contract.Resources)) {
		contract.Resources = nil
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err = encoder.Encode(contract)
	return out.String(), err
}
