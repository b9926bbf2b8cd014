package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/lab"
)

// checkBrowser reports whether the installed browser works.
func (d *doctor) checkBrowser(ctx context.Context) bool {
	works := d.tryBrowser(ctx, "", lab.Browser{})
	for _, channel := range d.config.Watcher.Channels {
		if channel.Path != "" {
			d.tryBrowser(ctx, channel.Name, lab.Browser{Path: channel.Path})
		}
	}
	d.checkFirefox(ctx)
	if builds := d.config.Lab.Builds.Dir; d.config.Lab.Download && appArmorBars(os.DirFS("/"), builds) {
		d.found(part{"sandbox", "downloads"}.warn("AppArmor will not let a downloaded Chrome build its sandbox, so no channel can be tested",
			appArmorMend("webmcp-watcher-downloads", filepath.Join(builds, "**", "chrome"))))
	}
	return works
}

func (d *doctor) tryBrowser(ctx context.Context, name string, which lab.Browser) bool {
	bench := d.lab.Build(ctx, lab.Site{}, lab.Recipe{Browser: which}, []battery.Mode{battery.Native})
	defer bench.Close()
	browser := bench.Browser
	version, sandboxed, err := "", false, browser.Err
	if err == nil {
		version, sandboxed, err = d.lab.Runner().CheckBrowser(ctx, browser)
	}
	engine, sandbox := part{"browser", name}, part{"sandbox", name}
	if err != nil {
		d.found(engine.fail(exitInconclusive, err.Error(), mendBrowser(err.Error(), browser.Path, browser.NativeURL != "")))
		return false
	}
	d.found(engine.ok("%s %s has WebMCP", cmp.Or(browser.Path, "the remote browser"), version))
	switch {
	case name != "" || browser.NativeURL != "":
	case sandboxed:
		d.found(sandbox.ok("on"))
	default:
		d.found(sandbox.warn("off, because Chromium has none for root", "run watcher as an ordinary user, as the service does"))
	}
	return true
}

func (d *doctor) checkFirefox(ctx context.Context) {
	path := d.config.Watcher.Firefox
	if path == "" {
		return
	}
	bench := d.lab.Build(ctx, lab.Site{}, lab.Recipe{Browser: lab.Browser{Path: path, Firefox: true}}, []battery.Mode{battery.None})
	defer bench.Close()
	firefox := part{"browser", "firefox"}
	if version, _, err := d.lab.Runner().CheckBrowser(ctx, bench.Browser); err != nil {
		d.found(firefox.fail(exitInconclusive, err.Error(), "install a current Firefox, such as Debian's firefox-esr, and name it in browser.firefox"))
	} else {
		d.found(firefox.ok("%s %s works", path, version))
	}
}

// mendBrowser goes by the words of the browser's own complaint, which has no other form.
func mendBrowser(complaint, path string, remote bool) string {
	switch complaint = strings.ToLower(complaint); {
	case remote:
		return "check that both browsers are running: browser.native_url with --enable-features=WebMCP, and browser.plain_url with --disable-features=WebMCP"
	case strings.Contains(complaint, "apparmor"), strings.Contains(complaint, "no usable sandbox"):
		if program, err := filepath.EvalSymlinks(path); err == nil {
			path = program
		}
		return "in a container, allow user namespaces. On Ubuntu 23.10 and later, " + appArmorMend("webmcp-watcher-browser", path)
	case strings.Contains(complaint, "shared librar"):
		return "install the libraries that it needs; a downloaded Chrome lists them in the deb.deps beside it"
	}
	return "install Chromium or Chrome 150 or later, or name one in browser.path"
}

// appArmorBars reports whether the machine denies user namespaces to programs that have no
// profile, and has none that names the folder.
func appArmorBars(root fs.FS, dir string) bool {
	setting, _ := fs.ReadFile(root, "proc/sys/kernel/apparmor_restrict_unprivileged_userns")
	if string(bytes.TrimSpace(setting)) != "1" {
		return false
	}
	profiles, _ := fs.Glob(root, "etc/apparmor.d/*")
	for _, name := range profiles {
		if profile, _ := fs.ReadFile(root, name); bytes.Contains(profile, []byte(dir+"/")) {
			return false
		}
	}
	return true
}

func appArmorMend(profile, programs string) string {
	return fmt.Sprintf(`save this as /etc/apparmor.d/%s, then run sudo apparmor_parser -r on that file
  abi <abi/4.0>,
  include <tunables/global>
  profile %[1]s %q flags=(unconfined) { userns, }`, profile, programs)
}
