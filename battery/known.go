package battery

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// KnownDifference is a failure that was looked at and accepted: an entry of known.yaml.
type KnownDifference struct {
	Check string `json:"check"`
	// Mode is empty for every mode.
	Mode Mode `json:"mode,omitempty"`
	// Browser is a milestone or a range, such as "156", "150-155" or ">=158", of Chromium; or "firefox". Empty means any.
	Browser string `json:"browser,omitempty"`
	// Detail must equal the verdict's.
	Detail string `json:"detail"`
	Reason string `json:"reason"`
}

const knownFirefox = "firefox"

// KnownBrowser is the browser to give ApplyKnown and KnownEntry. Firefox goes by name, since its numbers are not Chromium's.
func KnownBrowser(product, version string) string {
	if strings.EqualFold(product, knownFirefox) {
		return knownFirefox
	}
	return version
}

// ApplyKnown returns a copy of verdicts in which each failure that known.yaml explains has
// status Known and a note with the reason. It also returns the entries that applied to a check
// that ran, yet matched nothing. The browser is a version such as "156.0.8078.159".
func (b *Battery) ApplyKnown(verdicts []Verdict, browser string) (judged []Verdict, stale []KnownDifference) {
	judged = slices.Clone(verdicts)
	for _, known := range b.Known {
		applied, matched := false, false
		for i, v := range judged {
			if !v.Status.Conclusive() || !known.applies(v, browser) {
				continue
			}
			applied = true
			if v.Status == Pass || !known.names(v.Detail) {
				continue
			}
			matched = true
			if v.Status == Fail {
				judged[i].Status = Known
				judged[i].Notes = append(slices.Clip(v.Notes), "known: "+known.Reason)
			}
		}
		// What Chromium says, Firefox may word otherwise.
		mayBeChromiums := browser == knownFirefox && known.Browser == ""
		if applied && !matched && !mayBeChromiums {
			stale = append(stale, known)
		}
	}
	return judged, stale
}

// WhoRefuses begins a detail's closing remark on which clients refuse a fault. A known difference may leave that out.
const WhoRefuses = "; the official "

func (k KnownDifference) names(detail string) bool {
	return detail == k.Detail || strings.HasPrefix(detail, k.Detail+WhoRefuses)
}

func (k KnownDifference) applies(v Verdict, browser string) bool {
	if k.Check != v.ID || k.Mode != "" && k.Mode != v.Mode {
		return false
	}
	if k.Browser == "" {
		return true
	}
	if k.Browser == knownFirefox {
		return browser == knownFirefox && v.Mode != MCP
	}
	first, last, _ := parseMilestones(k.Browser)
	milestone, ok := milestoneOf(browser)
	return ok && v.Mode != MCP && first <= milestone && milestone <= last
}

var (
	milestoneRange = regexp.MustCompile(`^(?:([<>]=?) *(\d{1,5})|(\d{1,5})(?: *- *(\d{1,5}))?)$`)
	versionStart   = regexp.MustCompile(`\d+`)
)

func milestoneOf(browser string) (int, bool) {
	milestone, err := strconv.Atoi(versionStart.FindString(browser))
	return milestone, err == nil
}

func parseMilestones(text string) (first, last int, ok bool) {
	parts := milestoneRange.FindStringSubmatch(text)
	if parts == nil {
		return 0, 0, false
	}
	n, _ := strconv.Atoi(parts[2] + parts[3])
	switch parts[1] {
	case "<":
		return 0, n - 1, true
	case "<=":
		return 0, n, true
	case ">":
		return n + 1, math.MaxInt, true
	case ">=":
		return n, math.MaxInt, true
	}
	if parts[4] == "" {
		return n, n, true
	}
	last, _ = strconv.Atoi(parts[4])
	return n, last, n <= last
}

// KnownEntry returns the YAML to paste into known.yaml to accept a failure. The browser's
// version may be empty. The entry is refused until its reason is filled in.
func KnownEntry(v Verdict, browser string) string {
	return knownEntry(v, browser) + "  reason: \"\" # why this is acceptable\n"
}

// AddKnown appends the entry for a failure to a folder's known.yaml. The folder then has to be frozen.
func AddKnown(dir string, v Verdict, browser, reason string) error {
	f, err := readFolder(dir)
	if err != nil {
		return err
	}
	text := strings.TrimRight(string(f.files[knownFile].text), "\n")
	text = strings.TrimLeft(fmt.Sprintf("%s\n%s  reason: %q\n", text, knownEntry(v, browser), reason), "\n")
	f.files[knownFile] = file{raw: []byte(text), text: []byte(text)}
	if _, err := f.parse(); err != nil {
		return fmt.Errorf("an entry cannot be appended to %s as it is laid out: %w", knownFile, err)
	}
	return os.WriteFile(f.path(knownFile), []byte(text), 0o644)
}

// knownEntry is all of an entry but its reason.
func knownEntry(v Verdict, browser string) string {
	var entry strings.Builder
	// Go's escapes are also YAML's.
	fmt.Fprintf(&entry, "- check: %q\n  mode: %s\n", v.ID, v.Mode)
	if milestone, ok := milestoneOf(browser); ok && v.Mode == Native {
		fmt.Fprintf(&entry, "  browser: %d\n", milestone)
	} else if browser == knownFirefox {
		fmt.Fprintf(&entry, "  browser: %s\n", knownFirefox)
	}
	fmt.Fprintf(&entry, "  detail: %q\n", v.Detail)
	return entry.String()
}

func (b *Battery) validateKnown(v *validator) {
	for i, known := range b.Known {
		at := fmt.Sprintf("[%d]", i)
		ids := []string{CheckOriginTrial}
		for _, mode := range b.Modes() {
			if known.Mode == "" || known.Mode == mode {
				ids = append(ids, b.Checks(mode)...)
			}
		}
		slices.Sort(ids)
		v.require(known.Check != "", at, "needs a check")
		v.require(known.Mode == "" || slices.Contains(b.Modes(), known.Mode), at+".mode", "the battery has no mode %s", known.Mode)
		v.oneOf(at+".check", "check", known.Check, slices.Compact(ids))
		v.require(known.Detail != "", at, "needs the failure's exact detail")
		v.require(!v.doc.CutByComment(at+".detail"), at+".detail", cutByComment)
		v.require(strings.TrimSpace(known.Reason) != "", at+".reason", "a known difference needs a reason")
		if known.Browser != "" {
			_, _, ok := parseMilestones(known.Browser)
			v.require(ok || known.Browser == knownFirefox, at+".browser", `want a milestone or a range, such as 156, 150-155 or ">=158", or firefox`)
			v.require(known.Mode != MCP, at+".browser", "mode mcp uses no browser")
		}
	}
}
