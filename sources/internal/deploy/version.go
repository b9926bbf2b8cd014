package deploy

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode"

	"github.com/itchyny/gojq"

	"webmcp-watcher/internal/httprule"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/sources/internal/web"
)

const maxName = 200

// Version is an address at which a site names its deploy.
type Version struct {
	request web.Request
	jq      *gojq.Code
	// salt ties a stored ETag to the address and expression that it was read with.
	salt string
}

// NewVersion sends headers only if address is on the origin of site.
func NewVersion(address, jq, site string, headers map[string]secret.String) (*Version, error) {
	target, err := web.Parse(address)
	if err != nil {
		return nil, fmt.Errorf("version.url: %w", err)
	}
	v := &Version{
		request: web.Request{URL: address, Limit: web.MB, Client: &http.Client{CheckRedirect: httprule.StayOnOrigin}},
		salt:    Digest(address, jq) + " ",
	}
	if origin, err := web.Parse(site); err == nil && httprule.SameOrigin(origin, target) {
		v.request.Header = reveal(headers)
	}
	if jq != "" {
		query, err := gojq.Parse(jq)
		if err == nil {
			v.jq, err = gojq.Compile(query)
		}
		if err != nil {
			return nil, fmt.Errorf("version.jq: %w", err)
		}
	}
	return v, nil
}

// Read returns the deploy's name, and a validator to pass in next time along with it.
func (v *Version) Read(ctx context.Context, last, validator string) (name, next string, err error) {
	request := v.request
	if etag, ok := strings.CutPrefix(validator, v.salt); ok {
		request.ETag = etag
	}
	reply, err := web.Get(ctx, request)
	if err != nil || reply.NotModified {
		return last, validator, err
	}
	name = string(bytes.TrimPrefix(reply.Body, []byte("\uFEFF")))
	if v.jq != nil {
		if name, err = v.evaluate(ctx, name); err != nil {
			return "", "", fmt.Errorf("version.jq on %s: %w", web.Display(request.URL), err)
		}
	}
	name = strings.ToValidUTF8(strings.TrimSpace(name), "\uFFFD")
	if name == "" || len(name) > maxName || name[0] == '<' || strings.ContainsFunc(name, unicode.IsControl) {
		return "", "", fmt.Errorf("%s does not name a deploy in one line of at most %d bytes; pick a field with version.jq", web.Display(request.URL), maxName)
	}
	return name, v.salt + reply.ETag, nil
}

func (v *Version) evaluate(ctx context.Context, body string) (string, error) {
	var input any
	decoder := json.NewDecoder(strings.NewReader(body))
	decoder.UseNumber() // Build numbers can pass 2^53.
	if err := decoder.Decode(&input); err != nil {
		return "", fmt.Errorf("the reply is not JSON: %w", err)
	}
	value, _ := v.jq.RunWithContext(ctx, input).Next()
	switch value := value.(type) {
	case error:
		return "", value
	case nil:
		return "", errors.New("it gives no value")
	case string:
		return value, nil
	default:
		text, err := gojq.Marshal(value)
		return string(text), err
	}
}

func reveal(headers map[string]secret.String) http.Header {
	header := http.Header{}
	for name, value := range headers {
		header.Set(name, strings.TrimSpace(value.Reveal()))
	}
	return header
}
