package npm

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"webmcp-watcher/sources/internal/web"
)

// settingsEnv is what npm needs to find its configuration. The daemon's secrets, and npm's own, stay out.
var settingsEnv = regexp.MustCompile(`(?i)^(PATH|HOME|PREFIX|npm_config_(registry|userconfig|globalconfig|prefix|@[^=]+:registry))=`)

var registrySetting = regexp.MustCompile(`(?m)^((?:@\S+:)?registry) = "(.*)"$`)

// URL is the registry that serves a package.
func (r *Registry) URL(ctx context.Context, name string) (string, error) {
	if r.options.Err != nil {
		return "", r.options.Err
	}
	address := r.options.URL
	if address == "" {
		registries, err := r.configured(ctx)
		if err != nil {
			return "", fmt.Errorf("ask npm for its registry: %w; install npm, or set npm.registry in the config", err)
		}
		scope, _, _ := strings.Cut(name, "/")
		address = cmp.Or(registries[scope+":registry"], registries["registry"])
		if strings.Contains(address, "***") {
			return "", fmt.Errorf("npm hides part of its registry's address for %s; set npm.registry in the config", name)
		}
	}
	if _, err := web.Parse(address); err != nil {
		return "", fmt.Errorf("the npm registry: %w; set npm.registry in the config", err)
	}
	return address, nil
}

// configured asks npm until it has answered once, since starting it takes longer than a whole poll.
func (r *Registry) configured(ctx context.Context) (map[string]string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.registries != nil {
		return r.registries, nil
	}
	ctx, cancel := context.WithTimeout(ctx, web.Timeout)
	defer cancel()
	// The JSON form leaves out an address with a password or a UUID in it, as if it were not set.
	cmd := exec.CommandContext(ctx, "npm", "config", "list", "--long", "--json=false", "--no-update-notifier", "--logs-max=0")
	cmd.WaitDelay = time.Second
	cmd.Env = []string{}
	for _, variable := range os.Environ() {
		if settingsEnv.MatchString(variable) {
			cmd.Env = append(cmd.Env, variable)
		}
	}
	output, err := cmd.Output()
	if err != nil {
		return nil, err
	}
	settings, _, _ := strings.Cut(string(output), `; "publishConfig"`)
	r.registries = map[string]string{}
	for _, match := range registrySetting.FindAllStringSubmatch(settings, -1) {
		r.registries[match[1]] = match[2]
	}
	return r.registries, nil
}
