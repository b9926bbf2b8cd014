// Package secret holds text that must never reach a log, a report or the database.
package secret

// Mask stands in for a secret wherever one would be shown.
const Mask = "[redacted]"

// String prints, logs and marshals as Mask. Only Reveal gives the text.
type String string

// Reveal returns the text, for the one place that has to send it.
func (s String) Reveal() string { return string(s) }

func (String) String() string { return Mask }

// GoString covers the %#v verb.
func (String) GoString() string { return Mask }

// MarshalText covers JSON, YAML and slog.
func (String) MarshalText() ([]byte, error) { return []byte(Mask), nil }
