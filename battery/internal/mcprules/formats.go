package mcprules

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/dlclark/regexp2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// This file reads a schema's formats and patterns as the official clients do, where Go's way differs.

const (
	clock     = `([01]\d|2[0-3]):[0-5]\d:([0-5]\d|60)(\.\d+)?([Zz]|[+-]([01]\d|2[0-3])(:?[0-5]\d)?)`
	uriPart   = `([\w\-.~:/?#\[\]@!$&'()*+,;=]|%[0-9A-Fa-f]{2})`
	mailWord  = "[\\w!#$%&'*+/=?^`{|}~-]+"
	hostLabel = `[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?`
)

var formats = []*jsonschema.Format{
	textFormat("time", clock, "it needs seconds and a zone"),
	textFormat("uri", `[A-Za-z][A-Za-z0-9+.-]*:`+uriPart+`*`, "it needs a scheme, and escapes for other characters"),
	textFormat("uri-reference", uriPart+`*`, "it has characters that need escapes"),
	textFormat("email", mailWord+`(\.`+mailWord+`)*@(`+hostLabel+`\.)+`+hostLabel, "it is no address"),
	textFormat("byte", `([A-Za-z0-9+/]{4}|\n)*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?\n?`, "it is not base64"),
	{Name: "date-time", Validate: dateTime},
	integerFormat("int32", math.MinInt32, math.MaxInt32),
	integerFormat("int64", math.Inf(-1), math.Inf(1)),
}

// unknownToClients are formats that the validator would assert, and no client does.
var unknownToClients = []string{"iri", "iri-reference", "period", "semver"}

func assertFormats(compiler *jsonschema.Compiler) {
	compiler.AssertFormat()
	for _, format := range formats {
		compiler.RegisterFormat(format)
	}
	for _, name := range unknownToClients {
		compiler.RegisterFormat(&jsonschema.Format{Name: name, Validate: func(any) error { return nil }})
	}
}

func textFormat(name, pattern, otherwise string) *jsonschema.Format {
	whole := regexp.MustCompile("^" + pattern + "$")
	return &jsonschema.Format{Name: name, Validate: func(value any) error {
		if text, ok := value.(string); ok && !whole.MatchString(text) {
			return errors.New(otherwise)
		}
		return nil
	}}
}

func integerFormat(name string, least, most float64) *jsonschema.Format {
	return &jsonschema.Format{Name: name, Validate: func(value any) error {
		n, ok := value.(float64)
		if fits := n == math.Trunc(n) && least <= n && n <= most; ok && !fits {
			return errors.New("it is no whole number of that size")
		}
		return nil
	}}
}

var dateAndClock = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)[Tt\s]` + clock + `$`)

func dateTime(value any) error {
	text, ok := value.(string)
	if !ok {
		return nil
	}
	parts := dateAndClock.FindStringSubmatch(text)
	if parts == nil {
		return errors.New("it needs a date, a time and a zone")
	}
	_, err := time.Parse(time.DateOnly, parts[1])
	return err
}

// pattern is a schema's regular expression. One that was not compiled matches everything.
type pattern struct {
	source   string
	compiled *regexp2.Regexp
}

func (p *pattern) String() string { return p.source }

// MatchString gives the server the benefit of a match that backtracks for too long, and does not wait for it twice.
func (p *pattern) MatchString(text string) bool {
	if p.compiled == nil {
		return true
	}
	matched, err := p.compiled.MatchString(text)
	if err != nil {
		p.compiled = nil
	}
	return matched || err != nil
}

func unreadPattern(source string) (jsonschema.Regexp, error) { return &pattern{source: source}, nil }

// javaScriptPattern compiles with look-ahead, which Go's regexp lacks and zod's schemas are full of.
func javaScriptPattern(source string) (jsonschema.Regexp, error) {
	if err := foreignSyntax(source); err != nil {
		return nil, err
	}
	compiled, err := regexp2.Compile(source, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil && strings.Contains(strings.ToLower(source), `\p{`) {
		return unreadPattern(source) // JavaScript knows more Unicode properties
	} else if err != nil {
		return nil, err
	}
	compiled.MatchTimeout = time.Second
	return &pattern{source, compiled}, nil
}

// foreignSyntax finds what other languages allow, and JavaScript refuses in the Unicode mode that clients use.
func foreignSyntax(source string) error {
	const escapable = `^$\.*+?()[]{}|/` + "dDsSwWbBfnrtvcxupPk0123456789"
	inClass := false
	for i := 0; i < len(source); i++ {
		switch rest := source[i:]; {
		case rest[0] == '\\' && len(rest) > 1:
			i++
			if dash := inClass && rest[1] == '-'; !dash && strings.IndexByte(escapable, rest[1]) < 0 {
				return fmt.Errorf("JavaScript has no escape %.2s", rest)
			}
		case rest[0] == '[', rest[0] == ']':
			inClass = rest[0] == '['
		case !inClass && foreignGroup.MatchString(rest):
			return fmt.Errorf("JavaScript has no group %.3s", rest)
		}
	}
	return nil
}

var foreignGroup = regexp.MustCompile(`^\(\?[^:=!<]`)
