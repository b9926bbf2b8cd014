package compose

import (
	"fmt"
	"strings"

	"webmcp-watcher/internal/visible"
	"webmcp-watcher/watcher/internal/decide"
	"webmcp-watcher/watcher/record"
)

// Proposal is what became of a site's pull request for a re-freeze.
type Proposal struct {
	// URL is empty if there is none, and Before is the one that the last cycle knew.
	URL, Before string
	Err         error
}

// RefreezeText is the wording of a proposed re-freeze. Body is Markdown.
type RefreezeText struct{ Reason, Title, Body string }

// Refreeze words the pull request for a piece of advice.
func Refreeze(site string, a decide.Advice) RefreezeText {
	const mostEvidence = 50 // a body has at most 65,536 characters
	text := RefreezeText{Reason: strings.Join(strings.Fields(freezeReason(a)), " "), Title: "Re-freeze the battery of " + site}
	lines := []string{"Only the contract differs, and upstream explains it.", "", "Reason: " + visible.Code(text.Reason), ""}
	found := evidence(a.Failures)
	for _, line := range found[:min(len(found), mostEvidence)] {
		lines = append(lines, "- "+visible.Code(line))
	}
	if len(found) > mostEvidence {
		lines = append(lines, fmt.Sprintf("- and %d more", len(found)-mostEvidence))
	}
	text.Body = strings.Join(append(lines, "",
		"The contract was captured from the live site, and the battery passes with it. Check that the diff has nothing else, and merge.",
		"watcher keeps this branch up to date, unless you commit to it."), "\n")
	return text
}

func freezeReason(a decide.Advice) string {
	if a.Ground == decide.SpecChangedIt {
		return fmt.Sprintf("follows %s (%s)", a.SpecChange.Commit, a.SpecChange.Change)
	}
	return "follows " + a.Upgrade
}

// addTo puts the pull request in the place of the steps that it spares, or says why there is none.
func (p Proposal) addTo(g record.Guidance) record.Guidance {
	g.PullRequest = p.URL
	switch {
	case p.Err != nil && p.Before != "":
		g.PullRequest = p.Before
		g.Text += " The pull request may be out of date: " + p.Err.Error()
	case p.Err != nil:
		g.Text += " No pull request was opened: " + p.Err.Error()
	case p.URL != "":
		g.Text, g.Command = strings.TrimSuffix(g.Text, freezeSteps)+" Review the pull request and merge it.", ""
	}
	return g
}

// proposalNotices tells of a new pull request that no alert is about to link.
func (s *Site) proposalNotices(c decide.Conclusion) []record.Notice {
	if p := s.Proposal; p.URL == "" || p.URL == p.Before || len(c.Flips) > 0 {
		return nil
	}
	return []record.Notice{{Kind: record.Proposed, Site: s.Name, Text: "a pull request has the re-freeze: " + s.Proposal.URL}}
}
