package draft

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
)

// LoginFor drafts the steps that fill in a login page. All that they type is a secret, so nobody has to edit them.
func LoginFor(page *runner.LoginPage) Login {
	var steps []battery.Step
	if page.Goto != "" {
		steps = append(steps, battery.Step{Goto: page.Goto})
	}
	var names []string
	hasPassword := false
	for _, field := range page.Fields {
		name := secretName(field.Name, "user")
		if field.Type == "password" || field.Type == "email" {
			name, hasPassword = field.Type, hasPassword || field.Type == "password"
		}
		name = unused(name, "_", names)
		names = append(names, name)
		steps = append(steps, battery.Step{Fill: &battery.Fill{Selector: literalText(field.Selector), Secret: name}})
	}
	enter := battery.Step{Press: &battery.Press{Key: "Enter"}}
	if page.Submit == "" {
		steps = append(steps, enter)
	} else {
		steps = append(steps, battery.Step{Click: literalText(page.Submit)})
	}
	if !hasPassword {
		// It asks for the name first, and for the password on a page of its own.
		steps = append(steps, battery.Step{Fill: &battery.Fill{Selector: "input[type=password]", Secret: unused("password", "_", names)}}, enter)
	}
	return stepsOf(steps)
}

var notInSecretName = regexp.MustCompile(`[^a-z0-9]+`)

// secretName makes of a field's label a name that also suits a variable.
func secretName(label, otherwise string) string {
	const mostWords = 3
	words := strings.Fields(notInSecretName.ReplaceAllString(strings.ToLower(label), " "))
	return cmp.Or(strings.Join(words[:min(mostWords, len(words))], "_"), otherwise)
}

// unused numbers a name that is taken.
func unused(name, separator string, taken []string) string {
	free := name
	for n := 2; slices.Contains(taken, free); n++ {
		free = fmt.Sprintf("%s%s%d", name, separator, n)
	}
	return free
}

func literalText(text string) string { return literal(text).(string) }
