package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
)

// postJSON sends a payload to the hook. Whatever goes wrong is in the exchange.
func (h *hook) postJSON(ctx context.Context, payload any) *exchange {
	body, err := json.Marshal(payload)
	if err != nil {
		return &exchange{err: err}
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, h.address.Reveal(), bytes.NewReader(body))
	if err != nil {
		return &exchange{err: err}
	}
	req.Header.Set("Content-Type", "application/json")
	x := &exchange{}
	resp, err := x.client().Do(req)
	if err == nil {
		_ = resp.Body.Close()
	} else if x.status == 0 && x.err == nil {
		x.err = err
	}
	return x
}
