package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"webmcp-watcher/battery/draft"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/cmd/watcher/internal/config"
	"webmcp-watcher/internal/localserver"
	"webmcp-watcher/internal/yamlfile"
)

var (
	// setting is "NAME=VALUE" or "NAME: VALUE".
	setting       = regexp.MustCompile(`^([^\s:=]+)\s*[:=]\s*(.*)$`)
	secretInQuery = regexp.MustCompile(`(?i)[?&][\w-]*(token|key|secret|password|signature)=[^$&]`)
	notInSiteName = regexp.MustCompile(`^[^\pL\pN]+|[^\pL\pM\pN ._-]+`)
)

// newSite is a site as init's command line gives it.
type newSite struct {
	// file is the config to be. The other paths are as they were typed.
	file                                   string
	target, start, name, polyfill, browser string
	timeout, effects                       string
	serve, storageState                    string
	spa, originTrial, signsIn              bool
	headers, cookies, secrets              []string
	mcpURL                                 string
	mcpCommand, mcpHeaders, mcpEnv         []string
	mcpOAuth                               bool
	mcpClientID, mcpClientSecret           string
}

// config returns the file's text, and what it says.
func (s newSite) config() (string, *config.Config, error) {
	text, err := s.configText()
	if err != nil {
		return "", nil, err
	}
	c, err := config.Parse(s.file, []byte(text), os.LookupEnv)
	if err == nil {
		err = c.CannotTest
	}
	if mistake, ok := errors.AsType[*yamlfile.Error](err); ok {
		// Its line is of no use, in a file that is not there.
		err = usagef("%s", strings.TrimPrefix(mistake.Cause, "sites[0]."))
	}
	return text, c, err
}

func (s newSite) isURL() bool { return strings.Contains(s.target, "://") }

func (s newSite) isRemote() bool {
	remoteServer := s.mcpURL != "" && len(s.mcpCommand) == 0 && !config.IsLoopback(s.mcpURL)
	return remoteServer || s.isURL() && !config.IsLoopback(s.target)
}

func (s newSite) check() error {
	info, err := os.Stat(s.target)
	switch {
	case s.isURL(), s.target == "":
	case err != nil:
		return usagef("%s is not a folder, nor an address that starts with http:// or https://", s.target)
	case !info.IsDir():
		return usagef("%s is a file: name its folder, and the page with --start", s.target)
	}
	if strings.ContainsAny(s.serve, `"'&|;<>`) {
		return usagef("--serve is split at spaces and run with no shell, so it takes no quotes, pipes or &&: put the command in a script")
	}
	if secretInQuery.MatchString(s.target) || secretInQuery.MatchString(s.mcpURL) {
		return usagef("the address seems to hold a secret, which would be written to the config: put it in a variable, and write '${NAME}' in its place, in single quotes")
	}
	return nil
}

func (s newSite) configText() (string, error) {
	w := configWriter{}
	w.line("# Paths are relative to this file, and ${NAME} is read from the environment.")
	s.writeBrowser(&w)
	w.line("sites:")
	w.line("  - name: %s", draft.Quote(cmp.Or(s.name, s.defaultName())))
	if s.isURL() {
		w.value("    url", s.target)
	} else if s.target != "" {
		w.value("    dir", s.path(s.target))
	}
	w.value("    start", s.start)
	if s.spa {
		w.line("    spa: true")
	}
	if s.serve != "" {
		w.line("    serve:")
		w.command(strings.Fields(s.serve), s.path("."))
	}
	if s.storageState != "" {
		w.value("    storage_state", s.path(s.storageState))
	}
	if s.originTrial {
		w.line("    origin_trial: true")
	}
	w.line("    battery: ./battery")
	polyfill := s.polyfill
	if resolved, err := config.Polyfill(string(filepath.Separator), polyfill); err == nil && filepath.IsAbs(resolved) {
		polyfill = s.path(polyfill)
	}
	if s.target != "" {
		w.value("    polyfill", cmp.Or(polyfill, config.DefaultPolyfill))
	}
	w.value("    timeout", s.timeout)
	w.secrets("    ", "headers", "--header", s.headers)
	w.secrets("    ", "cookies", "--cookie", s.cookies)
	w.secrets("    ", "secrets", "--secret", s.secrets)

	s.writeUpgrade(&w)
	s.writeServer(&w)
	w.value("    effects", s.effects)
	if s.effects == "" && s.isRemote() {
		w.line("    # Cases that change data are skipped on a remote site, unless it allows them:")
		w.line("    # effects: allow")
	}
	w.line("\n# Until there is a channel, messages are printed.")
	w.line("# notify:")
	w.line(`#   slack: {webhook_url: "${SLACK_WEBHOOK_URL}"}`)
	return w.text.String(), w.err
}

func (s newSite) writeBrowser(w *configWriter) {
	var settings []string
	if program := s.browser; program != "" {
		if strings.Contains(program, "/") {
			program = s.path(program)
		}
		settings = append(settings, "path: "+draft.Quote(program))
	}
	if _, err := runner.FindFirefox(); err == nil && s.target != "" {
		settings = append(settings, "firefox: true")
	}
	if len(settings) > 0 {
		w.line("browser: {%s}", strings.Join(settings, ", "))
	}
}

// path rewrites a relative path to start from the config's folder, and keeps a ${ in it from being expanded.
func (s newSite) path(name string) string {
	if !filepath.IsAbs(name) {
		from, _ := filepath.Abs(filepath.Dir(s.file))
		to, _ := filepath.Abs(name)
		if name, _ = filepath.Rel(from, to); !strings.HasPrefix(name+"/", "../") && name != "." {
			name = "./" + name
		}
	}
	return strings.ReplaceAll(name, "${", "$${")
}

// defaultName is the site's host, or its folder's name; for the likes of "dist", that of the folder above.
func (s newSite) defaultName() string {
	if s.target == "" && len(s.mcpCommand) == 0 {
		s.target = s.mcpURL
	}
	dir, _ := filepath.Abs(s.target)
	if slices.Contains([]string{"public", "dist", "build", "out", "www"}, filepath.Base(dir)) {
		dir = filepath.Dir(dir)
	}
	name := filepath.Base(dir)
	if address, err := url.Parse(localserver.WithAnyPort(s.target)); s.isURL() {
		if name = ""; err == nil {
			name = address.Hostname()
		}
	}
	return cmp.Or(strings.TrimSpace(fmt.Sprintf("%.64s", notInSiteName.ReplaceAllString(name, ""))), "site")
}

// configWriter keeps the first mistake.
type configWriter struct {
	text strings.Builder
	err  error
}

func (w *configWriter) line(format string, args ...any) { fmt.Fprintf(&w.text, format+"\n", args...) }

func (w *configWriter) value(key, text string) {
	if text != "" {
		w.line("%s: %s", key, draft.Quote(text))
	}
}

// command writes the command and dir of a section within a site.
func (w *configWriter) command(args []string, dir string) {
	w.line("      command: %s", quotedList(args))
	w.value("      dir", dir)
}

// secrets takes only values that name a variable. Its errors repeat none, since one may be the secret itself.
func (w *configWriter) secrets(indent, key, flag string, settings []string) {
	if len(settings) > 0 {
		w.line("%s%s:", indent, key)
	}
	for _, text := range settings {
		switch parts := setting.FindStringSubmatch(text); {
		case parts == nil:
			w.err = cmp.Or(w.err, usagef("%s: want 'NAME=${VARIABLE}'", flag))
		case !strings.Contains(parts[2], "${") && parts[2] != localserver.PortPlaceholder:
			w.err = cmp.Or(w.err, usagef("%s: the value would be written to the config, so put it in a variable and give 'NAME=${VARIABLE}', in single quotes; "+
				"for one that is no secret, 'NAME=${VARIABLE:-value}' will do", flag))
		default:
			w.value(indent+"  "+draft.Quote(parts[1]), parts[2])
		}
	}
}
