// Package example embeds a small workshop-booking site and the batteries that freeze it.
// The site's MCP server is in the server subpackage.
package example

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"testing/fstest"
)

//go:embed site battery battery-full
var files embed.FS

// Site is the page and its scripts.
func Site() fs.FS { return folder("site") }

// Battery is the sealed battery of six cases and 24 checks.
func Battery() fs.FS { return folder("battery") }

// FullBattery also freezes titles, output schemas, the lifecycle and a route, and has cases that
// cancel, dismiss and use saved values.
func FullBattery() fs.FS { return folder("battery-full") }

// WithOldName is the example's site looking for the API under navigator.modelContext. Where that
// name is gone it registers nothing and throws nothing. It panics if given another site.
func WithOldName(site fs.FS) fs.FS {
	return must(Edit(site, "app.js", "document.modelContext", "navigator.modelContext"))
}

// Edit returns a view of files in which the one occurrence of from in the named file reads to.
func Edit(files fs.FS, name, from, to string) (fs.FS, error) {
	text, err := fs.ReadFile(files, name)
	if err != nil {
		return nil, err
	}
	if n := bytes.Count(text, []byte(from)); n != 1 {
		return nil, fmt.Errorf("%s has %q %d times, not once", name, from, n)
	}
	edited := fstest.MapFS{}
	err = fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(files, path)
		edited[path] = &fstest.MapFile{Data: data, Mode: 0o644}
		return err
	})
	if err != nil {
		return nil, err
	}
	edited[name].Data = bytes.Replace(text, []byte(from), []byte(to), 1)
	return edited, nil
}

func folder(name string) fs.FS { return must(fs.Sub(files, name)) }

func must(files fs.FS, err error) fs.FS {
	if err != nil {
		panic(err)
	}
	return files
}
