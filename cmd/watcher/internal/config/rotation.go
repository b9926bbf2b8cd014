package config

import (
	"fmt"
	"os"
	"strings"
)

// origin is what a Config was made from.
type origin struct {
	name string
	text []byte
	env  LookupEnv
	// secretFiles are the files that its _file keys name.
	secretFiles []string
}

// SecretFilesStamp changes when a file that holds a secret is written or replaced.
func (c *Config) SecretFilesStamp() string {
	var stamp strings.Builder
	for _, name := range c.origin.secretFiles {
		if info, err := os.Stat(name); err == nil {
			fmt.Fprint(&stamp, info.ModTime().UnixNano(), info.Size())
		}
		stamp.WriteByte('\n')
	}
	return stamp.String()
}

// RereadSecrets returns the same config with what its secrets' files hold now. An edit of the config
// itself still waits for a reload. The digests stay, or each new token would cost a run with effects.
func (c *Config) RereadSecrets() (*Config, error) {
	next, err := Parse(c.origin.name, c.origin.text, c.origin.env)
	if err != nil {
		return nil, err
	}
	next.settings = c.settings
	return next, nil
}
