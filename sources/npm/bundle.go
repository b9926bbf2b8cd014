package npm

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"webmcp-watcher/sources/internal/web"
)

const (
	maxUnpacked = 128 * web.MB
	maxFile     = 8 * web.MB
)

// findBundle picks the package's classic script. "main" is never it: that is a module or needs require.
func findBundle(tarball []byte) (file string, script []byte, err error) {
	data, err := readFile(tarball, "package.json")
	if err != nil {
		return "", nil, fmt.Errorf("package.json: %w", err)
	}
	// Each of these may be a string or an object.
	var manifest struct{ Exports, Unpkg, Jsdelivr, Browser json.RawMessage }
	if err := json.Unmarshal(data, &manifest); err != nil {
		return "", nil, fmt.Errorf("package.json: %w", err)
	}
	for _, name := range []string{
		stringAt(manifest.Exports, "./iife", "script"), stringAt(manifest.Exports, "./iife", "default"), stringAt(manifest.Exports, "./iife"),
		stringAt(manifest.Unpkg), stringAt(manifest.Jsdelivr),
		"dist/polyfill.js", "dist/index.iife.js",
		stringAt(manifest.Browser), // Last, because it is often a module.
	} {
		if name == "" {
			continue
		}
		script, err := readFile(tarball, path.Clean(name))
		if !errors.Is(err, fs.ErrNotExist) {
			return path.Clean(name), script, err
		}
	}
	return "", nil, errors.New("the package has no browser bundle; build one, and name that file as the polyfill")
}

// stringAt is the string at a path of keys in some JSON, or "".
func stringAt(raw json.RawMessage, keys ...string) string {
	for _, key := range keys {
		var object map[string]json.RawMessage
		if json.Unmarshal(raw, &object) != nil {
			return ""
		}
		raw = object[key]
	}
	var text string
	if json.Unmarshal(raw, &text) != nil {
		return ""
	}
	return text
}

// readFile reads one file of a tarball into memory. Nothing is unpacked to disk.
func readFile(tarball []byte, name string) ([]byte, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(tarball))
	if err != nil {
		return nil, err
	}
	limited := &io.LimitedReader{R: unzipped, N: maxUnpacked}
	entries := tar.NewReader(limited)
	for {
		header, err := entries.Next()
		if limited.N == 0 || (err == nil && header.Size > limited.N) {
			return nil, fmt.Errorf("the package unpacks to more than the limit of %d MB", maxUnpacked/web.MB)
		}
		if errors.Is(err, io.EOF) {
			return nil, fs.ErrNotExist
		}
		if err != nil {
			return nil, err
		}
		// The top folder is usually "package", but npm accepts any.
		if _, inside, _ := strings.Cut(path.Clean(header.Name), "/"); inside != name || header.Typeflag != tar.TypeReg {
			continue
		}
		if header.Size > maxFile {
			return nil, fmt.Errorf("%s is larger than the limit of %d MB", name, maxFile/web.MB)
		}
		return io.ReadAll(entries)
	}
}
