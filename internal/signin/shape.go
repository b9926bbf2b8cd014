package signin

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

// shape is what the official clients demand of a document. Decoding into a struct would hide a null or a missing field.
type shape struct {
	// required and optional name its fields, none of which may be null.
	required, optional []string
	// addresses are those of them that must be URLs.
	addresses []string
}

var (
	oauthShape = shape{
		required: strings.Fields(`issuer authorization_endpoint token_endpoint response_types_supported`),
		optional: strings.Fields(`registration_endpoint scopes_supported response_modes_supported grant_types_supported
			token_endpoint_auth_methods_supported token_endpoint_auth_signing_alg_values_supported service_documentation
			revocation_endpoint revocation_endpoint_auth_methods_supported revocation_endpoint_auth_signing_alg_values_supported
			introspection_endpoint introspection_endpoint_auth_methods_supported introspection_endpoint_auth_signing_alg_values_supported
			code_challenge_methods_supported client_id_metadata_document_supported`),
		addresses: strings.Fields(`authorization_endpoint token_endpoint registration_endpoint service_documentation revocation_endpoint`),
	}
	openIDShape = shape{
		required: strings.Fields(`issuer authorization_endpoint token_endpoint response_types_supported
			jwks_uri subject_types_supported id_token_signing_alg_values_supported`),
		optional: strings.Fields(`userinfo_endpoint registration_endpoint scopes_supported response_modes_supported grant_types_supported
			acr_values_supported id_token_encryption_alg_values_supported id_token_encryption_enc_values_supported
			userinfo_signing_alg_values_supported userinfo_encryption_alg_values_supported userinfo_encryption_enc_values_supported
			request_object_signing_alg_values_supported request_object_encryption_alg_values_supported request_object_encryption_enc_values_supported
			token_endpoint_auth_methods_supported token_endpoint_auth_signing_alg_values_supported display_values_supported
			claim_types_supported claims_supported service_documentation claims_locales_supported ui_locales_supported
			claims_parameter_supported request_parameter_supported request_uri_parameter_supported require_request_uri_registration
			op_policy_uri op_tos_uri code_challenge_methods_supported client_id_metadata_document_supported`),
		addresses: strings.Fields(`authorization_endpoint token_endpoint userinfo_endpoint jwks_uri registration_endpoint op_policy_uri op_tos_uri`),
	}
	tokenShape = shape{required: strings.Fields(`access_token token_type`), optional: strings.Fields(`id_token scope refresh_token`)}
)

// CheckTokenReply gives a DeadEndError if the official clients refuse this reply of a token endpoint. It quotes no value.
func CheckTokenReply(body []byte) error { return tokenShape.check("the token endpoint's reply", body) }

func (s shape) check(what string, body []byte) error {
	refused := func(problem string) error {
		return DeadEndError(what + " " + problem + ", which the official clients refuse")
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(body, &fields) != nil {
		return refused("is no JSON object")
	}
	for _, name := range slices.Concat(s.required, s.optional) {
		switch value, present := fields[name]; {
		case !present && slices.Contains(s.required, name):
			return refused("lacks " + name)
		case string(value) == "null":
			return refused("has null for " + name)
		case present && slices.Contains(s.addresses, name) && !isURL(value):
			return refused("has no URL for " + name)
		}
	}
	return nil
}

func isURL(value json.RawMessage) bool {
	var address string
	if json.Unmarshal(value, &address) != nil {
		return false
	}
	u, err := url.Parse(address)
	return err == nil && u.IsAbs()
}
