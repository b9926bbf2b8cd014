package network

import (
	"fmt"
	"strings"
)

// Variables returns what a child needs in its environment to go the same way. It holds no password.
func (n *Network) Variables() (map[string]string, error) {
	env := map[string]string{}
	// Programs disagree about the case that they read.
	setBoth := func(name, value string) { env[name], env[strings.ToUpper(name)] = value, value }
	for scheme := range n.proxies {
		proxy, err := n.sharedProxy(scheme)
		if err != nil {
			return nil, err
		}
		setBoth(scheme+"_proxy", proxy)
		setBoth("no_proxy", n.noProxy)
		env["NODE_USE_ENV_PROXY"] = "1"
	}
	if n.settings.CAFile == "" {
		return env, nil // what the variables name is inherited as it is
	}
	bundle, err := n.bundle()
	if err != nil {
		return nil, fmt.Errorf("pass on network.ca_file: %w", err)
	}
	for _, name := range []string{"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO"} {
		env[name] = bundle
	}
	return env, nil
}
