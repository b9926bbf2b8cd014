package mcprules

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"webmcp-watcher/battery/internal/match"
)

const (
	validSchemaRule = "a schema is valid in its dialect"
	conformingRule  = "a result conforms to its outputSchema"
	schemaAddress   = "mcp:///schema"
	longestCause    = 160
)

// dialects are those that the 2.x client reads, by their $schema less its scheme.
var dialects = map[string]*jsonschema.Draft{
	"json-schema.org/draft/2020-12/schema": jsonschema.Draft2020,
	"json-schema.org/draft/2019-09/schema": jsonschema.Draft2019,
	"json-schema.org/draft-07/schema":      jsonschema.Draft7,
	"json-schema.org/draft-06/schema":      jsonschema.Draft7,
}

// dialectOf is nil for a dialect that is not among them.
func dialectOf(schema map[string]any) *jsonschema.Draft {
	declared, ok := schema["$schema"].(string)
	if !ok {
		return jsonschema.Draft2020
	}
	_, name, _ := strings.Cut(strings.TrimSuffix(declared, "#"), "://")
	return dialects[name]
}

func compile(schema map[string]any, dialect *jsonschema.Draft, read reader) (*jsonschema.Schema, error) {
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // a server's $ref must reach no file and no host
	compiler.DefaultDraft(dialect)
	read(compiler)
	schema = maps.Clone(schema)
	delete(schema, "$schema")
	if err := compiler.AddResource(schemaAddress, schema); err != nil {
		return nil, err
	}
	return compiler.Compile(schemaAddress)
}

// validInputSchema passes over what only the server need understand: its dialect, its patterns and other documents.
func validInputSchema(at place, schema map[string]any) {
	dialect := dialectOf(schema)
	if dialect == nil {
		return
	}
	_, err := compile(schema, dialect, asSpecified)
	if _, elsewhere := errors.AsType[*jsonschema.LoadURLError](err); err != nil && !elsewhere {
		invalidSchema(at.enforcedBy(specAlone), err)
	}
}

// validOutputSchema is stricter, since clients compile this schema.
func validOutputSchema(at place, schema map[string]any) {
	dialect := dialectOf(schema)
	if dialect == nil {
		at.enforcedBy(V2).member("$schema").fault("is %s, and must be JSON Schema 2020-12, 2019-09, draft-07 or draft-06", match.Show(schema["$schema"]))
		return
	}
	for _, read := range []reader{asSpecified, asClients} {
		if _, err := compile(schema, dialect, read); err != nil {
			invalidSchema(at, err)
			return
		}
	}
}

func invalidSchema(at place, err error) {
	at = at.under(validSchemaRule)
	invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err)
	if !ok {
		at.fault("cannot be compiled: %s", match.Clip(strings.ReplaceAll(err.Error(), schemaAddress, ""), longestCause))
		return
	}
	// Clients stumble over some of these and not others, so none is named.
	field, cause := firstViolation(at.enforcedBy(specAlone), invalid.Err)
	field.fault("is not valid JSON Schema: %s", cause)
}

// structuredContent holds a result to the promise of its tool's outputSchema.
func structuredContent(at place, schema, result map[string]any) {
	at = at.under(conformingRule)
	value, isError := memberOf(result, "structuredContent"), result["isError"] == true
	if value == (absent{}) {
		if !isError {
			at.fault("is missing, and the tool has an outputSchema")
		}
		return
	}
	// 2.x lets an error carry anything. 1.x does not, and reads every schema as draft-07.
	var byV1, byV2 error
	if !isError {
		byV2 = violation(schema, dialectOf(schema), value)
	}
	if !at.Version.Modern() {
		byV1 = violation(schema, jsonschema.Draft7, value)
	}
	switch {
	case byV1 == nil && byV2 == nil:
		return
	case byV1 == nil:
		at = at.enforcedBy(V2)
	case byV2 == nil:
		at = at.enforcedBy(V1)
	}
	field, cause := firstViolation(at, cmp.Or(byV2, byV1))
	field.fault("does not fit the outputSchema: %s", cause)
}

// violation is nil where the schema itself is at fault, which the list's check has said.
func violation(schema map[string]any, dialect *jsonschema.Draft, value any) error {
	if dialect == nil {
		return nil
	}
	if compiled, err := compile(schema, dialect, asClients); err == nil {
		return compiled.Validate(value)
	}
	return nil
}

// firstViolation picks the same one in every run, although the validator walks maps.
func firstViolation(at place, err error) (field place, cause string) {
	violation, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return at, match.Clip(err.Error(), longestCause)
	}
	english := message.NewPrinter(language.English)
	for len(violation.Causes) > 0 {
		violation = slices.MinFunc(violation.Causes, func(a, b *jsonschema.ValidationError) int {
			return cmp.Or(slices.Compare(a.InstanceLocation, b.InstanceLocation), strings.Compare(a.SchemaURL, b.SchemaURL))
		})
	}
	if extra, ok := violation.ErrorKind.(*kind.AdditionalProperties); ok {
		slices.Sort(extra.Properties)
	}
	for _, key := range violation.InstanceLocation {
		at = at.member(key)
	}
	return at, match.Clip(violation.ErrorKind.LocalizedString(english), longestCause)
}
