package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"webmcp-watcher/battery/internal/connection"
)

// ScriptError is an exception in something that was evaluated in the page.
type ScriptError struct{ Message string }

func (e *ScriptError) Error() string { return e.Message }

// evaluate runs an expression once. When it returns, all that the page reported before has been handled.
func (t *Tab) evaluate(ctx context.Context, expression string, result any) error {
	value, err := t.page.Evaluate(ctx, connection.Top, expression)
	t.page.Flush()
	if thrown, ok := errors.AsType[connection.Exception](err); ok {
		return &ScriptError{string(thrown)}
	} else if err != nil {
		return err
	}
	if len(value) > 2*MaxResult {
		return &ScriptError{fmt.Sprintf("the value is over %d MiB", 2*MaxResult>>20)}
	}
	if result == nil || value == nil {
		return nil
	}
	return json.Unmarshal(value, result)
}

// invokeOnce runs one of the page scripts' commands.
func (t *Tab) invokeOnce(ctx context.Context, result any, command string, args ...any) error {
	encoded, err := json.Marshal(append([]any{}, args...))
	if err != nil {
		return err
	}
	// As text, because in a literal a key "__proto__" would mean something else.
	quoted, err := json.Marshal(string(encoded))
	if err != nil {
		return err
	}
	return t.evaluate(ctx, fmt.Sprintf("%s.invoke(%q, %s)", connection.AgentName, command, quoted), result)
}

// invoke is invokeOnce for a command with no effect, which is tried again in the next document.
func (t *Tab) invoke(ctx context.Context, result any, command string, args ...any) error {
	for {
		if err := t.invokeOnce(ctx, result, command, args...); !errors.Is(err, connection.ErrNavigated) {
			return err
		}
		if err := t.awaitLoad(ctx); err != nil {
			return err
		}
	}
}

// ask is invoke with a deadline of its own.
func (t *Tab) ask(ctx context.Context, result any, command string, args ...any) error {
	ctx, cancel := t.within(ctx, t.options.Timeout)
	defer cancel()
	return t.explain(ctx, t.invoke(ctx, result, command, args...))
}

// Evaluate returns the value of a user's expression. An exception is a *ScriptError.
func (t *Tab) Evaluate(ctx context.Context, expression string) (any, error) {
	ctx, cancel := t.within(ctx, t.options.Timeout)
	defer cancel()
	var value any
	err := t.evaluate(ctx, expression, &value)
	return value, t.explain(ctx, err)
}

// Screenshot returns a PNG of the page, or nil if it cannot be drawn or would show a secret.
func (t *Tab) Screenshot(ctx context.Context) []byte {
	ctx, cancel := t.within(ctx, StartTimeout)
	defer cancel()
	var text string
	if t.ask(ctx, &text, "shownText") != nil || t.options.Redactor.Replace(text) != text {
		return nil
	}
	png, _ := t.page.Screenshot(ctx)
	return png
}
