package runner

import (
	"errors"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
)

// FindBrowser returns the first Chromium or Chrome on PATH.
func FindBrowser() (string, error) {
	if found := FindBrowsers(); len(found) > 0 {
		return found[0], nil
	}
	return "", errors.New("no Chromium or Chrome on PATH: install one, or set browser.path")
}

// FindBrowsers returns each Chromium and Chrome that is installed, once, the preferred one first.
func FindBrowsers() []string {
	names := []string{"chromium", "chromium-browser", "google-chrome-stable", "google-chrome", "chrome", "chromium-headless-shell", "chrome-headless-shell"}
	if runtime.GOOS == "darwin" {
		names = append(names, "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome", "/Applications/Chromium.app/Contents/MacOS/Chromium")
	}
	var found, programs []string
	for _, name := range names {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		if program, _ := filepath.EvalSymlinks(path); !slices.Contains(programs, program) {
			found, programs = append(found, path), append(programs, program)
		}
	}
	return found
}

// FindFirefox returns the first Firefox on PATH.
func FindFirefox() (string, error) {
	names := []string{"firefox", "firefox-esr"}
	if runtime.GOOS == "darwin" {
		names = append(names, "/Applications/Firefox.app/Contents/MacOS/firefox")
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("no Firefox on PATH: install it, or set browser.firefox to its path")
}
