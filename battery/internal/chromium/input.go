package chromium

import (
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"
)

// Click sends no mouse move first: rod's Click does, and each one waits for a frame.
func (p *page) Click(ctx context.Context, x, y float64) error {
	for _, kind := range []proto.InputDispatchMouseEventType{proto.InputDispatchMouseEventTypeMousePressed, proto.InputDispatchMouseEventTypeMouseReleased} {
		event := proto.InputDispatchMouseEvent{Type: kind, X: x, Y: y, Button: proto.InputMouseButtonLeft, ClickCount: 1}
		if err := event.Call(p.target.Context(ctx)); err != nil {
			return err
		}
	}
	return nil
}

func (p *page) Type(ctx context.Context, text string) error {
	return p.target.Context(ctx).InsertText(text)
}

func (p *page) Press(ctx context.Context, name string) error {
	key, known := keyNamed(name)
	if !known {
		return fmt.Errorf("unknown key %q", name)
	}
	for _, kind := range []proto.InputDispatchKeyEventType{proto.InputDispatchKeyEventTypeKeyDown, proto.InputDispatchKeyEventTypeKeyUp} {
		event := key.Encode(kind, 0)
		if key == input.Enter || key == input.Tab {
			event.Key = name // rod names these by their character
		}
		if err := event.Call(p.target.Context(ctx)); err != nil {
			return err
		}
	}
	return nil
}

func keyNamed(name string) (input.Key, bool) {
	if len(name) == 1 && name[0] >= ' ' && name[0] < utf8.RuneSelf-1 {
		return input.Key(name[0]), true
	}
	key, known := map[string]input.Key{
		"Enter": input.Enter, "Escape": input.Escape, "Tab": input.Tab, "Space": input.Space,
		"Backspace": input.Backspace, "Delete": input.Delete, "Home": input.Home, "End": input.End,
		"PageUp": input.PageUp, "PageDown": input.PageDown, "ArrowUp": input.ArrowUp, "ArrowDown": input.ArrowDown,
		"ArrowLeft": input.ArrowLeft, "ArrowRight": input.ArrowRight,
	}[name]
	return key, known
}
