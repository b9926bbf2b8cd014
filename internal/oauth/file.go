package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"golang.org/x/oauth2"

	"webmcp-watcher/internal/secret"
)

const fileFormat = 1

// load reads the file each time, so that a login or a refresh by another process is seen at once.
// It gives nil before the first login.
func (c *Client) load() (*grant, error) {
	text, err := os.ReadFile(c.File)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("read the MCP server's token: %w", err)
	}
	var saved grant
	if json.Unmarshal(text, &saved) != nil || saved.Format != fileFormat {
		return nil, fmt.Errorf("%s is damaged, or from a later release: run %s", c.File, c.LoginCommand)
	}
	c.remember(&saved)
	return &saved, nil
}

func (c *Client) remember(g *grant) {
	secret.Remember("oauth "+c.File, secret.String(g.Access), secret.String(g.Refresh), secret.String(g.ClientSecret), c.Secret)
}

// store replaces the file whole. The caller holds the lock.
func (c *Client) store(g *grant, granted *oauth2.Token) error {
	g.Format, g.token, g.Refresh = fileFormat, newToken(granted), cmp.Or(granted.RefreshToken, g.Refresh)
	c.remember(g)
	text, err := json.MarshalIndent(g, "", "  ")
	if err == nil {
		err = renameio.WriteFile(c.File, append(text, '\n'), 0o600, renameio.WithStaticPermissions(0o600),
			renameio.IgnoreUmask(), renameio.WithTempDir(filepath.Dir(c.File)))
	}
	if err != nil {
		return fmt.Errorf("store the MCP server's token: %w", err)
	}
	return nil
}

// lock keeps out other processes and other goroutines alike.
func (c *Client) lock(ctx context.Context) (unlock func(), err error) {
	lock := flock.New(c.File + ".lock")
	if err = os.MkdirAll(filepath.Dir(c.File), 0o700); err == nil {
		_, err = lock.TryLockContext(ctx, 25*time.Millisecond)
	}
	if err != nil {
		return nil, fmt.Errorf("lock the MCP server's token: %w", err)
	}
	return func() { _ = lock.Close() }, nil
}
