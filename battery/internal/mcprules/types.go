package mcprules

// This file describes the spec's types, under the spec's names.

var (
	named = fields{"name": text, "title": optional(text)}
	meta  = fields{"_meta": optional(anyObject)}
	icons = fields{"icons": optional(listOf(object("Icon", fields{
		"src": text, "mimeType": optional(text), "sizes": optional(listOf(text)), "theme": optional(oneOf("light", "dark")),
	})))}
	described = fields{"description": optional(text)}
	annotated = fields{"annotations": optional(object("Annotations", fields{
		"audience": optional(listOf(oneOf("user", "assistant"))), "priority": optional(fraction), "lastModified": optional(timestamp),
	}))}

	implementation = object("Implementation", named, icons, described, fields{"version": text, "websiteUrl": optional(text)})

	result = fields{
		"resultType": modern(oneOf("complete")),
		"_meta": optional(object("Result", fields{
			"io.modelcontextprotocol/serverInfo":   modern(optional(unenforced(implementation))),
			"io.modelcontextprotocol/related-task": older(optional(object("RelatedTaskMetadata", fields{"taskId": text}))),
			"progressToken":                        older(optional(textOrInteger)),
		})),
	}
	cacheScope = oneOf("public", "private")
	cacheable  = fields{"ttlMs": modern(count), "cacheScope": modern(cacheScope)}
	paginated  = fields{"nextCursor": optional(text)}
)

var (
	listChanged  = fields{"listChanged": optional(boolean)}
	capabilities = object("ServerCapabilities", fields{
		"tools":        optional(object("ServerCapabilities", listChanged)),
		"prompts":      optional(object("ServerCapabilities", listChanged)),
		"resources":    optional(object("ServerCapabilities", listChanged, fields{"subscribe": optional(boolean)})),
		"logging":      optional(capability),
		"completions":  optional(capability),
		"experimental": optional(mapOf(capability)),
		"extensions":   optional(mapOf(capability)),
		"tasks": older(optional(object("ServerCapabilities", fields{
			"list": optional(capability), "cancel": optional(capability),
			"requests": optional(object("ServerCapabilities", fields{
				"tools": optional(object("ServerCapabilities", fields{"call": optional(capability)})),
			})),
		}))),
	})
	greeting = fields{"capabilities": capabilities, "instructions": optional(text)}

	initializeResult = object("InitializeResult", result, greeting, fields{"protocolVersion": text, "serverInfo": implementation})
	discoverResult   = object("DiscoverResult", result, greeting, fields{
		"supportedVersions": listOf(text),
		"resultType":        unenforced(oneOf("complete")),
		"ttlMs":             unenforced(count),
		"cacheScope":        unenforced(cacheScope),
	})
)

// capability is an object. To 1.x a list is one too, which is how PHP writes an empty object.
func capability(at place, value any) {
	if _, isList := value.([]any); isList {
		at = at.enforcedBy(V2)
	}
	anyObject(at, value)
}

var (
	// olderSchema is what the older versions demand of both of a tool's schemas.
	olderSchema = object("Tool", fields{
		"type": oneOf("object"), "required": optional(listOf(text)), "properties": optional(mapOf(property)),
	})
	dialect = fields{"$schema": optional(text)}

	toolFields = object("Tool", named, icons, described, meta, fields{
		"inputSchema":  both(older(olderSchema), modern(object("Tool", dialect, fields{"type": oneOf("object")}))),
		"outputSchema": optional(both(older(olderSchema), modern(object("Tool", dialect)))),
		"annotations": optional(object("ToolAnnotations", fields{
			"title": optional(text), "readOnlyHint": optional(boolean), "destructiveHint": optional(boolean),
			"idempotentHint": optional(boolean), "openWorldHint": optional(boolean),
		})),
		"execution": older(optional(object("ToolExecution", fields{"taskSupport": optional(oneOf("required", "optional", "forbidden"))}))),
	})
)

// property is the schema of one parameter. JSON Schema would allow true, but the older versions do not.
func property(at place, value any) {
	if _, isList := value.([]any); isList {
		anyObject(at.enforcedBy(specAlone), value)
	} else {
		anyObject(at.enforcedBy(V1), value)
	}
}

func tool(at place, value any) {
	members, _ := value.(map[string]any)
	at.Tool, _ = members["name"].(string)
	before := len(*at.found)
	toolFields(at, value)
	if len(*at.found) > before {
		return // the rules below would tell the same fault again
	}
	if at.Version.Modern() {
		headerParameters(at.member("inputSchema"), members["inputSchema"])
	}
	if at.Version >= firstWithDialects {
		validInputSchema(at.member("inputSchema"), members["inputSchema"].(map[string]any))
	}
	if schema, ok := members["outputSchema"].(map[string]any); ok {
		validOutputSchema(at.member("outputSchema"), schema)
	}
}

var (
	prompt = object("Prompt", named, icons, described, meta, fields{
		"arguments": optional(listOf(object("PromptArgument", described, fields{
			"name": text, "title": optional(unenforced(text)), "required": optional(boolean),
		}))),
	})
	resource = object("Resource", named, icons, described, annotated, meta, fields{
		"uri": text, "mimeType": optional(text), "size": optional(number),
	})
	resourceTemplate = object("ResourceTemplate", named, icons, described, annotated, meta, fields{
		"uriTemplate": text, "mimeType": optional(text),
	})

	textContents = object("TextResourceContents", meta, fields{"uri": text, "mimeType": optional(text), "text": text})
	blobContents = object("BlobResourceContents", meta, fields{"uri": text, "mimeType": optional(text), "blob": base64Text})
)

func resourceContents(at place, value any) {
	members, _ := value.(map[string]any)
	_, hasText := members["text"].(string)
	if _, hasBlob := members["blob"]; hasBlob && !hasText {
		blobContents(at, value)
	} else {
		textContents(at, value)
	}
}

var (
	media = fields{"data": base64Text, "mimeType": text}

	contentKinds = map[string]struct {
		since Version
		shape shape
	}{
		"text":          {"", object("TextContent", annotated, meta, fields{"text": text})},
		"image":         {"", object("ImageContent", annotated, meta, media)},
		"audio":         {firstWithAudio, object("AudioContent", annotated, meta, media)},
		"resource_link": {firstWithLinks, resource},
		"resource":      {"", object("EmbeddedResource", annotated, meta, fields{"resource": resourceContents})},
	}
	contentType = object("ContentBlock", fields{"type": oneOf("text", "image", "audio", "resource_link", "resource")})
)

func contentBlock(at place, value any) {
	contentType(at, value)
	members, _ := value.(map[string]any)
	name, _ := members["type"].(string)
	kind, known := contentKinds[name]
	if !known {
		return
	}
	if at.Version < kind.since {
		at.enforcedBy(specAlone).member("type").fault("is %q, which came only with %s", name, kind.since)
	}
	kind.shape(at, value)
}

// content may be left out under the older handshake, as far as the clients go.
func content(at place, value any) {
	if value == (absent{}) && !at.Version.Modern() {
		at = at.enforcedBy(specAlone)
	}
	listOf(contentBlock)(at, value)
}

// results holds the shape of each method's result.
var results = map[string]shape{
	Initialize:    initializeResult,
	Discover:      discoverResult,
	ListTools:     object("ListToolsResult", result, cacheable, paginated, fields{"tools": listOf(tool)}),
	ListPrompts:   object("ListPromptsResult", result, cacheable, paginated, fields{"prompts": listOf(prompt)}),
	ListResources: object("ListResourcesResult", result, cacheable, paginated, fields{"resources": listOf(resource)}),
	ListTemplates: object("ListResourceTemplatesResult", result, cacheable, paginated, fields{"resourceTemplates": listOf(resourceTemplate)}),
	ReadResource:  object("ReadResourceResult", result, cacheable, fields{"contents": listOf(resourceContents)}),
	CallTool: object("CallToolResult", result, fields{
		"content": content, "structuredContent": older(optional(anyObject)), "isError": optional(boolean),
	}),
}
