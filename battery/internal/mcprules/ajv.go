package mcprules

import (
	"errors"
	"fmt"
	"math"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/message"
)

// A reader sets a compiler up to read a schema in one way.
type reader func(*jsonschema.Compiler)

// asSpecified reads a schema by JSON Schema alone, in which a pattern may be in the server's own syntax.
func asSpecified(compiler *jsonschema.Compiler) { compiler.UseRegexpEngine(unreadPattern) }

// asClients reads a schema as Ajv does, which is the validator of both official clients.
func asClients(compiler *jsonschema.Compiler) {
	compiler.UseRegexpEngine(javaScriptPattern)
	assertFormats(compiler)
	compiler.RegisterVocabulary(&jsonschema.Vocabulary{URL: "mcp:///ajv", Compile: ajvKeywords})
	compiler.AssertVocabs()
}

// ajvKeywords handles the keywords on which Ajv departs from JSON Schema.
func ajvKeywords(ctx *jsonschema.CompilerContext, keywords map[string]any) (jsonschema.SchemaExt, error) {
	if _, ok := keywords["id"]; ok {
		return nil, errors.New(`the keyword "id" must be "$id"`)
	}
	nullable, ok := keywords["nullable"]
	if ok && keywords["type"] == nil {
		return nil, errors.New(`the keyword "nullable" needs a "type" beside it`)
	}
	if types := ctx.Enqueue(nil).Types; nullable == true && types != nil {
		types.Add("null")
	}
	if step, ok := keywords["multipleOf"].(float64); ok {
		return floatMultiple(step), nil
	}
	return nil, nil
}

// floatMultiple is multipleOf in floating point, where 0.07 is no multiple of 0.01.
type floatMultiple float64

func (step floatMultiple) Validate(ctx *jsonschema.ValidatorContext, value any) {
	n, ok := value.(float64)
	if times := n / float64(step); ok && times != math.Trunc(times) {
		ctx.AddError(step)
	}
}

func (floatMultiple) KeywordPath() []string { return []string{"multipleOf"} }

func (step floatMultiple) LocalizedString(*message.Printer) string {
	return fmt.Sprintf("in floating point, it is no multiple of %v", float64(step))
}
