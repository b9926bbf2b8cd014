package battery

import (
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"strings"

	"webmcp-watcher/internal/yamlfile"
)

// seal is what FROZEN says, by file name.
type seal struct {
	// hashes are of each file's text.
	hashes map[string]string
	// contents are of its values and comments, and outlast a formatter. A seal of format 1 has none.
	contents map[string]string
}

// A line as sha256sum writes it, in text or in binary mode. A content hash is a comment to sha256sum.
var sealLine = regexp.MustCompile(`^(# content )?([0-9a-fA-F]{64}) [ *](.+)$`)

func hash(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// contentHash takes in the hash of the sealed text, so that a content line
// that a merge left behind from another freeze vouches for nothing.
func contentHash(name string, f file, textHash string) (string, error) {
	content, err := yamlfile.Content(name, f.text)
	return hash(append([]byte(textHash), content...)), err
}

func (s seal) hasContent(name string, f file) bool {
	got, err := contentHash(name, f, s.hashes[name])
	return err == nil && got == s.contents[name]
}

// text is FROZEN, with the files in the given order.
func (s seal) text(names []string) []byte {
	var text, comments []byte
	for _, name := range names {
		if textHash, ok := s.hashes[name]; ok {
			text = fmt.Appendf(text, "%s  %s\n", textHash, name)
		}
		if content, ok := s.contents[name]; ok {
			comments = fmt.Appendf(comments, "# content %s  %s\n", content, name)
		}
	}
	return append(text, comments...)
}

func readSeal(file string) (s seal, ok bool) {
	stored, err := readFile(file)
	if err != nil {
		return seal{}, false
	}
	s = seal{hashes: map[string]string{}, contents: map[string]string{}}
	for line := range strings.Lines(string(stored.text)) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		parts := sealLine.FindStringSubmatch(line)
		if parts == nil {
			return seal{}, false
		}
		into, name := s.hashes, path.Base(parts[3])
		if parts[1] != "" {
			into = s.contents
		}
		if into[name] != "" {
			return seal{}, false
		}
		into[name] = strings.ToLower(parts[2])
	}
	return s, len(s.hashes) > 0
}
