package lab

import (
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/watcher/record"
)

// Conditions says what a run on this bench ran on, but for what is the site's own: its deploy, config and seal.
func (b Bench) Conditions(recipe Recipe, used runner.Used) record.Conditions {
	browser := b.Binary
	browser.Version, browser.Product = used.Browser, used.BrowserProduct
	return record.Conditions{
		Browser: browser, Polyfill: b.Polyfill.Label, Server: used.Server,
		SDK: recipe.SDK, LockedSDK: b.LockedSDK, Reshape: recipe.Reshape,
		Packages: recipe.Packages, Source: b.Source, ImportedAt: b.ImportedAt,
	}
}
