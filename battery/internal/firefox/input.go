package firefox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"webmcp-watcher/battery/internal/connection"
)

// namedKeys has WebDriver's character for each key that types none.
var namedKeys = map[string]rune{
	"Backspace": 0xE003, "Tab": 0xE004, "Enter": 0xE006, "Escape": 0xE00C, "Space": ' ', "PageUp": 0xE00E, "PageDown": 0xE00F,
	"End": 0xE010, "Home": 0xE011, "ArrowLeft": 0xE012, "ArrowUp": 0xE013, "ArrowRight": 0xE014, "ArrowDown": 0xE015, "Delete": 0xE017,
}

func (p *page) Click(ctx context.Context, x, y float64) error {
	return p.perform(ctx, "pointer", []params{{"type": "pointerMove", "x": x, "y": y}, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}})
}

func (p *page) Press(ctx context.Context, name string) error {
	if key, named := namedKeys[name]; named {
		name = string(key)
	} else if len(name) != 1 {
		return fmt.Errorf("unknown key %q", name)
	}
	return p.strike(ctx, name)
}

// typeable splits a text into runs that keys can type, and single characters that as a key would
// do something else: a line break would submit a form.
var typeable = regexp.MustCompile(`(?s)([^\p{Cc}\p{Co}]+)|.`)

// insertion puts a text in at the caret, in whichever frame that is.
const insertion = `{ let page = document; while (page.activeElement?.contentDocument) page = page.activeElement.contentDocument; page.execCommand("insertText", false, %s) }`

func (p *page) Type(ctx context.Context, text string) error {
	for _, part := range typeable.FindAllStringSubmatch(text, -1) {
		var err error
		if keys := part[1]; keys != "" {
			err = p.strike(ctx, keys)
		} else {
			quoted, _ := json.Marshal(part[0]) // a string always encodes
			_, err = p.Evaluate(ctx, connection.Top, fmt.Sprintf(insertion, quoted))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *page) strike(ctx context.Context, keys string) error {
	var actions []params
	for _, key := range keys {
		actions = append(actions, params{"type": "keyDown", "value": string(key)}, params{"type": "keyUp", "value": string(key)})
	}
	return p.perform(ctx, "key", actions)
}

// perform is done, too, when its input has led to another page.
func (p *page) perform(ctx context.Context, device string, actions []params) error {
	err := p.inDocument(ctx, func(ctx context.Context) error {
		return p.browser.call(ctx, "input.performActions", params{"context": p.id, "actions": []params{{"type": device, "id": device, "actions": actions}}}, nil)
	})
	if errors.Is(err, connection.ErrNavigated) {
		return nil
	}
	return err
}
