// Package webidl parses Web IDL (https://webidl.spec.whatwg.org/#idl-grammar).
package webidl

import "strings"

// File is parsed IDL, in source order.
type File struct {
	Definitions []Definition
	// Unparsed holds each definition or member that was skipped.
	Unparsed []Unparsed
}

// Unparsed is a definition or member in a syntax that the parser does not know.
type Unparsed struct {
	Line   int
	Reason string
	Owner  string // the definition that holds it, if it is a member
	Tokens []string
}

// Kind is the sort of a definition or member.
type Kind string

// Definitions.
const (
	Interface         Kind = "interface"
	Mixin             Kind = "interface mixin"
	CallbackInterface Kind = "callback interface"
	Namespace         Kind = "namespace"
	Dictionary        Kind = "dictionary"
	Enum              Kind = "enum"
	Callback          Kind = "callback"
	Typedef           Kind = "typedef"
	Includes          Kind = "includes"
)

// Members.
const (
	Attribute   Kind = "attribute"
	Operation   Kind = "operation"
	Constructor Kind = "constructor"
	Constant    Kind = "constant"
	Field       Kind = "field"
	EnumValue   Kind = "enum value"
	Declaration Kind = "declaration"
)

// Definition is one top-level statement.
type Definition struct {
	Kind    Kind
	Name    string
	Partial bool
	// Parent is what it inherits from or, for Includes, the mixin.
	Parent string
	Attrs  []Attr
	// Members of a callback or typedef are a single nameless one of the same kind, which holds its signature.
	Members []Member
}

// Member is one statement in a definition's body.
// One that has no name of its own goes by its keyword: constructor, getter, stringifier, maplike and so on.
type Member struct {
	Kind     Kind
	Name     string
	Special  string // static, stringifier, inherit, getter, setter or deleter
	ReadOnly bool
	Required bool
	Type     Type // for an operation, what it returns
	Args     []Argument
	Value    string // a constant's value or a field's default, as written
	Attrs    []Attr
}

// Argument is one argument of an operation, constructor or callback.
type Argument struct {
	Name     string
	Type     Type
	Optional bool
	Variadic bool
	Default  string
	Attrs    []Attr
}

// Union is the Name of a union type, whose Params are its alternatives.
const Union = "or"

// Type is a named, generic or union type.
type Type struct {
	Name     string
	Params   []Type
	Nullable bool
	Attrs    []Attr
}

// String is the type as IDL, without extended attributes.
func (t Type) String() string {
	s := t.Name
	if len(t.Params) > 0 {
		params := make([]string, len(t.Params))
		for i, p := range t.Params {
			params[i] = p.String()
		}
		if t.Name == Union {
			s = "(" + strings.Join(params, " or ") + ")"
		} else {
			s += "<" + strings.Join(params, ", ") + ">"
		}
	}
	if t.Nullable {
		s += "?"
	}
	return s
}

// String is the argument as IDL, without its name and extended attributes.
func (a Argument) String() string {
	s := a.Type.String()
	if a.Optional {
		s = "optional " + s
	}
	if a.Variadic {
		s += "..."
	}
	if a.Default != "" {
		s += " = " + a.Default
	}
	return s
}

// ArgumentList is args in parentheses.
func ArgumentList(args []Argument) string {
	list := make([]string, len(args))
	for i, a := range args {
		list[i] = a.String()
	}
	return "(" + strings.Join(list, ", ") + ")"
}

// Attr is an extended attribute, such as [Exposed=(Window,Worker)].
type Attr struct {
	Name   string
	Values []string
	Args   string // its ArgumentList, if it has one
}

// String is the extended attribute as IDL.
func (a Attr) String() string {
	value := strings.Join(a.Values, ",")
	if len(a.Values) > 1 {
		value = "(" + value + ")"
	}
	if value != "" {
		value = "=" + value
	}
	return "[" + a.Name + value + a.Args + "]"
}
