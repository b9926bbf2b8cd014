package spec

import (
	"strings"

	"webmcp-watcher/sources/spec/internal/bikeshed"
)

// passage is the unit that may move without changing meaning: one algorithm, or the rest of a section.
type passage struct {
	section *bikeshed.Section
	text    string
}

// changedSections lists the titles of the sections that gained, lost or changed normative text.
func changedSections(before, after []bikeshed.Section) []string {
	// Linking a term makes a paragraph look normative. Judging both sides alike keeps that editorial.
	normative := map[string]bool{}
	for _, sections := range [][]bikeshed.Section{before, after} {
		for _, s := range sections {
			for _, p := range s.Paragraphs {
				normative[p.Text] = normative[p.Text] || p.Normative
			}
		}
	}
	lost, gained := unmatched(passages(before, normative), passages(after, normative), func(p passage) string { return p.text })

	current := map[string]string{}
	for _, s := range after {
		current[s.ID] = s.Title
	}
	var titles []string
	listed := map[string]bool{}
	list := func(title string) {
		if !listed[title] {
			listed[title] = true
			titles = append(titles, clip(title))
		}
	}
	for _, p := range gained {
		list(p.section.Title)
	}
	for _, p := range lost {
		if title, kept := current[p.section.ID]; kept && p.section.ID != "" {
			list(title)
		} else {
			list(p.section.Title)
		}
	}
	return titles
}

func passages(sections []bikeshed.Section, normative map[string]bool) []passage {
	var all []passage
	for i, s := range sections {
		texts := map[int][]string{}
		for _, p := range s.Paragraphs {
			if normative[p.Text] {
				texts[p.Algorithm] = append(texts[p.Algorithm], p.Text)
			}
		}
		for _, text := range texts {
			all = append(all, passage{&sections[i], strings.Join(text, " ")})
		}
	}
	return all
}

// unmatched pairs off the items that have the same key, and returns the rest of each side in order.
func unmatched[T any](before, after []T, key func(T) string) (lost, gained []T) {
	surplus := func(items, others []T) (rest []T) {
		available := map[string]int{}
		for _, item := range others {
			available[key(item)]++
		}
		for _, item := range items {
			if k := key(item); available[k] > 0 {
				available[k]--
			} else {
				rest = append(rest, item)
			}
		}
		return rest
	}
	return surplus(before, after), surplus(after, before)
}
