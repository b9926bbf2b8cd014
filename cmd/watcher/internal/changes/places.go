package changes

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/sources"
)

// How often a hosted site is read.
const (
	localPause  = time.Second
	remotePause = 15 * time.Second
)

// File is one that only a person changes.
func File(path string) Place {
	return func(context.Context) map[string]Stamp {
		info, err := os.Stat(path)
		if err != nil {
			return nil
		}
		return map[string]Stamp{path: {version: versionOf(info)}}
	}
}

// Folder is a tree of files. Hidden ones and node_modules are left out.
type Folder struct {
	// Name goes before the path of each file.
	Name  string
	Files fs.FS
	// Skip lists the paths of further folders to leave out.
	Skip []string
	// RunMayChange says that a command works in it.
	RunMayChange bool
}

// Look is the folder as a Place. What cannot be read counts as gone.
func (f Folder) Look(context.Context) map[string]Stamp {
	stamps := map[string]Stamp{}
	_ = fs.WalkDir(f.Files, ".", func(path string, entry fs.DirEntry, _ error) error {
		switch {
		case entry == nil || path == ".":
		case entry.IsDir() && f.skips(entry):
			return fs.SkipDir
		case entry.IsDir() || strings.HasPrefix(entry.Name(), "."):
		default:
			if info, err := fs.Stat(f.Files, path); err == nil {
				stamps[filepath.Join(f.Name, path)] = Stamp{versionOf(info), f.RunMayChange}
			}
		}
		return nil
	})
	return stamps
}

func (f Folder) skips(dir fs.DirEntry) bool {
	if strings.HasPrefix(dir.Name(), ".") || dir.Name() == "node_modules" {
		return true
	}
	info, _ := dir.Info()
	return slices.ContainsFunc(f.Skip, func(path string) bool {
		skipped, err := os.Stat(path)
		return err == nil && os.SameFile(info, skipped)
	})
}

func versionOf(info fs.FileInfo) string { return fmt.Sprint(info.Size(), info.ModTime().UnixNano()) }

// Deploys is a site that something else serves. Going down and coming back are changes too.
func Deploys(site sources.Source, local bool) Place {
	pause := remotePause
	if local {
		pause = localPause
	}
	var (
		reading sources.Reading
		readAt  time.Time
		version string
	)
	return func(ctx context.Context) map[string]Stamp {
		if time.Since(readAt) >= pause {
			result := sources.Poll(ctx, []sources.Source{site}, map[sources.ID]sources.Reading{site.ID(): reading})[0]
			if version = "unreadable"; result.Err == nil {
				reading, version = result.Reading, result.Reading.Version+sources.TurnedAway(result.Reading)
			}
			readAt = time.Now()
		}
		return map[string]Stamp{site.ID().Name: {version, true}}
	}
}
