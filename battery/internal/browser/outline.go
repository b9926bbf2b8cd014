package browser

import (
	"context"

	"webmcp-watcher/battery/internal/selector"
)

// LoginForm is a form that asks for a password, or for a user's name ahead of one.
type LoginForm struct {
	Fields []Field
	// Submit is the selector of its button, or empty if none was found.
	Submit string
}

// Field is one that takes typing.
type Field struct {
	Selector, Name string
	// Type is the input's, such as email or password.
	Type string
}

// LoginForm returns the one that the page shows, or nil.
func (t *Tab) LoginForm(ctx context.Context) (*LoginForm, error) {
	var form *LoginForm
	err := t.ask(ctx, &form, "loginForm")
	return form, err
}

// IsPassword reports whether a selector finds a password field.
func (t *Tab) IsPassword(ctx context.Context, written string) (is bool) {
	parts, err := selector.Parse(written)
	return err == nil && t.ask(ctx, &is, "isPassword", parts) == nil && is
}

// Text is something that a page shows.
type Text struct {
	Text string
	// Control is "button" or "link" where Text is the name of one.
	Control string
	Heading bool
	// InFrame says that it is in the page's header or navigation, and Announced that it is in a live region.
	InFrame, Announced bool
}

// Texts returns all that the page shows, in document order.
func (t *Tab) Texts(ctx context.Context) ([]Text, error) {
	var texts []Text
	err := t.ask(ctx, &texts, "texts")
	return texts, err
}

// ReadySign returns a selector that a blank page would not match, or "".
func (t *Tab) ReadySign(ctx context.Context) (string, error) {
	var sign string
	err := t.ask(ctx, &sign, "readySign")
	return sign, err
}

// RoutedItself reports whether the page has changed its path without a load.
func (t *Tab) RoutedItself(ctx context.Context) (routed bool) {
	return t.ask(ctx, &routed, "routedItself") == nil && routed
}
