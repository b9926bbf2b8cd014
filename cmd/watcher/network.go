package main

import (
	"webmcp-watcher/cmd/watcher/internal/config"
	"webmcp-watcher/internal/network"
)

// useNetwork sends the whole process the way that a config says. Call it before the first request.
func useNetwork(c *config.Config) error {
	if c.Network == network.Current().Settings() {
		return nil
	}
	return network.Use(c.Network)
}
