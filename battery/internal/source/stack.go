// Package source turns positions in the scripts that a page ran into places in their authors' source.
package source

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Stack holds calls as V8 prints them, one on each line and the innermost first.
// It stays text until a place is wanted, which for most stacks is never.
type Stack string

// Frame is a position in a script. Line and Column count from 1.
type Frame struct {
	URL          string
	Line, Column int
}

// Stack returns a stack of this frame alone. Stacks are joined with +.
func (f Frame) Stack() Stack {
	return Stack(fmt.Sprintf("    at %s:%d:%d\n", f.URL, f.Line, f.Column))
}

// position is the address of a script, which may hold brackets, and a line and column in it.
var position = regexp.MustCompile(`(https?://\S+?):(\d+):(\d+)\b`)

// Frames returns the calls that lie in a script with an address.
func (s Stack) Frames() []Frame {
	var frames []Frame
	for line := range strings.Lines(string(s)) {
		// The lines before the first call are the error's message.
		if found := position.FindStringSubmatch(line); found != nil && strings.HasPrefix(line, "    at ") {
			frames = append(frames, frameOf(found))
		}
	}
	return frames
}

func frameOf(found []string) Frame {
	line, _ := strconv.Atoi(found[2])
	column, _ := strconv.Atoi(found[3])
	return Frame{URL: found[1], Line: line, Column: column}
}

// ReplaceFrames rewrites each position that a text holds.
func ReplaceFrames(text string, replace func(Frame) string) string {
	return position.ReplaceAllStringFunc(text, func(found string) string {
		return replace(frameOf(position.FindStringSubmatch(found)))
	})
}

var (
	// hashedFile is a name such as index-D8kHags4.js or main.3f2a1b9c7d.chunk.js, perhaps with a position.
	hashedFile = regexp.MustCompile(`([-./])([0-9a-f]{9,}|[\w-]{8})((?:\.chunk)?\.(?:m?js|css))\b(?::\d+:\d+)?`)
	// wordLike tells checkout.js and Checkout.js from a hash.
	wordLike = regexp.MustCompile(`^[A-Z]?[a-z_-]+$`)
)

// WithoutHashes puts * for the hash in each bundle's name, so that a text is the same after a rebuild.
func WithoutHashes(text string) string {
	return hashedFile.ReplaceAllStringFunc(text, func(file string) string {
		parts := hashedFile.FindStringSubmatch(file)
		if wordLike.MatchString(parts[2]) {
			return file
		}
		return parts[1] + "*" + parts[3]
	})
}
