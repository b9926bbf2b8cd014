// Package systemd_test checks the unit without starting it. boot-test.sh starts it.
package systemd_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const unit = "webmcp-watcher.service"

// analyze runs systemd-analyze on a copy of the unit in which from reads to.
func analyze(t *testing.T, from, to string, args ...string) (string, error) {
	t.Helper()
	text, err := os.ReadFile(unit)
	if err != nil {
		t.Fatal(err)
	}
	// verify wants the program to exist.
	edited := strings.NewReplacer("/usr/bin/watcher", "/bin/true", from, to).Replace(string(text))
	file := filepath.Join(t.TempDir(), unit)
	if err := os.WriteFile(file, []byte(edited), 0o644); err != nil {
		t.Fatal(err)
	}
	out, err := exec.CommandContext(t.Context(), "systemd-analyze", append(args, file)...).CombinedOutput()
	return string(out), err
}

func TestSystemdUnderstandsEveryLine(t *testing.T) {
	// An unknown key is only a warning, so the exit status is not enough.
	if out, err := analyze(t, "", "", "verify", "--man=no"); err != nil || strings.Contains(out, unit) {
		t.Errorf("verify: %v\n%s", err, out)
	}
	if out, _ := analyze(t, "ProtectHome", "ProtectHom", "verify", "--man=no"); !strings.Contains(out, unit) {
		t.Errorf("a misspelt key went unnoticed:\n%s", out)
	}
}

func TestExposureIsLow(t *testing.T) {
	// The threshold is in tenths.
	security := []string{"security", "--offline=true", "--threshold=25"}
	out, err := analyze(t, "", "", security...)
	if err != nil {
		t.Errorf("exposure is above 2.5: %v\n%s", err, out)
	}
	// Root costs too little to cross the threshold, and would turn Chromium's sandbox off.
	if !strings.Contains(out, "non-root user") {
		t.Errorf("the service runs as root:\n%s", out)
	}
	if out, err := analyze(t, "CapabilityBoundingSet=", "#", security...); err == nil {
		t.Errorf("a unit with every capability passed:\n%s", out)
	}
}
