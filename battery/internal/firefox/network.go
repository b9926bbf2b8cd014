package firefox

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"webmcp-watcher/battery/internal/connection"
)

// bytesValue is a header's or a cookie's value.
type bytesValue struct {
	Type  string `json:"type"`
	Value string `json:"value"`
}

func textValue(text string) bytesValue { return bytesValue{Type: "string", Value: text} }

type header struct {
	Name  string     `json:"name"`
	Value bytesValue `json:"value"`
}

func headerOf(fields []header) http.Header {
	all := http.Header{}
	for _, field := range fields {
		all.Add(field.Name, field.Value.Value)
	}
	return all
}

func fieldsOf(all http.Header) []header {
	var fields []header
	for name, values := range all {
		for _, value := range values {
			fields = append(fields, header{name, textValue(value)})
		}
	}
	return fields
}

type requestEvent struct {
	Context, Navigation string
	IsBlocked           bool
	Request             struct {
		ID                                      string `json:"request"`
		URL, Method, Destination, InitiatorType string
		Headers                                 []header
	}
	Response struct {
		Status   int
		MIMEType string
		Headers  []header
	}
	ErrorText string
}

func (e requestEvent) kind() connection.RequestKind {
	switch destination := e.Request.Destination; {
	case e.Navigation != "":
		return connection.Document
	case destination == "script", destination == "worker":
		return connection.Script
	case destination == "style", destination == "image", destination == "font":
		return connection.Asset
	case e.Request.InitiatorType == "fetch":
		return connection.Fetch
	case e.Request.InitiatorType == "xmlhttprequest":
		return connection.XHR
	}
	return connection.Other
}

func (e requestEvent) redirects() bool {
	return e.Response.Status/100 == 3 && headerOf(e.Response.Headers).Get("Location") != ""
}

func (p *page) onNetwork(name string, e requestEvent) {
	id, forTop := e.Request.ID, e.Context == p.id
	switch {
	case name == "beforeRequestSent":
		loader := p.loading.shown
		if forTop && e.Navigation != "" {
			loader = e.Navigation
		}
		p.listen(connection.Request{ID: id, URL: e.Request.URL, Method: e.Request.Method, Kind: e.kind(), Loader: loader, Frame: e.Context})
		if e.IsBlocked {
			p.onPaused(e)
		}
	case name == "fetchError":
		p.listen(connection.RequestEnded{ID: id, Error: e.ErrorText, Canceled: strings.Contains(e.ErrorText, "ABORT")})
		p.giveUp(e.Navigation)
	case e.redirects():
	case name == "responseStarted":
		mimeType, _, _ := strings.Cut(e.Response.MIMEType, ";")
		p.listen(connection.Response{ID: id, Kind: e.kind(), ForTop: forTop, Status: e.Response.Status, MIMEType: mimeType, Headers: headerOf(e.Response.Headers)})
		if e.Response.Status == http.StatusNoContent || e.Response.Status == http.StatusResetContent {
			p.giveUp(e.Navigation)
		}
	case name == "responseCompleted":
		p.listen(connection.RequestEnded{ID: id})
	}
}

// Intercept is also how headers are added: network.setExtraHeaders would follow a redirect to another origin.
func (p *page) Intercept(ctx context.Context, pattern connection.Pattern) error {
	match := params{"type": "pattern"}
	if pattern.Origin == "" {
		match["pathname"] = pattern.Path
	} else {
		// The port is left open. The tab looks at each request's origin anyway.
		origin, err := url.Parse(pattern.Origin)
		if err != nil {
			return err
		}
		match["protocol"], match["hostname"] = origin.Scheme, strings.TrimSuffix(origin.Host, ":"+origin.Port())
	}
	var added struct{ Intercept string }
	err := p.browser.call(ctx, "network.addIntercept", params{"phases": []string{"beforeRequestSent"}, "contexts": []string{p.id}, "urlPatterns": []params{match}}, &added)
	if err == nil {
		p.onClose("network.removeIntercept", params{"intercept": added.Intercept})
	}
	return err
}

func (p *page) onPaused(e requestEvent) {
	resume := func(method string, with params) {
		with["request"] = e.Request.ID
		if p.browser.call(p.browser.life, method, with, nil) != nil {
			// Such as for a header that the browser forbids. Left paused, the request would cost a timeout.
			p.browser.tell("network.failRequest", params{"request": e.Request.ID})
		}
	}
	p.listen(connection.Paused{
		URL: e.Request.URL, Headers: headerOf(e.Request.Headers),
		Continue: func(headers http.Header) { resume("network.continueRequest", params{"headers": fieldsOf(headers)}) },
		Answer: func(headers http.Header, body string) {
			resume("network.provideResponse", params{"statusCode": http.StatusOK, "headers": fieldsOf(headers), "body": textValue(body)})
		},
	})
}
