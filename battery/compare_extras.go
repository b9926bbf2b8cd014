package battery

// compareServerExtras compares the prompts and resources, where they are both frozen and listed.
func (c *Contract) compareServerExtras(l Listing) []Difference {
	prompts := compareEntries(promptsKey, "prompt", c.Prompts, l.Prompts, func(p Prompt) string { return p.Name }, (*toolDiff).comparePrompt)
	resources := compareEntries(resourcesKey, "resource", c.Resources, l.Resources, func(r Resource) string { return r.URI }, (*toolDiff).compareResource)
	return append(prompts, resources...)
}

func compareEntries[Frozen, Listed any](
	key, kind string, frozen map[string]Frozen, listed []Listed, nameOf func(Listed) string, compare func(*toolDiff, Frozen, Listed),
) (all []Difference) {
	if frozen == nil || listed == nil {
		return nil
	}
	offered := map[string]Listed{}
	for _, entry := range listed {
		offered[nameOf(entry)] = entry
	}
	note := func(name string, judge func(*toolDiff)) {
		d := toolDiff{tool: kind + " " + name}
		judge(&d)
		for _, found := range d.found {
			field := key + "." + name
			if found.Field != "" {
				field += "." + found.Field
			}
			found.Tool, found.Field = "", field
			all = append(all, found)
		}
	}
	for _, name := range sortedKeys(frozen) {
		if entry, ok := offered[name]; ok {
			note(name, func(d *toolDiff) { compare(d, frozen[name], entry) })
		} else {
			note(name, func(d *toolDiff) { d.add(change{breaking: true}, "missing") })
		}
	}
	for _, name := range sortedKeys(offered) {
		if !hasKey(frozen, name) {
			note(name, func(d *toolDiff) { d.add(change{}, "new, not in the contract") })
		}
	}
	return all
}

func (d *toolDiff) comparePrompt(want FrozenPrompt, got Prompt) {
	d.compareText("description", want.Description, got.Description)
	if want.Arguments == nil {
		return
	}
	arguments := got.argumentsByName()
	for _, name := range keysOfBoth(want.Arguments, arguments) {
		was, frozen := want.Arguments[name]
		now, offered := arguments[name]
		c := change{field: "arguments." + name, breaking: !offered || now.Required}
		switch {
		case !offered:
			d.add(c, "%s is gone", name)
		case !frozen && now.Required:
			d.add(c, "%s is new, and required", name)
		case !frozen:
			d.add(c, "%s is new", name)
		case now.Required && !was.Required:
			d.add(c, "%s is now required", name)
		case was.Required && !now.Required:
			d.add(c, "%s is no longer required", name)
		}
	}
}

func (d *toolDiff) compareResource(want FrozenResource, got Resource) {
	d.compareText("name", want.Name, got.Name)
	if want.MIMEType != nil && !same(want.MIMEType, got.MIMEType) {
		c := change{field: "mimeType", want: want.MIMEType, breaking: want.MIMEType != ""}
		if got.MIMEType != "" {
			c.got = got.MIMEType
		}
		d.add(c, "the mimeType %s", became(c.want, c.got))
	}
}
