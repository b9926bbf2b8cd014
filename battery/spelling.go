package battery

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/internal/yamlfile"
)

// This file reads the values that have a fixed set of words, or a short form beside the long one.

// format is the version of the files that this release reads and writes.
const format = 1

type fileFormat int

func (f *fileFormat) UnmarshalYAML(decode func(any) error) error {
	if err := decode((*int)(f)); err != nil {
		return err
	}
	if *f != format {
		return fmt.Errorf("this release reads format %d; format %d needs a newer watcher", format, *f)
	}
	return nil
}

// decodeWord reads one of some words, in any letter case.
func decodeWord[W ~string](decode func(any) error, into *W, what string, words ...string) error {
	var word string
	if err := decode(&word); err != nil {
		return err
	}
	if !slices.Contains(words, strings.ToLower(word)) {
		return unknown(what, word, words)
	}
	*into = W(strings.ToLower(word))
	return nil
}

func unknown(what, name string, choices []string) error {
	return fmt.Errorf("unknown %s %s%s", what, match.Show(name), yamlfile.Suggest(name, choices))
}

// UnmarshalYAML reads a mode as ParseMode does.
func (m *Mode) UnmarshalYAML(decode func(any) error) error {
	var name string
	if err := decode(&name); err != nil {
		return err
	}
	mode, err := ParseMode(name)
	if err != nil {
		return unknown("mode", name, []string{string(None), string(Polyfill), string(Native), string(MCP)})
	}
	*m = mode
	return nil
}

// UnmarshalYAML reads a surface in any letter case.
func (s *Surface) UnmarshalYAML(decode func(any) error) error {
	return decodeWord(decode, s, "surface", string(PageSurface), string(ServerSurface))
}

// UnmarshalYAML reads an answer in any letter case.
func (a *Answer) UnmarshalYAML(decode func(any) error) error {
	return decodeWord(decode, a, "answer", string(Confirm), string(Decline), string(Dismiss))
}

// UnmarshalYAML reads an answer in any letter case.
func (a *DialogAnswer) UnmarshalYAML(decode func(any) error) error {
	return decodeWord(decode, a, "answer", string(AcceptDialog), string(DismissDialog))
}

// UnmarshalYAML reads a step, which is one key or the word back.
func (s *Step) UnmarshalYAML(decode func(any) error) error {
	var word string
	if decode(&word) == nil {
		if s.Back = word == "back"; !s.Back {
			return errors.New(`want a step, such as {click: "#yes"}, got text`)
		}
		return nil
	}
	if err := s.decodeAction(decode); err != nil {
		return err
	}
	var keys map[string]unread
	if err := decode(&keys); err != nil {
		return err
	}
	switch names := sortedKeys(keys); {
	case len(names) > 1:
		return fmt.Errorf("a step does one thing: give each of %s a list item of its own", strings.Join(names, " and "))
	case len(names) == 0:
		return errors.New("the step is empty")
	case *s == Step{}:
		return fmt.Errorf("%s needs a value; one that starts with # goes in quotes", names[0])
	}
	return nil
}

// decodeAction also reads click's long form, for which the field Click has no room.
func (s *Step) decodeAction(decode func(any) error) error {
	var nested map[string]map[string]unread
	if decode(&nested) != nil || len(nested) != 1 || nested["click"] == nil {
		type plain Step
		return decode((*plain)(s))
	}
	var long struct{ Click See }
	err := decode(&long)
	s.Click, s.ClickText = long.Click.Selector, long.Click.Text
	return err
}

// unread takes any value, for when only the keys matter.
type unread struct{}

func (*unread) UnmarshalYAML(func(any) error) error { return nil }

// UnmarshalYAML reads a selector alone, or the long form.
func (s *See) UnmarshalYAML(decode func(any) error) error {
	type long See
	return decodeEither(decode, &s.Selector, (*long)(s))
}

// UnmarshalYAML reads a selector alone, or the long form. Checked defaults to true.
func (c *Check) UnmarshalYAML(decode func(any) error) error {
	type long Check
	c.Checked = true
	return decodeEither(decode, &c.Selector, (*long)(c))
}

// UnmarshalYAML reads a key alone, or the long form. A key's name may have any letter case.
func (p *Press) UnmarshalYAML(decode func(any) error) error {
	type long Press
	if err := decodeEither(decode, &p.Key, (*long)(p)); err != nil || len(p.Key) <= 1 {
		return err
	}
	names := []string{
		"Enter", "Escape", "Tab", "Space", "Backspace", "Delete", "Home", "End",
		"PageUp", "PageDown", "ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight",
	}
	at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, p.Key) })
	if at < 0 {
		return unknown("key to press", p.Key, names)
	}
	p.Key = names[at]
	return nil
}

func decodeEither(decode func(any) error, short *string, long any) error {
	if decode(new(map[string]unread)) == nil {
		return decode(long)
	}
	return decode(short)
}

// UnmarshalYAML reads one probe for both surfaces, or one for each.
func (o *Observation) UnmarshalYAML(decode func(any) error) error {
	var written struct {
		Probe
		Page   *Probe `json:"webmcp"`
		Server *Probe `json:"mcp"`
	}
	if err := decode(&written); err != nil {
		return err
	}
	both := written.Probe
	switch {
	case written.Page == nil && written.Server == nil:
		o.Page, o.Server = &both, &both
	case !both.onResult() || both.JQ != nil || both.Input != nil:
		return errors.New("give either one way to observe, or one under each of webmcp and mcp")
	default:
		o.Page, o.Server = written.Page, written.Server
	}
	return nil
}

// UnmarshalYAML reads the three built-in keys, and takes any other for an observation.
func (e *Expect) UnmarshalYAML(decode func(any) error) error {
	var written map[string]any
	if err := decode(&written); err != nil {
		return err
	}
	e.Result, e.HasResult = written["result"]
	delete(written, "result")
	if tools, ok := written["tools"]; ok {
		names, ok := tools.([]any)
		e.Tools = []string{}
		for _, name := range names {
			text, isText := name.(string)
			e.Tools, ok = append(e.Tools, text), ok && isText
		}
		if !ok {
			return errors.New("tools: want a list of names")
		}
		slices.Sort(e.Tools)
		e.Tools = slices.Compact(e.Tools)
		delete(written, "tools")
	}
	return e.take(written, "error")
}

// take reads the expected error, and the observations.
func (e *Expect) take(written map[string]any, errorKey string) error {
	for _, name := range sortedKeys(written) {
		if name != errorKey {
			e.Observed = append(e.Observed, ExpectObserved{Name: name, Want: written[name]})
			continue
		}
		occurs, isBool := written[name].(bool)
		text, _ := written[name].(string)
		if !isBool && text == "" {
			return fmt.Errorf("%s: want true, false, or text that the error contains, in quotes if it is a number", errorKey)
		}
		e.Error = &ExpectError{Occurs: occurs || !isBool, Contains: text}
	}
	return nil
}
