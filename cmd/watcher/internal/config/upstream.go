package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"webmcp-watcher/internal/secret"
	"webmcp-watcher/sources"
	"webmcp-watcher/sources/chrome"
	"webmcp-watcher/sources/npm"
	"webmcp-watcher/watcher"
)

// upstream resolves every source that is not a site's own.
func (l *loader) upstream() {
	f, c := &l.file, l.config
	l.github()
	l.npm()

	c.Spec = sources.SpecOptions(f.Sources.Spec.value)
	if f.Sources.Spec.on {
		source, err := sources.NewSpec(c.GitHub, c.Spec)
		l.watch("sources.spec", source, err)
	}
	if f.Sources.Chrome.on {
		l.chrome(f.Sources.Chrome.value)
	}
	if f.Sources.SDKs.on {
		for i, sdk := range f.Sources.SDKs.value {
			l.sdk(fmt.Sprintf("sources.sdks[%d]", i), sdk)
		}
	}
	if f.Sources.MCPProtocol.on {
		source, err := sources.NewProtocol(c.GitHub, sources.ProtocolOptions(f.Sources.MCPProtocol.value))
		l.watch("sources.mcp_protocol.repo", source, err)
	}
}

func (l *loader) github() {
	section := l.file.GitHub
	token, err := l.secret("github.token", section.Token, section.TokenFile)
	if section.TokenFile.given {
		// The service's credentials are not there when it is run by hand, and GitHub answers without a token.
		l.neededToServe(err)
	} else {
		l.neededToPoll(err)
	}
	l.webAddress("github.api_url", section.APIURL)
	l.config.GitHub, err = sources.NewGitHub(sources.GitHubOptions{APIURL: section.APIURL, Token: token})
	l.check("github.api_url", err)
}

func (l *loader) npm() {
	section := l.file.NPM
	written := deferred{given: section.Registry != "", text: secret.String(section.Registry)}
	options := npm.Options{URL: section.Registry, CacheDir: filepath.Join(l.config.CacheDir, "npm")}
	if section.RegistryFile.given {
		address, err := l.secret("npm.registry", written, section.RegistryFile)
		l.neededToServe(err)
		options.URL, options.Err = address.Reveal(), err
	}
	l.webAddress("npm.registry", options.URL)
	l.config.Lab.NPM = npm.New(options)
}

func (l *loader) chrome(section chromeSection) {
	const path = "sources.chrome."
	l.webAddress(path+"history_url", section.HistoryURL)
	l.webAddress(path+"builds_url", section.BuildsURL)
	l.webAddress(path+"schedule_url", section.ScheduleURL)
	l.webAddress(path+"status_url", section.StatusURL)

	c := l.config
	c.Watcher.Download, c.Lab.Download = section.Download, section.Download
	c.Watcher.Calendar = chrome.Schedule{URL: section.ScheduleURL}
	c.Lab.Builds.BuildsURL, c.Lab.Builds.HistoryURL = section.BuildsURL, section.HistoryURL
	for i, channel := range section.Channels {
		at, name := fmt.Sprintf("%schannels[%d]", path, i), strings.ToLower(channel.Name)
		if slices.ContainsFunc(c.Watcher.Channels, func(other watcher.ChromeChannel) bool { return other.Name == name }) {
			l.fail(at, "%s is listed twice", name)
		}
		c.Watcher.Channels = append(c.Watcher.Channels, watcher.ChromeChannel{Name: name, Path: Program(l.dir(), channel.Path)})
		source, err := sources.NewChannel(sources.ChannelOptions{
			Channel: name, HistoryURL: section.HistoryURL, BuildsURL: section.BuildsURL,
			AwaitBuild: section.Download && channel.Path == "",
		})
		l.watch(at, source, err)
	}
	if section.Status {
		source, err := sources.NewChromeStatus(sources.StatusOptions{URL: section.StatusURL})
		l.watch(path+"status_url", source, err)
	}
}

func (l *loader) sdk(path string, sdk sdkSection) sources.ID {
	switch {
	case (sdk.GitHub == "") == (sdk.NPM == ""):
		l.fail(path, "give either github: OWNER/REPO or npm: PACKAGE")
		return sources.ID{}
	case sdk.GitHub != "":
		source, err := sources.NewTags(l.config.GitHub, sources.TagsOptions{Repo: sdk.GitHub, Prefix: sdk.Prefix})
		return l.watch(path+".github", source, err)
	case sdk.Prefix != "":
		l.fail(path+".prefix", "picks among a repo's tags, so it goes with github")
	}
	source, err := sources.NewPackage(l.config.Lab.NPM, sources.PackageOptions{Kind: sources.KindSDK, Name: sdk.NPM})
	return l.watch(path+".npm", source, err)
}

// watch adds the source that a constructor returned, once however many times it is named.
func (l *loader) watch(path string, source sources.Source, err error) sources.ID {
	if l.check(path, err); err != nil {
		return sources.ID{}
	}
	watched := &l.config.Watcher.Upstream
	if !slices.ContainsFunc(*watched, func(other sources.Source) bool { return other.ID() == source.ID() }) {
		*watched = append(*watched, source)
	}
	return source.ID()
}
