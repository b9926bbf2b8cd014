package config

import (
	"cmp"
	"time"

	"webmcp-watcher/sources"
)

// The types in this file are the config as it is written. docs/schemas/config.schema.json
// mirrors them, and a test holds the two together.

type file struct {
	Schedule         string           `yaml:"schedule"`
	StateDir         string           `yaml:"state_dir"`
	CacheDir         string           `yaml:"cache_dir"`
	Listen           listenSection    `yaml:"listen"`
	Concurrency      *int             `yaml:"concurrency"`
	History          historySection   `yaml:"history"`
	HeartbeatURL     deferred         `yaml:"heartbeat_url"`
	HeartbeatURLFile deferred         `yaml:"heartbeat_url_file"`
	Network          networkSection   `yaml:"network"`
	GitHub           githubSection    `yaml:"github"`
	NPM              npmSection       `yaml:"npm"`
	Browser          browserSection   `yaml:"browser"`
	Sources          sourcesSection   `yaml:"sources"`
	Sites            []siteSection    `yaml:"sites"`
	Notify           topNotifySection `yaml:"notify"`
}

type listenSection struct {
	Address   string   `yaml:"address"`
	Token     deferred `yaml:"token"`
	TokenFile deferred `yaml:"token_file"`
	PublicURL string   `yaml:"public_url"`
}

func (l *listenSection) UnmarshalYAML(decode func(any) error) error {
	type section listenSection
	if isSection(decode) {
		return decode((*section)(l))
	}
	return decode(&l.Address)
}

type historySection struct {
	Keep     span `yaml:"keep"`
	KeepRuns span `yaml:"keep_runs"`
}

type githubSection struct {
	APIURL    string   `yaml:"api_url"`
	Token     deferred `yaml:"token"`
	TokenFile deferred `yaml:"token_file"`
}

type npmSection struct {
	Registry     string   `yaml:"registry"`
	RegistryFile deferred `yaml:"registry_file"`
}

type browserSection struct {
	Path          string          `yaml:"path"`
	NativeURL     deferred        `yaml:"native_url"`
	NativeURLFile deferred        `yaml:"native_url_file"`
	PlainURL      deferred        `yaml:"plain_url"`
	PlainURLFile  deferred        `yaml:"plain_url_file"`
	Firefox       programOrSwitch `yaml:"firefox"`
	Tabs          *int            `yaml:"tabs"`
}

type sourcesSection struct {
	Spec        switchable[specSection]     `yaml:"spec"`
	Chrome      switchable[chromeSection]   `yaml:"chrome"`
	SDKs        switchable[[]sdkSection]    `yaml:"sdks"`
	MCPProtocol switchable[protocolSection] `yaml:"mcp_protocol"`
	Site        bool                        `yaml:"site"`
}

type specSection struct {
	Repo   string `yaml:"repo"`
	Branch string `yaml:"branch"`
	Path   string `yaml:"path"`
}

type chromeSection struct {
	Channels    []channelSection `yaml:"channels"`
	Download    bool             `yaml:"download"`
	Status      bool             `yaml:"status"`
	HistoryURL  string           `yaml:"history_url"`
	BuildsURL   string           `yaml:"builds_url"`
	ScheduleURL string           `yaml:"schedule_url"`
	StatusURL   string           `yaml:"status_url"`
}

type channelSection struct {
	Name string `yaml:"name"`
	Path string `yaml:"path"`
}

func (c *channelSection) UnmarshalYAML(decode func(any) error) error {
	type section channelSection
	if isSection(decode) {
		return decode((*section)(c))
	}
	return decode(&c.Name)
}

type sdkSection struct {
	GitHub string `yaml:"github"`
	NPM    string `yaml:"npm"`
	Prefix string `yaml:"prefix"`
}

type protocolSection struct {
	Repo string `yaml:"repo"`
}

type siteSection struct {
	Name           string                   `yaml:"name"`
	URL            string                   `yaml:"url"`
	Dir            string                   `yaml:"dir"`
	Start          string                   `yaml:"start"`
	SPA            bool                     `yaml:"spa"`
	Serve          *serveSection            `yaml:"serve"`
	StorageState   string                   `yaml:"storage_state"`
	ReuseLogin     *bool                    `yaml:"reuse_login"`
	Battery        batterySection           `yaml:"battery"`
	Polyfill       string                   `yaml:"polyfill"`
	PolyfillLatest *bool                    `yaml:"polyfill_latest"`
	Upgrade        *appSection              `yaml:"upgrade"`
	MCP            *serverSection           `yaml:"mcp"`
	Effects        string                   `yaml:"effects"`
	Reset          *endpointSection         `yaml:"reset"`
	Version        *versionSection          `yaml:"version"`
	Probe          probeSetting             `yaml:"probe"`
	EffectRuns     *int                     `yaml:"effect_runs"`
	Parallel       bool                     `yaml:"parallel"`
	Timeout        span                     `yaml:"timeout"`
	Settle         span                     `yaml:"settle"`
	Headers        map[string]deferred      `yaml:"headers"`
	HeadersFile    map[string]deferred      `yaml:"headers_file"`
	Cookies        map[string]deferred      `yaml:"cookies"`
	CookiesFile    map[string]deferred      `yaml:"cookies_file"`
	Secrets        map[string]deferred      `yaml:"secrets"`
	SecretsFile    map[string]deferred      `yaml:"secrets_file"`
	OriginTrial    switchable[trialSection] `yaml:"origin_trial"`
	Screenshots    *bool                    `yaml:"screenshots"`
	Notify         siteNotifySection        `yaml:"notify"`
}

// probeSetting is true, false, or a length of time.
type probeSetting struct {
	off   bool
	every span
}

func (p *probeSetting) UnmarshalYAML(decode func(any) error) error {
	var on bool
	if decode(&on) == nil {
		p.off = !on
		return nil
	}
	return decode(&p.every)
}

func (p probeSetting) interval() time.Duration {
	if p.off {
		return 0
	}
	return cmp.Or(time.Duration(p.every), defaultProbe)
}

// endpointSection is something reached by a command or at a URL.
type endpointSection struct {
	Command     command             `yaml:"command"`
	Dir         string              `yaml:"dir"`
	URL         string              `yaml:"url"`
	Headers     map[string]deferred `yaml:"headers"`
	HeadersFile map[string]deferred `yaml:"headers_file"`
}

type serverSection struct {
	Endpoint endpointSection          `yaml:",inline"`
	Env      map[string]deferred      `yaml:"env"`
	EnvFile  map[string]deferred      `yaml:"env_file"`
	Upgrade  *upgradeSection          `yaml:"upgrade"`
	OAuth    switchable[oauthSection] `yaml:"oauth"`
}

type oauthSection struct {
	ClientID         string   `yaml:"client_id"`
	ClientSecret     deferred `yaml:"client_secret"`
	ClientSecretFile deferred `yaml:"client_secret_file"`
	Scopes           []string `yaml:"scopes"`
}

type upgradeSection struct {
	SDK        sdkSection          `yaml:",inline"`
	Command    command             `yaml:"command"`
	Env        map[string]deferred `yaml:"env"`
	EnvFile    map[string]deferred `yaml:"env_file"`
	Unconfined bool                `yaml:"unconfined"`
}

type versionSection struct {
	URL string `yaml:"url"`
	JQ  string `yaml:"jq"`
}

type trialSection struct {
	PublicKey string `yaml:"public_key"`
}

type topNotifySection struct {
	Changes    string          `yaml:"changes"`
	BlindAfter span            `yaml:"blind_after"`
	Receiver   receiverSection `yaml:",inline"`
}

type siteNotifySection struct {
	Channel  string          `yaml:"channel"`
	Receiver receiverSection `yaml:",inline"`
}

type receiverSection struct {
	Slack   slackSection   `yaml:"slack"`
	Webhook webhookSection `yaml:"webhook"`
}

type slackSection struct {
	WebhookURL     deferred `yaml:"webhook_url"`
	WebhookURLFile deferred `yaml:"webhook_url_file"`
	Token          deferred `yaml:"token"`
	TokenFile      deferred `yaml:"token_file"`
	Channel        string   `yaml:"channel"`
	APIURL         string   `yaml:"api_url"`
}

type webhookSection struct {
	URL     deferred `yaml:"url"`
	URLFile deferred `yaml:"url_file"`
}

// defaults is the file before it is read: what a key that is left out means.
func defaults() file {
	f := file{Schedule: "*/15 * * * *"}
	f.Sources.Site = true
	f.Sources.Spec.on, f.Sources.Chrome.on, f.Sources.SDKs.on, f.Sources.MCPProtocol.on = true, true, true, true
	f.Sources.Chrome.value = chromeSection{Download: true, Status: true}
	for _, name := range sources.DefaultChannels() {
		f.Sources.Chrome.value.Channels = append(f.Sources.Chrome.value.Channels, channelSection{Name: name})
	}
	for _, sdk := range sources.DefaultSDKs() {
		f.Sources.SDKs.value = append(f.Sources.SDKs.value, sdkSection{GitHub: sdk.GitHub, NPM: sdk.NPM})
	}
	return f
}
