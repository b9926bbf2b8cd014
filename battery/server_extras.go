package battery

import (
	"fmt"
	"slices"
)

// This file holds what an MCP server offers beside its tools, and how that is frozen.

// Prompt is a prompt as a server lists it.
type Prompt struct {
	Name        string           `json:"name"`
	Description string           `json:"description,omitempty"`
	Arguments   []PromptArgument `json:"arguments,omitempty"`
}

// PromptArgument is one of a prompt's arguments.
type PromptArgument struct {
	Name     string `json:"name"`
	Required bool   `json:"required,omitempty"`
}

// Resource is a resource as a server lists it, or a template for many.
type Resource struct {
	// URI is the resource's address, or the template.
	URI      string
	Name     string
	MIMEType string
}

// FrozenPrompt is what is expected of one prompt. As in a FrozenTool, a nil field is not compared.
type FrozenPrompt struct {
	Description any                       `json:"description,omitempty"`
	Arguments   map[string]FrozenArgument `json:"arguments,omitzero"`
}

// FrozenArgument is what is expected of a prompt's argument.
type FrozenArgument struct {
	Required bool `json:"required,omitempty"`
}

// FrozenResource is what is expected of one resource or template.
type FrozenResource struct {
	Name     any `json:"name,omitempty"`
	MIMEType any `json:"mimeType,omitempty"`
}

// The contract's keys for them.
const (
	protocolsKey = "mcp_protocols"
	signInKey    = "mcp_sign_in"
	promptsKey   = "mcp_prompts"
	resourcesKey = "mcp_resources"
)

// captureServerExtras freezes them in a contract that has only had tools. From then on a key that was
// taken out stays out, as it must where the list is the server's data.
func (c *Contract) captureServerExtras(offer Offer) {
	if offer.Protocols == nil {
		return
	}
	first := c.MCPProtocols == nil
	c.MCPProtocols, c.MCPSignIn = offer.Protocols, offer.SignIn
	if offer.Prompts != nil && (first || c.Prompts != nil) {
		c.Prompts = freezePrompts(offer.Prompts, c.Prompts)
	}
	if offer.Resources != nil && (first || c.Resources != nil) {
		c.Resources = freezeResources(offer.Resources, c.Resources)
	}
}

func freezePrompts(prompts []Prompt, old map[string]FrozenPrompt) map[string]FrozenPrompt {
	frozen := map[string]FrozenPrompt{}
	for _, prompt := range prompts {
		frozen[prompt.Name] = FrozenPrompt{
			Description: keepPatterns(old[prompt.Name].Description, prompt.Description), Arguments: prompt.argumentsByName(),
		}
	}
	return frozen
}

func (p Prompt) argumentsByName() map[string]FrozenArgument {
	arguments := map[string]FrozenArgument{}
	for _, argument := range p.Arguments {
		arguments[argument.Name] = FrozenArgument{Required: argument.Required}
	}
	return arguments
}

func freezeResources(resources []Resource, old map[string]FrozenResource) map[string]FrozenResource {
	frozen := map[string]FrozenResource{}
	for _, resource := range resources {
		was := old[resource.URI]
		frozen[resource.URI] = FrozenResource{Name: keepPatterns(was.Name, resource.Name), MIMEType: keepPatterns(was.MIMEType, resource.MIMEType)}
	}
	return frozen
}

// addServerExtras makes the loss of any of them something that a freeze must be told to allow.
func (inv inventory) addServerExtras(c *Contract) {
	for _, version := range c.MCPProtocols {
		inv[item{"protocol", version, ServerSurface}.key()] = ""
	}
	if c.MCPSignIn {
		inv[item{"check", signInKey, ServerSurface}.key()] = ""
	}
	for name, prompt := range c.Prompts {
		inv[item{"prompt", name, ServerSurface}.key()] = digest(prompt)
	}
	for uri, resource := range c.Resources {
		inv[item{"resource", uri, ServerSurface}.key()] = digest(resource)
	}
}

func (c *Contract) validateServerExtras(v *validator) {
	for _, key := range []string{protocolsKey, signInKey, promptsKey, resourcesKey} {
		v.require(c.Server != nil || !v.doc.Has(key), key, "is about the MCP server, but the contract has no mcp")
	}
	v.require(len(c.MCPProtocols) > 0 || !v.doc.Has(protocolsKey), protocolsKey, "is empty: name a version, or leave the key out")
	for i, version := range c.MCPProtocols {
		at := fmt.Sprintf("%s[%d]", protocolsKey, i)
		v.require(isDate(version), at, "want an MCP version, such as 2025-11-25")
		v.require(!slices.Contains(c.MCPProtocols[:i], version), at, "%s is given twice", version)
	}
	for _, name := range sortedKeys(c.Prompts) {
		v.frozenText(promptsKey+"."+name+".description", c.Prompts[name].Description)
	}
	for _, uri := range sortedKeys(c.Resources) {
		v.frozenText(resourcesKey+"."+uri+".name", c.Resources[uri].Name)
		v.frozenText(resourcesKey+"."+uri+".mimeType", c.Resources[uri].MIMEType)
	}
}
