package firefox

import (
	"context"
	"crypto/x509"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"webmcp-watcher/battery/internal/connection"
	"webmcp-watcher/internal/child"
	"webmcp-watcher/internal/network"
	"webmcp-watcher/internal/secret"
)

// Product is the name in a browser's connection.Info.
const Product = "Firefox"

// StartTimeout is what Firefox gets to start, or to open a window. Both cost several times what they do in Chromium.
const StartTimeout = 90 * time.Second

// preferences come on top of those that Firefox sets for automation.
//
//go:embed firefox.prefs
var preferences string

// Start runs Firefox on an empty profile. The context bounds only the start.
func Start(ctx context.Context, path, profileDir string) (connection.Browser, error) {
	way := network.Current()
	proxy, err := way.FirefoxPreferences()
	if err == nil {
		err = os.WriteFile(filepath.Join(profileDir, "user.js"), []byte(preferences+proxy), 0o600)
	}
	if err != nil {
		return nil, err
	}
	argv := []string{path, "--headless", "--no-remote", "--profile", profileDir, "--remote-debugging-port", "0"}
	if len(way.Authorities()) > 0 {
		argv = append(argv, "--remote-allow-system-access") // for trust
	}
	// All that the browser writes goes with its profile.
	home := secret.String(profileDir)
	cmd := child.Command(context.Background(), append(argv, "about:blank"), map[string]secret.String{
		"HOME": home, "TMPDIR": home, "XDG_CACHE_HOME": home, "XDG_RUNTIME_DIR": home,
		"MOZ_CRASHREPORTER_DISABLE": "1", "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1",
	})
	var output child.Tail
	cmd.Dir, cmd.Stderr = profileDir, &output
	process, err := child.Start(cmd)
	if err != nil {
		return nil, err
	}
	b, err := attach(ctx, process, &output)
	if err == nil {
		err = b.trust(ctx, way.Authorities())
	}
	if err != nil {
		process.Kill()
		if ctx.Err() != nil {
			return nil, errors.New("it did not answer in time")
		}
		return nil, err
	}
	return b, nil
}

// awaitAddress returns the socket that the browser announces. The first to ask for a session there gets the only one.
func awaitAddress(ctx context.Context, process *child.Process, output *child.Tail) (string, error) {
	tick := time.NewTicker(20 * time.Millisecond)
	defer tick.Stop()
	for {
		for _, line := range output.Lines() {
			if address, found := strings.CutPrefix(line, "WebDriver BiDi listening on "); found {
				return address + "/session", nil
			}
		}
		select {
		case <-tick.C:
		case <-ctx.Done():
			return "", ctx.Err()
		case <-process.Done():
			if lines := output.Lines(); len(lines) > 0 {
				return "", errors.New(lines[len(lines)-1])
			}
			return "", errors.New("it exited without a word")
		}
	}
}

// trust adds authorities to the profile's own store, which waives no check. Firefox takes none from a file but by a policy for the whole machine.
func (b *browser) trust(ctx context.Context, authorities []*x509.Certificate) error {
	if len(authorities) == 0 {
		return nil
	}
	var encoded [][]byte
	for _, authority := range authorities {
		encoded = append(encoded, authority.Raw)
	}
	list, err := json.Marshal(encoded)
	if err != nil {
		return err
	}
	script := fmt.Sprintf(`%s.forEach((der) => Cc["@mozilla.org/security/x509certdb;1"].getService(Ci.nsIX509CertDB).addCertFromBase64(der, "C,,"))`, list)
	var tree struct{ Contexts []struct{ Context string } }
	err = b.call(ctx, "browsingContext.getTree", params{"moz:scope": "chrome", "maxDepth": 0}, &tree)
	if err == nil && len(tree.Contexts) == 0 {
		err = errors.New("it has no window")
	}
	if err == nil {
		_, err = b.evaluate(ctx, tree.Contexts[0].Context, script)
	}
	if err != nil {
		return fmt.Errorf("this Firefox did not take the private authorities: %w", err)
	}
	return nil
}
