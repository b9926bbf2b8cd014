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
	// Newer names the base branch if its battery is no longer the deployed one, as after the merge.
	Newer string
	Err   error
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
	lines = append(lines, "")
	if a.Capture {
		lines = append(lines, "The contract was captured from the live site.")
	}
	if len(a.Known) > 0 {
		lines = append(lines, "What no contract can take in is accepted in `known.yaml`, so check that you can live with it.")
	}
	text.Body = strings.Join(append(lines,
		"The battery passes with this change. Check that the diff has nothing else, and merge.",
		"watcher keeps this branch up to date, unless you commit to it."), "\n")
	return text
}

func freezeReason(a decide.Advice) string {
	if a.Ground == decide.SpecChangedIt {
		return fmt.Sprintf("follows %s (%s)", a.SpecChange.Commit, a.SpecChange.Change)
	}
	return "follows " + a.Upgrade
}

// addTo puts the pull request in the place of the steps by hand, or says why there is none.
func (p Proposal) addTo(g, byHand record.Guidance) record.Guidance {
	switch {
	case p.Newer != "":
		g.Text += " " + p.Newer + " has a newer battery than the deployed one, which may settle it: deploy that."
		g.PullRequest = p.Before
	case p.Err != nil && p.Before != "":
		byHand.Text += " The pull request may be out of date: " + p.Err.Error()
		byHand.PullRequest = p.Before
		return byHand
	case p.Err != nil:
		byHand.Text += " No pull request was opened: " + p.Err.Error()
		return byHand
	case p.URL == "":
		return byHand
	default:
		g.Text += " Review the pull request and merge it."
		g.PullRequest = p.URL
	}
	g.Command, g.Known = "", ""
	return g
}

// proposalNotices tells of a new pull request that no alert is about to link.
func (s *Site) proposalNotices(c decide.Conclusion) []record.Notice {
	if p := s.Proposal; p.URL == "" || p.URL == p.Before || len(c.Flips) > 0 {
		return nil
	}
	return []record.Notice{{Kind: record.Proposed, Site: s.Name, Text: "a pull request has the re-freeze: " + s.Proposal.URL}}
}
