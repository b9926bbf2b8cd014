package signin

import (
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// shape is what the official clients demand of a document. Decoding into a struct would hide a null or a missing field.
type shape struct {
	required []string
	// The fields that they know, by kind. None may be null.
	texts, addresses, lists, flags []string
}

var (
	resourceShape = shape{
		required:  strings.Fields(`resource`),
		texts:     strings.Fields(`resource_name resource_documentation`),
		addresses: strings.Fields(`resource jwks_uri resource_policy_uri resource_tos_uri`),
		lists: strings.Fields(`authorization_servers scopes_supported bearer_methods_supported resource_signing_alg_values_supported
			authorization_details_types_supported dpop_signing_alg_values_supported`),
		flags: strings.Fields(`tls_client_certificate_bound_access_tokens dpop_bound_access_tokens_required`),
	}
	oauthShape = shape{
		required:  strings.Fields(`issuer authorization_endpoint token_endpoint response_types_supported`),
		texts:     strings.Fields(`issuer introspection_endpoint`),
		addresses: strings.Fields(`authorization_endpoint token_endpoint registration_endpoint service_documentation revocation_endpoint`),
		lists: strings.Fields(`response_types_supported scopes_supported response_modes_supported grant_types_supported
			token_endpoint_auth_methods_supported token_endpoint_auth_signing_alg_values_supported
			revocation_endpoint_auth_methods_supported revocation_endpoint_auth_signing_alg_values_supported
			introspection_endpoint_auth_methods_supported introspection_endpoint_auth_signing_alg_values_supported
			code_challenge_methods_supported dpop_signing_alg_values_supported`),
		flags: strings.Fields(`client_id_metadata_document_supported`),
	}
	openIDShape = shape{
		required: strings.Fields(`issuer authorization_endpoint token_endpoint response_types_supported
			jwks_uri subject_types_supported id_token_signing_alg_values_supported`),
		texts:     strings.Fields(`issuer service_documentation`),
		addresses: strings.Fields(`authorization_endpoint token_endpoint userinfo_endpoint jwks_uri registration_endpoint op_policy_uri op_tos_uri`),
		lists: strings.Fields(`response_types_supported subject_types_supported id_token_signing_alg_values_supported
			scopes_supported response_modes_supported grant_types_supported
			acr_values_supported id_token_encryption_alg_values_supported id_token_encryption_enc_values_supported
			userinfo_signing_alg_values_supported userinfo_encryption_alg_values_supported userinfo_encryption_enc_values_supported
			request_object_signing_alg_values_supported request_object_encryption_alg_values_supported request_object_encryption_enc_values_supported
			token_endpoint_auth_methods_supported token_endpoint_auth_signing_alg_values_supported display_values_supported
			claim_types_supported claims_supported claims_locales_supported ui_locales_supported code_challenge_methods_supported`),
		flags: strings.Fields(`claims_parameter_supported request_parameter_supported request_uri_parameter_supported
			require_request_uri_registration client_id_metadata_document_supported`),
	}
	tokenShape = shape{
		required: strings.Fields(`access_token token_type`),
		texts:    strings.Fields(`access_token token_type id_token scope refresh_token`),
	}
)

// CheckTokenReply gives a DeadEndError if the official clients refuse this reply of a token endpoint. It quotes no value.
func CheckTokenReply(body []byte) error { return tokenShape.check("the token endpoint's reply", body) }

func (s shape) check(what string, body []byte) error {
	refused := func(problem string) error {
		return DeadEndError(what + " " + problem + ", which the official clients refuse")
	}
	var fields map[string]any
	if json.Unmarshal(body, &fields) != nil {
		return refused("is no JSON object")
	}
	for _, name := range s.required {
		if _, present := fields[name]; !present {
			return refused("lacks " + name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		switch kind, fits := s.judge(name, fields[name]); {
		case fits:
		case fields[name] == nil:
			return refused("has null for " + name)
		default:
			return refused("has no " + kind + " for " + name)
		}
	}
	return nil
}

// judge names the kind of value that a field must have. Anything fits a field that the clients do not know.
func (s shape) judge(name string, value any) (kind string, fits bool) {
	switch {
	case slices.Contains(s.texts, name):
		return "text", is[string](value)
	case slices.Contains(s.addresses, name):
		return "URL", isURL(value)
	case slices.Contains(s.flags, name):
		return "true or false", is[bool](value)
	case slices.Contains(s.lists, name):
		items, isList := value.([]any)
		return "list of texts", isList && !slices.ContainsFunc(items, func(item any) bool { return !is[string](item) })
	}
	return "", true
}

func is[T any](value any) bool {
	_, ok := value.(T)
	return ok
}

func isURL(value any) bool {
	address, _ := value.(string)
	u, err := url.Parse(address)
	return err == nil && u.IsAbs()
}
