package webidl

import "strings"

func (p *parser) definition() Definition {
	d := Definition{Attrs: p.attrs(), Partial: p.accept("partial")}
	switch {
	case p.accept("interface"):
		d.Kind = Interface
		if p.accept("mixin") {
			d.Kind = Mixin
		}
		p.body(&d, p.member)
	case p.accept("dictionary"):
		d.Kind = Dictionary
		p.body(&d, p.field)
	case p.accept("namespace"):
		d.Kind = Namespace
		p.body(&d, p.member)
	case d.Partial:
		p.fail("an interface, dictionary or namespace")
	case p.accept("callback"):
		p.callback(&d)
	case p.accept("enum"):
		p.enum(&d)
	case p.accept("typedef"):
		d.Kind, d.Members = Typedef, []Member{{Kind: Typedef, Type: p.typ()}}
		d.Name = p.name()
	case p.peek().class == word && p.token(p.pos+1).text == "includes":
		d.Kind, d.Name = Includes, p.name()
		p.expect("includes")
		d.Parent = p.name()
	default:
		p.fail("a definition")
	}
	p.expect(";")
	return d
}

func (p *parser) callback(d *Definition) {
	if p.accept("interface") {
		d.Kind = CallbackInterface
		p.body(d, p.member)
		return
	}
	d.Kind, d.Name = Callback, p.name()
	p.expect("=")
	d.Members = []Member{{Kind: Callback, Type: p.typ(), Args: p.arguments()}}
}

func (p *parser) enum(d *Definition) {
	d.Kind, d.Name = Enum, p.name()
	p.expect("{")
	for {
		d.Members = append(d.Members, Member{Kind: EnumValue, Name: strings.Trim(p.take("a string", quoted), `"`)})
		if !p.accept(",") || p.at("}") {
			break
		}
	}
	p.expect("}")
}

func (p *parser) body(d *Definition, member func() Member) {
	d.Name = p.name()
	if !d.Partial && (d.Kind == Interface || d.Kind == Dictionary) && p.accept(":") {
		d.Parent = p.name()
	}
	p.expect("{")
	for p.peek().class != end && !p.at("}") {
		start := p.pos
		m := member()
		if p.expect(";"); p.problem != nil {
			p.skip(start, d.Name)
			continue
		}
		d.Members = append(d.Members, m)
	}
	p.expect("}")
}

func (p *parser) field() Member {
	m := Member{Kind: Field, Attrs: p.attrs(), Required: p.accept("required"), Type: p.typ(), Name: p.name()}
	if !m.Required && p.accept("=") {
		m.Value = p.value()
	}
	return m
}

func (p *parser) member() Member {
	m := Member{Attrs: p.attrs()}
	switch {
	case p.accept("constructor"):
		m.Kind, m.Name, m.Args = Constructor, "constructor", p.arguments()
		return m
	case p.accept("const"):
		m.Kind, m.Type, m.Name = Constant, p.typ(), p.name()
		p.expect("=")
		m.Value = p.value()
		return m
	}

	m.Special = p.acceptAny("static", "stringifier", "inherit", "getter", "setter", "deleter")
	m.ReadOnly = p.accept("readonly")
	switch keyword := p.declarationKeyword(); {
	case keyword != "":
		m.Kind, m.Name, m.Type = Declaration, keyword, Type{Name: keyword, Params: p.params()}
		if p.at("(") {
			m.Args = p.arguments()
		}
	case p.accept("attribute"):
		m.Kind, m.Type, m.Name = Attribute, p.typ(), p.name()
	case m.ReadOnly || m.Special == "inherit":
		p.fail(`"attribute"`)
	case m.Special == "stringifier" && p.at(";"):
		m.Kind, m.Name = Declaration, m.Special
	default:
		m.Kind, m.Type = Operation, p.typ()
		if p.at("(") && m.Special != "" && m.Special != "static" {
			m.Kind, m.Name = Declaration, m.Special
		} else {
			m.Name = p.name()
		}
		m.Args = p.arguments()
	}
	return m
}

func (p *parser) declarationKeyword() string {
	if p.accept("async") { // the older spelling
		p.expect("iterable")
		return "async_iterable"
	}
	return p.acceptAny("iterable", "async_iterable", "maplike", "setlike")
}

func (p *parser) arguments() []Argument {
	p.expect("(")
	var args []Argument
	for more := !p.at(")"); more; more = p.accept(",") {
		a := Argument{Attrs: p.attrs(), Optional: p.accept("optional"), Type: p.typ()}
		a.Variadic = !a.Optional && p.accept("...")
		a.Name = p.name()
		if a.Optional && p.accept("=") {
			a.Default = p.value()
		}
		args = append(args, a)
	}
	p.expect(")")
	return args
}

func (p *parser) value() string {
	switch {
	case p.accept("["):
		p.expect("]")
		return "[]"
	case p.accept("{"):
		p.expect("}")
		return "{}"
	}
	if v := p.acceptAny("true", "false", "null", "undefined", "Infinity", "-Infinity", "NaN"); v != "" {
		return v
	}
	return p.take("a value", number, quoted)
}

func (p *parser) typ() Type {
	defer p.nest()()
	t := Type{Attrs: p.attrs()}
	if p.accept("(") {
		t.Name, t.Params = Union, []Type{p.typ()}
		p.expect("or")
		for more := true; more; more = p.accept("or") {
			t.Params = append(t.Params, p.typ())
		}
		p.expect(")")
	} else if t.Name = p.acceptAny("sequence", "async_sequence", "FrozenArray", "ObservableArray", "Promise", "record"); t.Name != "" {
		t.Params = p.params()
	} else {
		t.Name = p.typeName()
	}
	t.Nullable = p.accept("?")
	return t
}

func (p *parser) params() []Type {
	p.expect("<")
	params := []Type{p.typ()}
	if p.accept(",") {
		params = append(params, p.typ())
	}
	p.expect(">")
	return params
}

func (p *parser) typeName() string {
	switch p.peek().text {
	case "unsigned", "short", "long":
		prefix := ""
		if p.accept("unsigned") {
			prefix = "unsigned "
		}
		if p.accept("short") {
			return prefix + "short"
		}
		if p.expect("long"); p.accept("long") {
			return prefix + "long long"
		}
		return prefix + "long"
	case "unrestricted":
		if p.pos++; p.accept("float") {
			return "unrestricted float"
		}
		p.expect("double")
		return "unrestricted double"
	case "void": // the older spelling
		p.pos++
		return "undefined"
	case "attribute", "callback", "const", "constructor", "deleter", "dictionary", "enum", "getter", "includes",
		"inherit", "interface", "mixin", "namespace", "optional", "or", "_or", "partial", "readonly", "required",
		"setter", "static", "stringifier", "typedef":
		p.fail("a type")
	}
	return strings.TrimPrefix(p.take("a type", word), "_")
}

func (p *parser) attrs() []Attr {
	if !p.accept("[") {
		return nil
	}
	defer p.nest()()
	var attrs []Attr
	for more := true; more; more = len(attrs) < maxAttrs && p.accept(",") {
		a := Attr{Name: p.name()}
		if p.accept("=") {
			a.Values = p.attrValues()
		}
		if p.at("(") {
			a.Args = ArgumentList(p.arguments())
		}
		attrs = append(attrs, a)
	}
	p.expect("]")
	return attrs
}

func (p *parser) attrValues() []string {
	if p.accept("*") {
		return []string{"*"}
	}
	list := p.accept("(")
	var values []string
	for more := true; more; more = list && len(values) < maxAttrs && p.accept(",") {
		values = append(values, p.take("a value", word, number, quoted))
	}
	if list {
		p.expect(")")
	}
	return values
}
