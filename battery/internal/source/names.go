package source

import (
	"net/url"
	"path"
	"regexp"
	"strings"
)

const packageName = `((?:@[^/]+/)?[^/@]+)`

var (
	inNodeModules = regexp.MustCompile(`^(?:.*/)?node_modules/` + packageName + `/(.*)`)
	onPackageCDN  = regexp.MustCompile(`^(?:unpkg\.com|cdn\.jsdelivr\.net/npm|esm\.sh|esm\.run|cdn\.skypack\.dev)/` + packageName + `[^/]*/?(.*)`)
	// bundlerRoot is how webpack and Turbopack say "the project's folder".
	bundlerRoot = regexp.MustCompile(`^(?:webpack://(?:@[^/]+/)?[^/]*/|turbopack:///(?:\[project\]/)?)`)
	climb       = regexp.MustCompile(`^(?:\.{0,2}/)+`)
)

// PackageOf returns the npm package that a script's address shows it to be from, and its path there.
func PackageOf(script *url.URL) (name, file string) {
	if found := onPackageCDN.FindStringSubmatch(script.Host + script.Path); found != nil {
		return found[1], found[2]
	}
	return packageIn(script.Path)
}

func packageIn(file string) (name, within string) {
	found := inNodeModules.FindStringSubmatch(file)
	// A folder such as .vite or .cache is a tool's, and no package.
	if found == nil || strings.HasPrefix(found[1], ".") {
		return "", ""
	}
	return found[1], found[2]
}

// nameSource turns a map's name for a source into a package, if it lies in one, and the path that its author knows.
func nameSource(script *url.URL, source string) (name, file string) {
	source = bundlerRoot.ReplaceAllString(source, "/")
	source, _, _ = strings.Cut(source, "?")
	if address, err := url.Parse(source); err == nil && address.IsAbs() && address.Path != "" {
		source = address.Path
	}
	if name, file = packageIn(source); name != "" {
		return name, file
	}
	beside := script.ResolveReference(&url.URL{Path: source})
	if name, file = PackageOf(beside); name != "" {
		return name, file
	}
	// A development server maps each file by its bare name. A bundler climbs from its output folder to the project's.
	if !strings.Contains(source, "/") {
		source = beside.Path
	}
	return "", path.Clean(climb.ReplaceAllString(source, ""))
}
