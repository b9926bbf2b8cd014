package sources

import "webmcp-watcher/sources/chrome"

// What is watched where the config does not say. An empty option means its default.
const (
	defaultGitHubURL    = "https://api.github.com/"
	defaultSpecRepo     = "webmachinelearning/webmcp"
	defaultSpecBranch   = "main"
	defaultSpecPath     = "index.bs"
	defaultProtocolRepo = "modelcontextprotocol/modelcontextprotocol"
	defaultStatusURL    = "https://chromestatus.com/"
)

// SDK is where one SDK's releases are found: a GitHub repo's tags, or an npm package.
type SDK struct{ GitHub, NPM string }

// DefaultSDKs are the official MCP SDKs. TypeScript's two lines are separate packages.
func DefaultSDKs() []SDK {
	return []SDK{
		{NPM: "@modelcontextprotocol/server"},
		{NPM: "@modelcontextprotocol/sdk"},
		{GitHub: "modelcontextprotocol/go-sdk"},
		{GitHub: "modelcontextprotocol/python-sdk"},
	}
}

// DefaultChannels are the Chrome channels watched by default.
func DefaultChannels() []string { return []string{"stable", "beta", "dev"} }

// Milestone is the first number of a Chrome version, or 0 if it has none.
func Milestone(version string) int { return chrome.Milestone(version) }
