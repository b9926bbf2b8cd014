package config

import "webmcp-watcher/internal/network"

type networkSection struct {
	Proxy     deferred `yaml:"proxy"`
	ProxyFile deferred `yaml:"proxy_file"`
	CAFile    string   `yaml:"ca_file"`
}

func (l *loader) network() {
	section, settings := l.file.Network, &l.config.Network
	var err error
	settings.Proxy, err = l.secret("network.proxy", section.Proxy, section.ProxyFile)
	l.neededToTest(err)
	if settings.Proxy != "" {
		_, err = network.ParseProxy(settings.Proxy.Reveal())
		l.check("network.proxy", err)
	}
	if section.CAFile != "" {
		settings.CAFile = l.path(section.CAFile)
		_, err = network.ReadCAFile(settings.CAFile)
		l.check("network.ca_file", err)
	}
}
