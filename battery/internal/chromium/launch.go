package chromium

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"webmcp-watcher/battery/internal/connection"
	"webmcp-watcher/internal/child"
	"webmcp-watcher/internal/network"
	"webmcp-watcher/internal/secret"
)

// Sandboxed reports whether a launched browser keeps its sandbox, which Chromium refuses to do as root.
func Sandboxed() bool { return os.Geteuid() != 0 }

// Switches say how a launched browser treats WebMCP.
type Switches struct {
	WebMCP Feature
	// TrialKey, in base64, takes the place of Chrome's key for origin-trial tokens.
	TrialKey string
}

// Feature is the state of a browser's feature.
type Feature string

// ByToken is how visitors have it: off, but for a document with an origin-trial token.
const (
	Off     Feature = "off"
	On      Feature = "on"
	ByToken Feature = "by token"
)

func flags(profileDir string, switches Switches) []string {
	disabled := []string{
		// Work that no page needs, and calls home.
		"WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "SpareRendererForSitePerProcess", "Translate", "MediaRouter",
		"OptimizationHints", "AutofillServerCommunication", "NetworkTimeServiceQuerying",
		// It drops the input that comes before the first paint.
		"PaintHolding",
		// It holds a tool's answer back until the click has been painted.
		"DeferRendererTasksAfterInput",
	}
	args := []string{
		"--headless", "--remote-debugging-pipe", "--user-data-dir=" + profileDir, "--no-startup-window",
		"--no-first-run", "--no-default-browser-check", "--password-store=basic", "--mute-audio", "--lang=en-US",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-extensions",
		"--disable-component-extensions-with-background-pages", "--disable-default-apps", "--disable-breakpad",
		"--disable-gpu", "--disable-dev-shm-usage", "--allow-pre-commit-input",
		// Every tab must run as if it were in front.
		"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows", "--disable-renderer-backgrounding",
		// Frames of other sites stay in their page's process, where the page scripts reach them.
		"--disable-site-isolation-trials",
	}
	switch switches.WebMCP {
	case On:
		args = append(args, "--enable-features=WebMCP")
	case Off:
		// Leaving the flag out is not enough, since an origin-trial token turns the API on.
		disabled = append(disabled, "WebMCP")
	case ByToken:
		// A build for testing may turn features on that visitors do not have.
		args = append(args, "--disable-field-trial-config")
	}
	if switches.TrialKey != "" {
		args = append(args, "--origin-trial-public-key="+switches.TrialKey)
	}
	if !Sandboxed() {
		args = append(args, "--no-sandbox")
	}
	// Of a repeated flag only the last counts.
	return append(args, "--disable-features="+strings.Join(disabled, ","))
}

// Start runs a browser with these switches. The context bounds only the start.
func (s Switches) Start(ctx context.Context, path, profileDir string) (connection.Browser, error) {
	var output child.Tail
	process, link, err := start(path, profileDir, s, &output)
	if err != nil {
		return nil, err
	}
	b, err := attach(ctx, link, process.Kill)
	if err != nil {
		return nil, errors.New(startFailure(err, output.Lines()))
	}
	return b, nil
}

func start(path, profileDir string, switches Switches, output *child.Tail) (*child.Process, transport, error) {
	networkFlags, err := network.Current().SetUpChromium(profileDir)
	if err != nil {
		return nil, nil, err
	}
	commandsIn, commandsOut, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer commandsIn.Close()
	repliesIn, repliesOut, err := os.Pipe()
	if err != nil {
		commandsOut.Close()
		return nil, nil, err
	}
	defer repliesOut.Close()
	link := newPipe(commandsOut, repliesIn)

	// All that the browser writes goes with its profile. TMPDIR is relative because it holds
	// a socket, whose path may not pass 108 bytes.
	env := map[string]secret.String{"TMPDIR": ".", "XDG_CONFIG_HOME": secret.String(profileDir)}
	cmd := child.Command(context.Background(), slices.Concat([]string{path}, flags(profileDir, switches), networkFlags), env)
	cmd.Dir = profileDir
	cmd.Stderr = output
	cmd.ExtraFiles = []*os.File{commandsIn, repliesOut}
	process, err := child.Start(cmd)
	if err != nil {
		link.Close()
		return nil, nil, err
	}
	return process, link, nil
}

// startFailure picks the line of the browser's output that says why it ended.
func startFailure(err error, output []string) string {
	if errors.Is(err, context.DeadlineExceeded) {
		return "it did not answer in time"
	}
	if len(output) == 0 {
		return "it exited without a word"
	}
	for _, line := range output {
		if strings.Contains(line, "FATAL") || strings.Contains(line, "sandbox") {
			return line
		}
	}
	return output[len(output)-1]
}
