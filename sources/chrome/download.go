package chrome

import (
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"

	"webmcp-watcher/sources/internal/web"
)

const (
	maxArchive   = 512 * web.MB
	stallTimeout = time.Minute
)

// download saves an archive, checks it against the hashes that Cloud Storage sends, and returns its SHA-256.
func download(ctx context.Context, address, path, label string, progress io.Writer) (string, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallTimeout, func() { cancel(fmt.Errorf("no data for %s", stallTimeout)) })
	defer stall.Stop()

	// The hashes are of the bytes as stored.
	header := http.Header{"Accept-Encoding": {"identity"}}
	resp, err := web.Open(ctx, web.Request{URL: address, Header: header, Limit: maxArchive})
	if web.Status(err) == http.StatusNotFound {
		return "", fmt.Errorf("%w: %w", ErrNotPublished, err)
	}
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	file, err := os.Create(path)
	if err != nil {
		return "", err
	}

	digest := sha256.New()
	hashes := map[string]hash.Hash{"crc32c": crc32.New(crc32.MakeTable(crc32.Castagnoli)), "md5": md5.New()}
	sinks := []io.Writer{file, digest, hashes["crc32c"], hashes["md5"], stallGuard{stall}}
	if progress != nil {
		bar := progressbar.NewOptions64(resp.ContentLength,
			progressbar.OptionSetWriter(progress), progressbar.OptionSetDescription(label), progressbar.OptionShowBytes(true),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetRenderBlankState(true),
			progressbar.OptionSetSpinnerChangeInterval(0))
		defer fmt.Fprintln(progress)
		sinks = append(sinks, bar)
	}
	_, err = io.Copy(io.MultiWriter(sinks...), resp.Body)
	if err := errors.Join(err, file.Close()); err != nil {
		return "", fmt.Errorf("download: %w", err)
	}

	for field := range strings.SplitSeq(strings.Join(resp.Header.Values("X-Goog-Hash"), ","), ",") {
		name, want, _ := strings.Cut(strings.TrimSpace(field), "=")
		if h, ok := hashes[name]; ok && base64.StdEncoding.EncodeToString(h.Sum(nil)) != want {
			return "", fmt.Errorf("the download is damaged: its %s is not the one that the server announced", name)
		}
	}
	return hex.EncodeToString(digest.Sum(nil)), nil
}

// stallGuard puts off its timer whenever data arrives.
type stallGuard struct{ timer *time.Timer }

func (g stallGuard) Write(p []byte) (int, error) {
	g.timer.Reset(stallTimeout)
	return len(p), nil
}
