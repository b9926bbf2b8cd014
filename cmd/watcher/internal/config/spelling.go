package config

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// unread is a value that has been found but not decoded.
type unread struct{ decode func(into any) error }

func (u *unread) UnmarshalYAML(decode func(any) error) error {
	u.decode = decode
	return nil
}

// into decodes the value, if the file has one.
func (u unread) into(target any) error {
	if u.decode == nil {
		return nil
	}
	return u.decode(target)
}

func isSection(decode func(any) error) bool { return decode(new(map[string]unread)) == nil }

func isList(decode func(any) error) bool { return decode(new([]unread)) == nil }

// switchable is true, false, or the settings of something that is on.
type switchable[T any] struct {
	on    bool
	value T
}

func (s *switchable[T]) UnmarshalYAML(decode func(any) error) error {
	if isSection(decode) || isList(decode) {
		s.on = true
		return decode(&s.value)
	}
	return decode(&s.on)
}

// programOrSwitch is true, false, or a program's path, which also means on.
type programOrSwitch struct {
	on   bool
	path string
}

func (p *programOrSwitch) UnmarshalYAML(decode func(any) error) error {
	if decode(&p.on) == nil {
		return nil
	}
	if decode(&p.path) != nil {
		return errors.New("want true, false or a program's path")
	}
	p.on = p.path != ""
	return nil
}

// command is a program and its arguments.
type command []string

func (c *command) UnmarshalYAML(decode func(any) error) error {
	if decode(new(string)) == nil {
		return errors.New("want a list such as [node, server.mjs], because a command runs with no shell")
	}
	if err := decode((*[]string)(c)); err != nil {
		return err
	}
	if len(*c) == 0 || (*c)[0] == "" {
		return errors.New("names no program")
	}
	return nil
}

// span is a length of time above zero.
type span time.Duration

func (s *span) UnmarshalText(text []byte) error {
	d, err := ParseSpan(string(text))
	*s = span(d)
	return err
}

// ParseSpan reads a length of time above zero. Beyond Go's units it takes whole days, as in "30d".
func ParseSpan(text string) (time.Duration, error) {
	text = strings.ReplaceAll(text, " ", "")
	d, err := time.ParseDuration(text)
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		d = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || d <= 0 {
		return 0, errors.New("want a length of time above zero with its unit, such as 10s, 2h or 30d")
	}
	return d, nil
}
