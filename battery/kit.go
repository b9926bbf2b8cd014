package battery

import (
	"fmt"
	"slices"
)

// kitContract is contrato.json: for each tool, the hints that are true.
type kitContract struct {
	Spec     string              `json:"spec_webmcp,omitempty"`
	Protocol string              `json:"protocolo_mcp,omitempty"`
	Page     map[string][]string `json:"webmcp,omitzero"`
	Server   map[string][]string `json:"mcp,omitzero"`
}

// kitCase is an entry of casos.json.
type kitCase struct {
	ID       string         `json:"id"`
	Tool     string         `json:"ferramenta"`
	Input    map[string]any `json:"entrada"`
	Person   kitAnswer      `json:"pessoa"`
	Surfaces []Surface      `json:"superficies"`
	Expect   map[string]any `json:"espera"`
}

var kitKeys = caseKeys{"ferramenta", "pessoa", "superficies", "espera", "erro", []string{"erro"}}

type kitAnswer string

func (a *kitAnswer) UnmarshalYAML(decode func(any) error) error {
	return decodeWord(decode, a, "answer", "confirma", "recusa")
}

// kitHints returns the only hints that the kit compares.
func kitHints() []string { return []string{readOnlyHint, untrustedContentHint, consequentialHint} }

func (f *folder) parseKitContract() (Contract, error) {
	var written kitContract
	c := Contract{kit: true}
	err := f.decode(kitContractFile, &written, func(v *validator) {
		c.Spec, c.MCPProtocol = written.Spec, written.Protocol
		c.Page, c.Server = kitTools(v, PageSurface, written.Page), kitTools(v, ServerSurface, written.Server)
		c.validate(v)
	})
	return c, err
}

func kitTools(v *validator, surface Surface, written map[string][]string) map[string]FrozenTool {
	if written == nil {
		return nil
	}
	tools := map[string]FrozenTool{}
	for _, name := range sortedKeys(written) {
		tools[name] = FrozenTool{Annotations: map[string]any{}}
		for i, hint := range written[name] {
			v.oneOf(fmt.Sprintf("%s.%s[%d]", surface, name, i), "hint", hint, knownHints())
			tools[name].Annotations[hint] = true
		}
	}
	return tools
}

func (f *folder) parseKitCases(b *Battery) error {
	var written []kitCase
	return f.decode(kitCasesFile, &written, func(v *validator) {
		for i, k := range written {
			c := Case{
				ID: k.ID, Tool: k.Tool, Input: k.Input, Surfaces: k.Surfaces,
				Person: map[kitAnswer]Answer{"confirma": Confirm, "recusa": Decline}[k.Person],
			}
			err := c.Expect.take(k.Expect, "erro")
			v.require(err == nil, fmt.Sprintf("[%d].espera", i), "%v", err)
			b.Cases = append(b.Cases, c)
		}
		v.require(len(written) > 0, "", "has no cases")
		b.validateCases(v, kitKeys)
	})
}

// rewriteKitContract returns contrato.json as it is, and as it must be to say what next does.
func (f *folder) rewriteKitContract(next Contract) (from, to kitContract, err error) {
	err = f.decode(kitContractFile, &from, func(*validator) {})
	to = kitContract{
		Spec: next.Spec, Protocol: next.MCPProtocol,
		Page: kitLists(next.Page, from.Page), Server: kitLists(next.Server, from.Server),
	}
	return from, to, err
}

// kitLists keeps the order of the lists as they were written.
func kitLists(tools map[string]FrozenTool, old map[string][]string) map[string][]string {
	if tools == nil {
		return nil
	}
	lists := map[string][]string{}
	for name, tool := range tools {
		lists[name] = []string{}
		for _, hint := range slices.Concat(old[name], kitHints()) {
			if tool.Annotations[hint] == true {
				lists[name] = appendNew(lists[name], hint)
			}
		}
	}
	return lists
}
