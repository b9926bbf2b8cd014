// Package notify renders one message and delivers it: to Slack, to a JSON webhook or to a terminal.
//
// All text in a Message is literal. Whatever it holds, it cannot mention anyone, make a link or
// break the layout. Control and direction-changing characters are shown as escapes such as \u202e.
package notify

import "time"

// Tone says at a glance what kind of news a message is.
type Tone string

// The tones. Any other value is shown as Info.
const (
	Good    Tone = "good"
	Bad     Tone = "bad"
	Warning Tone = "warning"
	Info    Tone = "info"
)

// Message is one piece of news. Its JSON form is stored, so the keys never change.
type Message struct {
	// ID is unique to the message and the same on every attempt. It is how a repeat is recognised.
	ID       string    `json:"id"`
	Created  time.Time `json:"created"`
	Headline string    `json:"headline"`
	Tone     Tone      `json:"tone"`
	Sections []Section `json:"sections,omitempty"`
	// Details and Images go into the message's thread, where there can be one.
	Details []Section `json:"details,omitempty"`
	Images  []Image   `json:"images,omitempty"`
	// Link is the address of the full report.
	Link string `json:"link,omitempty"`
	// ReplyTo is the Progress.Thread of an earlier message that this one follows up.
	ReplyTo string `json:"reply_to,omitempty"`
}

// Section is a titled list. In a message that is too long, it loses lines from its end.
type Section struct {
	Title string `json:"title,omitempty"`
	Lines []Line `json:"lines,omitempty"`
	// Keep makes this section give way only after the others have.
	Keep bool `json:"keep,omitempty"`
}

// Line is one entry of a section.
type Line struct {
	Text string `json:"text"`
	// URL makes the line a link. Anything but an http or https address is ignored.
	URL string `json:"url,omitempty"`
	// Code marks a command or snippet to paste. It is shown whole or not at all.
	Code bool `json:"code,omitempty"`
}

// Image is a screenshot.
type Image struct {
	Name  string `json:"name"`
	Title string `json:"title,omitempty"`
	PNG   []byte `json:"png"`
}
