package notify

import (
	"fmt"
	"slices"
)

// Lengths, in characters, beyond which text ends in an ellipsis where space is limited.
const (
	maxID       = 100
	maxHeadline = 300
	maxTitle    = 150
	maxLine     = 700
)

// adviceLines is how many lines of a Keep section stay for as long as another such section can go.
const adviceLines = 4

// format is what one way of showing a message has room for.
type format struct {
	fits     func(Message) bool
	fitsCode func(string) bool
}

// fit cuts a literal message down until the format has room for it. Ordinary sections give way
// first: all shrink to the same number of lines, then they go from the end. Keep sections follow.
func (f format) fit(m Message) Message {
	m.ID = clip(m.ID, maxID)
	m.Headline = clip(m.Headline, maxHeadline)
	sections := f.clipLines(m.Sections)
	with := func(c cut) Message {
		m.Sections = c.apply(sections)
		return m
	}

	longest := 1
	for _, s := range sections {
		longest = max(longest, len(s.Lines))
	}
	whole := allowance{lines: longest, sections: len(sections)}
	c := cut{ordinary: whole, keep: whole}
	for _, step := range []struct {
		limit *int
		least int
	}{
		{&c.ordinary.lines, 1}, {&c.ordinary.sections, 0},
		// A few pieces of advice with their commands are worth more than the first line of each.
		{&c.keep.lines, adviceLines}, {&c.keep.sections, 1},
		{&c.keep.lines, 1}, {&c.keep.sections, 0},
	} {
		if f.fits(with(c)) {
			break
		}
		*step.limit = largest(step.least, *step.limit, func(n int) bool {
			*step.limit = n
			return f.fits(with(c))
		})
	}
	return with(c)
}

// clipLines bounds each line by itself, so that no single one can crowd out the rest.
func (f format) clipLines(sections []Section) []Section {
	clipped := make([]Section, len(sections))
	for i, s := range sections {
		s.Title = clip(s.Title, maxTitle)
		s.Lines = slices.Clone(s.Lines)
		for j, line := range s.Lines {
			if !line.Code {
				s.Lines[j].Text = clip(line.Text, maxLine)
			} else if !f.fitsCode(line.Text) {
				s.Lines[j] = Line{Text: fmt.Sprintf("(%d bytes to paste do not fit here: see watcher show)", len(line.Text))}
			}
		}
		clipped[i] = s
	}
	return clipped
}

// allowance is how many sections of a kind are shown, and how many lines of each.
type allowance struct{ sections, lines int }

type cut struct{ ordinary, keep allowance }

func (c cut) apply(sections []Section) []Section {
	var shown []Section
	for _, s := range sections {
		left := &c.ordinary
		if s.Keep {
			left = &c.keep
		}
		if left.sections == 0 {
			continue
		}
		left.sections--
		if more := len(s.Lines) - left.lines; more > 0 {
			s.Lines = append(slices.Clip(s.Lines[:left.lines]), Line{Text: fmt.Sprintf("… and %d more", more)})
		}
		shown = append(shown, s)
	}
	switch more := len(sections) - len(shown); {
	case more == 1:
		shown = append(shown, Section{Lines: []Line{{Text: "… and 1 more section"}}})
	case more > 1:
		shown = append(shown, Section{Lines: []Line{{Text: fmt.Sprintf("… and %d more sections", more)}}})
	}
	return shown
}

// largest bisects for the greatest n up to most that is ok, and settles for least. Any other answer
// has been tried, which matters because a cut of one short line can make a message longer.
func largest(least, most int, ok func(int) bool) int {
	for least < most {
		if n := (least + most + 1) / 2; ok(n) {
			least = n
		} else {
			most = n - 1
		}
	}
	return least
}

// pages spreads sections over at most limit messages, of which only the last is ever cut.
func (f format) pages(sections []Section, limit int) [][]Section {
	var pages [][]Section
	for rest := f.clipLines(sections); len(rest) > 0; {
		if len(pages) == limit-1 {
			return append(pages, rest)
		}
		total := 0
		for _, s := range rest {
			total += max(1, len(s.Lines))
		}
		n := largest(1, total, func(n int) bool {
			head, _ := splitAfter(rest, n)
			return f.fits(Message{Sections: head})
		})
		var page []Section
		page, rest = splitAfter(rest, n)
		pages = append(pages, page)
	}
	return pages
}

// splitAfter divides sections after n lines. A section that is divided has its title on both sides.
func splitAfter(sections []Section, n int) (head, tail []Section) {
	for _, s := range sections {
		switch {
		case n <= 0:
			tail = append(tail, s)
		case n >= len(s.Lines):
			head = append(head, s)
		default:
			head = append(head, Section{Title: s.Title, Lines: s.Lines[:n], Keep: s.Keep})
			tail = append(tail, Section{Title: s.Title, Lines: s.Lines[n:], Keep: s.Keep})
		}
		n -= max(1, len(s.Lines))
	}
	return head, tail
}
