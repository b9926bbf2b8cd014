package compose

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/candidate"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

// list joins a few items, and counts the rest.
func list[T ~string](items []T) string {
	const most = 8
	var shown []string
	for _, item := range items[:min(len(items), most)] {
		shown = append(shown, string(item))
	}
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(items)-most)
	}
	return strings.Join(shown, ", ")
}

// modeList says that "none" is a mode, since alone it reads as "nothing" or "nowhere".
func modeList(modes []battery.Mode) string {
	switch {
	case !slices.Contains(modes, battery.None):
		return list(modes)
	case len(modes) == 1:
		return "mode " + list(modes)
	}
	return "modes " + list(modes)
}

func distinct(texts []string) []string {
	return lists.Distinct(texts, func(text string) string { return text })
}

func moment(t time.Time) string { return t.UTC().Format("2 January 15:04 MST") }

func capital(text string) string {
	if text == "" {
		return ""
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// sentence starts with a capital, without respelling a package's or a site's name.
func sentence(text string) string {
	if strings.HasPrefix(text, "the ") {
		return capital(text)
	}
	return text
}

func score(verdicts []battery.Verdict) string { return record.TallyOf(verdicts).Score() }

func firstError(verdicts []battery.Verdict) string {
	v, _ := lists.Find(verdicts, func(v battery.Verdict) bool { return v.Status == battery.Error })
	return v.Detail
}

func sourceName(id sources.ID) string {
	switch id.Kind {
	case sources.KindSpec:
		return "the spec"
	case sources.KindChrome:
		return "Chrome " + capital(id.Name)
	case sources.KindChromeStatus:
		return "WebMCP's Chrome Status entry"
	case sources.KindMCPProtocol:
		return "the MCP protocol"
	case sources.KindBattery:
		return "the battery of " + id.Name
	case sources.KindSite:
		return "the site " + id.Name
	}
	return id.Name
}

// envTitle names an environment as the subject of a sentence, such as "Chrome Beta 161".
func envTitle(env record.Environment) string {
	if kind, isCandidate := candidate.Of(env.Name); isCandidate && kind.Version(env.On) != "" {
		return kind.Title(env.Name, env.On)
	}
	return env.Name
}

// onCandidate reads " on Chrome Beta 161", and is empty for installed.
func onCandidate(env record.Environment) string {
	if env.Name == record.Installed {
		return ""
	}
	return " on " + envTitle(env)
}

// envVersion names a candidate with the exact version that it tested.
func envVersion(env record.Environment) string {
	if kind, isCandidate := candidate.Of(env.Name); isCandidate && kind.Version(env.On) != "" {
		return fmt.Sprintf("%s (%s)", env.Name, kind.Version(env.On))
	}
	return env.Name
}

// reach says when a candidate's failures will be the visitors'.
func reach(env record.Environment, now time.Time) string {
	kind, _ := candidate.Of(env.Name)
	switch {
	case env.VisitorsHave():
		return "your visitors have it now"
	case env.ShipsOn.IsZero():
		return kind.Reach
	case env.ShipsOn.AddDate(0, 0, 1).Before(now):
		return "it was due to reach your visitors on " + env.ShipsOn.Format("2 January 2006")
	}
	return "it reaches your visitors on " + env.ShipsOn.Format("2 January 2006")
}
