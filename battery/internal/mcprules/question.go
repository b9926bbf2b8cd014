package mcprules

import "encoding/json"

// Elicit is the method by which a server asks the person.
const Elicit = "elicitation/create"

// CheckQuestion judges the parameters of a question to a client that has declared forms alone.
func (v Version) CheckQuestion(params json.RawMessage) []Fault {
	at := v.top(Elicit)
	elicitRequest(at, decode(params))
	return *at.found
}

var (
	elicitRequest = object("ElicitRequest", fields{
		"mode": optional(oneOf("form")), "message": text,
		"requestedSchema": object("ElicitRequest", fields{
			"type": oneOf("object"), "properties": mapOf(formField), "required": optional(listOf(text)),
		}),
	})

	labelled = object("PrimitiveSchemaDefinition", described, fields{
		"type": oneOf("string", "number", "integer", "boolean", "array"), "title": optional(text),
	})
	numberField = object("NumberSchema", fields{"default": optional(number), "minimum": optional(number), "maximum": optional(number)})
	fieldKinds  = map[string]shape{
		"string":  object("StringSchema", fields{"default": optional(text)}),
		"number":  numberField,
		"integer": numberField,
		"boolean": object("BooleanSchema", fields{"default": optional(boolean)}),
		"array":   object("MultiSelectEnumSchema", fields{"default": optional(listOf(text)), "items": choices}),
	}
	freeText = object("StringSchema", fields{"format": optional(oneOf("email", "uri", "date", "date-time"))})
)

func formField(at place, value any) {
	labelled(at, value)
	members, _ := value.(map[string]any)
	name, _ := members["type"].(string)
	if kind, known := fieldKinds[name]; known {
		kind(at, value)
	}
	if name == "string" && members["enum"] == nil && members["oneOf"] == nil {
		freeText(at, value)
	}
}

func choices(at place, value any) {
	if members, ok := as[map[string]any](at, value, "an object"); ok && members["anyOf"] == nil {
		listOf(text)(at.member("enum"), memberOf(members, "enum"))
	}
}
