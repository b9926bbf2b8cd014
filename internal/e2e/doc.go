// Package e2e tests the built binary, with real browsers, polyfills and MCP servers, against
// upstreams and a Slack on loopback.
package e2e
