package fakeupstream

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha1"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// NPM is an npm registry. The real npm client can install from it.
type NPM struct {
	*Server
	latest    map[string]string
	manifests map[string]map[string]object // by name, then version
	tarballs  map[string][]byte            // by path
}

func newNPM(t testing.TB) *NPM {
	n := &NPM{newServer(t), map[string]string{}, map[string]map[string]object{}, map[string][]byte{}}
	n.mux.HandleFunc("GET /{path...}", func(w http.ResponseWriter, r *http.Request) {
		name := r.PathValue("path")
		if tarball, ok := n.tarballs[name]; ok {
			_, _ = w.Write(tarball)
			return
		}
		// A scoped name's slash must be escaped.
		if n.manifests[name] == nil || strings.Count(r.URL.EscapedPath(), "/") > 1 {
			refuse(w, http.StatusNotFound, "Not found")
			return
		}
		n.reply(w, r, object{"name": name, "dist-tags": object{"latest": n.latest[name]}, "versions": n.manifests[name]})
	})
	return n
}

// Publish packs a package's folder as name@version, whatever its package.json calls it, and makes
// that the latest. With dir "", the package holds only a package.json. It replaces an equal version.
func (n *NPM) Publish(name, version, dir string) {
	n.t.Helper()
	if dir == "" {
		n.PublishFS(name, version, fstest.MapFS{})
		return
	}
	n.PublishFS(name, version, os.DirFS(dir))
}

// PublishFS is Publish for any files.
func (n *NPM) PublishFS(name, version string, folder fs.FS) {
	n.t.Helper()
	tarball, manifest, err := pack(folder, name, version)
	if err != nil {
		n.t.Fatalf("fakeupstream: publish %s@%s: %v", name, version, err)
	}
	sum := sha512.Sum512(tarball)
	manifest["dist"] = object{
		"tarball":   n.URL + tarballPath(name, version),
		"integrity": "sha512-" + base64.StdEncoding.EncodeToString(sum[:]),
		"shasum":    fmt.Sprintf("%x", sha1.Sum(tarball)),
	}
	defer n.lock()()
	if n.manifests[name] == nil {
		n.manifests[name] = map[string]object{}
	}
	n.latest[name], n.manifests[name][version], n.tarballs[tarballPath(name, version)] = version, manifest, tarball
}

// SetLatest moves the "latest" tag.
func (n *NPM) SetLatest(name, version string) {
	defer n.lock()()
	n.latest[name] = version
}

// Deprecate marks a version with a message, or with a boolean as some old packages have.
func (n *NPM) Deprecate(name, version string, message any) {
	defer n.lock()()
	n.manifests[name][version]["deprecated"] = message
}

// Tamper changes a tarball, leaving it a valid one that no longer matches its hashes.
func (n *NPM) Tamper(name, version string) {
	defer n.lock()()
	const gzipTime = 4
	n.tarballs[tarballPath(name, version)][gzipTime]++
}

// OmitHash leaves "integrity" or "shasum" out of a version's metadata.
func (n *NPM) OmitHash(name, version, key string) {
	defer n.lock()()
	delete(n.manifests[name][version]["dist"].(object), key)
}

// Mirror makes a version's metadata give its tarball at another registry, as a mirror that rewrites nothing does.
func (n *NPM) Mirror(name, version, registry string) {
	defer n.lock()()
	n.manifests[name][version]["dist"].(object)["tarball"] = registry + tarballPath(name, version)
}

func tarballPath(name, version string) string {
	return name + "/-/" + path.Base(name) + "-" + version + ".tgz"
}

func pack(folder fs.FS, name, version string) (tarball []byte, manifest object, err error) {
	files := map[string][]byte{"package.json": []byte("{}")}
	err = fs.WalkDir(folder, ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.Name() == "node_modules":
			return fs.SkipDir
		case entry.Type().IsRegular():
			files[file], err = fs.ReadFile(folder, file)
		}
		return err
	})
	if err := errors.Join(err, json.Unmarshal(files["package.json"], &manifest)); err != nil {
		return nil, nil, err
	}
	// The order of "exports" has meaning, so the other fields are kept as written.
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(files["package.json"], &fields); err != nil {
		return nil, nil, err
	}
	manifest["name"], manifest["version"] = name, version
	fields["name"], fields["version"] = fmt.Appendf(nil, "%q", name), fmt.Appendf(nil, "%q", version)
	if files["package.json"], err = json.Marshal(fields); err != nil {
		return nil, nil, err
	}

	var buf bytes.Buffer
	zipped, err := gzip.NewWriterLevel(&buf, gzip.NoCompression) // Compressing is slow under the race detector.
	if err != nil {
		return nil, nil, err
	}
	archive := tar.NewWriter(zipped)
	for _, file := range slices.Sorted(maps.Keys(files)) {
		if err := archive.WriteHeader(&tar.Header{Name: "package/" + file, Mode: 0o644, Size: int64(len(files[file]))}); err != nil {
			return nil, nil, err
		}
		if _, err := archive.Write(files[file]); err != nil {
			return nil, nil, err
		}
	}
	err = errors.Join(archive.Close(), zipped.Close())
	return buf.Bytes(), manifest, err
}
