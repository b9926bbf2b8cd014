package fakeupstream

import (
	"archive/zip"
	"bytes"
	"crypto/md5"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"io"
	"io/fs"
	"net/http"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Damage is something wrong with a download.
type Damage string

// The kinds of damage.
const (
	Intact       Damage = ""
	CutOff       Damage = "cut off"
	Corrupt      Damage = "corrupt"
	NotZip       Damage = "not a zip"
	Oversized    Damage = "oversized"
	Bomb         Damage = "unpacks to a terabyte"
	Escaping     Damage = "a path outside its folder"
	EscapingLink Damage = "a link out of its folder"
	// Missing is listed in the index, and answers 404.
	Missing Damage = "missing"
)

// Builds is Chrome for Testing, and the storage behind it.
type Builds struct {
	*Server
	channels  map[string]string
	newest    map[string]string // by milestone
	patches   map[string]string // the newest, by the first three numbers
	archives  map[string][]Entry
	damage    map[string]Damage
	downloads int
}

// Entry is a file, folder or link of a zip.
type Entry struct {
	Name, Content string
	Mode          fs.FileMode
}

// Platform is Chrome for Testing's name for this Linux machine.
func Platform() string {
	if runtime.GOARCH == "arm64" {
		return "linux-arm64"
	}
	return "linux64"
}

// Wrapper is the content of a build whose chrome is a script that runs a real browser.
func Wrapper(browser string) []Entry {
	top := "chrome-" + Platform() + "/"
	return []Entry{
		{Name: top, Mode: fs.ModeDir | 0o755},
		{top + "chrome", "#!/bin/sh\nexec '" + strings.ReplaceAll(browser, "'", `'\''`) + "' \"$@\"\n", 0o755},
		{top + "chrome_crashpad_handler", "#!/bin/sh\n", 0o755},
		{top + "deb.deps", "libc6\n", 0o644},
	}
}

func newBuilds(t testing.TB) *Builds {
	b := &Builds{Server: newServer(t), channels: map[string]string{}, newest: map[string]string{}, patches: map[string]string{}, archives: map[string][]Entry{}, damage: map[string]Damage{}}
	b.mux.HandleFunc("GET /last-known-good-versions-with-downloads.json", func(w http.ResponseWriter, r *http.Request) {
		b.reply(w, r, b.index("channels", b.channels))
	})
	b.mux.HandleFunc("GET /latest-versions-per-milestone-with-downloads.json", func(w http.ResponseWriter, r *http.Request) {
		b.reply(w, r, b.index("milestones", b.newest))
	})
	b.mux.HandleFunc("GET /latest-patch-versions-per-build-with-downloads.json", func(w http.ResponseWriter, r *http.Request) {
		b.reply(w, r, b.index("builds", b.patches))
	})
	b.mux.HandleFunc("GET /known-good-versions-with-downloads.json", func(w http.ResponseWriter, r *http.Request) {
		entries := []object{}
		for version := range b.archives {
			entries = append(entries, b.entry(version))
		}
		b.reply(w, r, object{"versions": entries})
	})
	b.mux.HandleFunc("GET /{file}", func(w http.ResponseWriter, r *http.Request) {
		version, isJSON := strings.CutSuffix(r.PathValue("file"), ".json")
		if _, published := b.archives[version]; !published || !isJSON {
			http.NotFound(w, r)
			return
		}
		b.reply(w, r, b.entry(version))
	})
	b.mux.HandleFunc("GET /storage/{version}/"+Platform()+"/chrome-"+Platform()+".zip", b.download)
	return b
}

// SetChannel sets what Chrome for Testing alone says of a channel.
func (b *Builds) SetChannel(channel, version string) {
	defer b.lock()()
	b.channels[strings.ToUpper(channel[:1])+channel[1:]] = version
}

// Publish makes version the newest build of its milestone and branch, one that runs the program at browser.
func (b *Builds) Publish(version, browser string) { b.PublishEntries(version, Wrapper(browser)) }

// PublishEntries is Publish with any content.
func (b *Builds) PublishEntries(version string, entries []Entry) {
	defer b.lock()()
	milestone, _, _ := strings.Cut(version, ".")
	b.newest[milestone], b.archives[version] = version, entries
	b.patches[version[:strings.LastIndex(version, ".")]] = version
}

// Damage spoils the downloads of a published version, until it is called with Intact.
func (b *Builds) Damage(version string, damage Damage) {
	defer b.lock()()
	b.damage[version] = damage
}

// Downloads is the number of requests for a zip so far.
func (b *Builds) Downloads() int {
	defer b.lock()()
	return b.downloads
}

func (b *Builds) index(key string, versions map[string]string) object {
	entries := object{}
	for name, version := range versions {
		entry := b.entry(version)
		if key != "builds" {
			entry[strings.TrimSuffix(key, "s")] = name
		}
		entries[name] = entry
	}
	return object{"timestamp": "2026-12-01T19:14:06.144Z", key: entries}
}

func (b *Builds) entry(version string) object {
	downloads := object{}
	for _, binary := range []string{"chrome", "chrome-headless-shell"} {
		var list []object
		for _, platform := range []string{"win64", "linux-arm64", "linux64", "mac-arm64"} {
			list = append(list, object{"platform": platform, "url": b.URL + "storage/" + version + "/" + platform + "/" + binary + "-" + platform + ".zip"})
		}
		downloads[binary] = list
	}
	return object{"version": version, "revision": "1669021", "downloads": downloads}
}

func (b *Builds) download(w http.ResponseWriter, r *http.Request) {
	b.downloads++
	entries, ok := b.archives[r.PathValue("version")]
	damage := b.damage[r.PathValue("version")]
	if !ok || damage == Missing {
		http.NotFound(w, r)
		return
	}
	body, err := zipOf(entries, damage)
	if err != nil {
		b.t.Errorf("fakeupstream: %v", err)
	}
	sum, crc := md5.Sum(body), crc32.Checksum(body, crc32.MakeTable(crc32.Castagnoli))
	w.Header().Add("X-Goog-Hash", "crc32c="+base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint32(nil, crc)))
	w.Header().Add("X-Goog-Hash", "md5="+base64.StdEncoding.EncodeToString(sum[:]))
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	switch damage {
	case CutOff:
		body = body[:len(body)/2]
	case Corrupt:
		body[10] ^= 0xff // A file's time, which only the announced hashes cover.
	case Oversized:
		w.Header().Set("Content-Length", strconv.Itoa(1<<40))
	}
	_, _ = w.Write(body)
}

func zipOf(entries []Entry, damage Damage) ([]byte, error) {
	switch damage {
	case NotZip:
		return []byte("<!doctype html><title>Proxy</title>"), nil
	case Escaping:
		entries = append(slices.Clone(entries), Entry{"../../escaped", "outside", 0o644})
	case EscapingLink:
		entries = append(slices.Clone(entries), Entry{"out", "../..", fs.ModeSymlink | 0o777}, Entry{"out/escaped", "outside", 0o644})
	}
	var buf bytes.Buffer
	archive := zip.NewWriter(&buf)
	for _, entry := range entries {
		header := &zip.FileHeader{Name: entry.Name}
		header.SetMode(entry.Mode)
		file, err := archive.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := io.WriteString(file, entry.Content); err != nil {
			return nil, err
		}
	}
	if damage == Bomb {
		if _, err := archive.CreateRaw(&zip.FileHeader{Name: "zeros", Method: zip.Deflate, UncompressedSize64: 1 << 40}); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return buf.Bytes(), err
}
