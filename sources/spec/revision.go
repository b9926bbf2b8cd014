package spec

import (
	"fmt"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"webmcp-watcher/sources/spec/internal/bikeshed"
	"webmcp-watcher/sources/spec/internal/webidl"
)

// MaxSize is the most bytes that Compare accepts for one revision.
const MaxSize = 2 << 20

// revision is one side of a comparison.
type revision struct {
	side     string // "old" or "new"
	text     string
	idl      string
	unparsed []webidl.Unparsed
	api      *api
	doc      *bikeshed.Document // nil for plain IDL
}

func readRevision(side string, src []byte) (*revision, error) {
	r := &revision{side: side}
	if err := r.read(src); err != nil {
		return nil, fmt.Errorf("%s revision: %w", side, err)
	}
	return r, nil
}

func (r *revision) read(src []byte) error {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), src)
	if err != nil {
		return err
	}
	r.text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decoded))
	r.idl = r.text

	// IDL comes first, because its comments may well mention tags.
	file, err := webidl.Parse(r.text, 1)
	if (err != nil || len(file.Unparsed) > 0) && bikeshed.HasMarkup(r.text) {
		file, err = r.readBikeshed(file)
	}
	if err != nil {
		return err
	}
	r.unparsed = file.Unparsed
	r.api, err = newAPI(file.Definitions)
	return err
}

// readBikeshed is given the source as read as IDL, and returns that if the markup was only in its comments.
func (r *revision) readBikeshed(asIDL webidl.File) (webidl.File, error) {
	var all webidl.File
	doc, err := bikeshed.Parse(r.text)
	if err != nil {
		return all, err
	}
	if len(doc.IDL) == 0 && len(asIDL.Definitions) > 0 {
		return asIDL, nil
	}
	var idl strings.Builder
	for _, block := range doc.IDL {
		file, err := webidl.Parse(block.Text, block.Line)
		if err != nil {
			return all, err
		}
		all.Definitions = append(all.Definitions, file.Definitions...)
		all.Unparsed = append(all.Unparsed, file.Unparsed...)
		idl.WriteString(strings.Trim(block.Text, "\n") + "\n")
	}
	r.doc, r.idl = &doc, idl.String()
	return all, nil
}

// notes say what could not be read in this revision.
func (r *revision) notes() []string {
	const shown = 3
	var notes []string
	for _, u := range r.unparsed[:min(shown, len(r.unparsed))] {
		notes = append(notes, fmt.Sprintf("The %s revision has IDL that could not be parsed, at line %d: %s.", r.side, u.Line, u.Reason))
	}
	if more := len(r.unparsed) - shown; more > 0 {
		notes = append(notes, fmt.Sprintf("The %s revision has %d more such places.", r.side, more))
	}
	if len(r.unparsed) == 0 && len(r.api.definitions) == 0 {
		notes = append(notes, fmt.Sprintf("The %s revision has no IDL.", r.side))
	}
	if r.doc != nil && r.doc.Includes {
		notes = append(notes, fmt.Sprintf("The %s revision includes other files, which were not read.", r.side))
	}
	return notes
}
