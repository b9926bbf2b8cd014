package web

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// longestInline is the longest JSON that is easier to read on one line.
const longestInline = 60

// valueDiff is a wanted value and the one that was got, each whole, with the words marked that the other lacks.
type valueDiff struct {
	Subject   string
	Want, Got []piece
}

type piece struct {
	Text    string
	Differs bool
}

var token = regexp.MustCompile(`[\pL\pN_]+|\s+|.`)

func newValueDiff(subject, want, got string) valueDiff {
	if len(want) > longestInline || len(got) > longestInline {
		want, got = indented(want), indented(got)
	}
	a, b := token.FindAllString(want, -1), token.FindAllString(got, -1)
	d := valueDiff{Subject: subject}
	var inWant, inGot int
	for _, change := range lcs.DiffLines(a, b) {
		d.Want = appendPiece(appendPiece(d.Want, a[inWant:change.Start], false), a[change.Start:change.End], true)
		d.Got = appendPiece(appendPiece(d.Got, b[inGot:change.ReplStart], false), b[change.ReplStart:change.ReplEnd], true)
		inWant, inGot = change.End, change.ReplEnd
	}
	d.Want, d.Got = appendPiece(d.Want, a[inWant:], false), appendPiece(d.Got, b[inGot:], false)
	return d
}

func appendPiece(pieces []piece, tokens []string, differs bool) []piece {
	if len(tokens) == 0 {
		return pieces
	}
	return append(pieces, piece{strings.Join(tokens, ""), differs})
}

// indented leaves alone what is not JSON, such as a value that was cut short.
func indented(value string) string {
	var out bytes.Buffer
	if json.Indent(&out, []byte(value), "", "  ") != nil {
		return value
	}
	return out.String()
}
