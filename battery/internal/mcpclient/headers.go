package mcpclient

import (
	"encoding/base64"
	"math"
	"net/http"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

const protocolHeader, sessionHeader = "Mcp-Protocol-Version", "Mcp-Session-Id"

// setRoutingHeaders repeats in headers what a gateway routes by, as is required from 2026-07-28.
func setRoutingHeaders(request outgoing) {
	request.header.Set("Mcp-Method", request.Method)
	for _, param := range []string{"name", "uri", "taskId"} {
		if name, ok := request.Params[param].(string); ok {
			request.header.Set("Mcp-Name", headerValue(name))
		}
	}
}

// setParamHeaders repeats each argument that the tool's schema marks with x-mcp-header.
func setParamHeaders(header http.Header, schema, input any) {
	described, _ := schema.(map[string]any)
	if name, _ := described["x-mcp-header"].(string); httpguts.ValidHeaderFieldName(name) {
		if text, ok := primitiveText(input); ok {
			header.Set("Mcp-Param-"+name, headerValue(text))
		}
	}
	properties, _ := described["properties"].(map[string]any)
	arguments, _ := input.(map[string]any)
	for name, argument := range arguments {
		setParamHeaders(header, properties[name], argument)
	}
}

func primitiveText(value any) (string, bool) {
	switch value := value.(type) {
	case string:
		return value, true
	case bool:
		return strconv.FormatBool(value), true
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64), value == math.Trunc(value)
	}
	return "", false
}

// headerValue wraps text that a header cannot carry as it is.
func headerValue(text string) string {
	const prefix, suffix = "=?base64?", "?="
	unprintable := strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	looksWrapped := strings.HasPrefix(text, prefix) && strings.HasSuffix(text, suffix)
	if unprintable || looksWrapped || text != strings.TrimSpace(text) {
		return prefix + base64.StdEncoding.EncodeToString([]byte(text)) + suffix
	}
	return text
}
