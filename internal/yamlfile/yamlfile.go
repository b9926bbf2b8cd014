// Package yamlfile reads a YAML or JSON file strictly into typed structs, and words every
// mistake for the person who wrote the file.
//
// A field's key is its yaml tag, else its json tag; ",inline" and embedded structs are flattened.
// Fields that the file leaves out, or gives as null, keep the value they had, so defaults can be
// set beforehand. Besides the plain kinds, a field may be a time.Duration, an
// encoding.TextUnmarshaler, an Unmarshaler, or any, which gets encoding/json's types.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the largest file that is read, in bytes.
const MaxSize = 2 << 20

// Unmarshaler is a type with more than one spelling, such as false or a section. It may call
// decode any number of times, to try each. An error of its own gets the value's line and path.
type Unmarshaler interface {
	UnmarshalYAML(decode func(into any) error) error
}

// Options changes how a file is decoded.
type Options struct {
	// LookupEnv, if set, expands ${NAME} and ${NAME:-default} in values; "$${" is a literal "${".
	// An expanded value may also fill a number or a boolean.
	LookupEnv func(name string) (string, bool)
}

// Doc is a decoded file, kept to place later errors.
type Doc struct {
	file string
	root *node
}

// Load reads a file and decodes it into a pointer. Every error is an *Error.
func Load(file string, into any, options Options) (*Doc, error) {
	data, err := ReadFile(file)
	if err != nil {
		return nil, err
	}
	return Decode(file, data, into, options)
}

// ReadFile reads a file of up to MaxSize bytes. Every error is an *Error.
func ReadFile(file string) ([]byte, error) {
	// Opening a pipe could wait for ever.
	if info, err := os.Stat(file); err == nil && !info.Mode().IsRegular() {
		return nil, &Error{File: file, Cause: "is not a regular file"}
	}
	f, err := os.Open(file)
	if err != nil {
		return nil, unreadable(file, err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxSize+1))
	if err != nil {
		return nil, unreadable(file, err)
	}
	if len(data) > MaxSize {
		return nil, tooLarge(file)
	}
	return data, nil
}

func unreadable(file string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &Error{File: file, Cause: "cannot be read: " + err.Error(), Err: err}
}

func tooLarge(file string) error {
	return &Error{File: file, Cause: fmt.Sprintf("is larger than the limit of %d MiB", MaxSize>>20)}
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Text returns a file's content as UTF-8 with LF line ends and no BOM.
func Text(file string, data []byte) ([]byte, error) {
	if len(data) > MaxSize {
		return nil, tooLarge(file)
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, unreadable(file, err)
	}
	text := []byte(lineEnds.Replace(string(decoded)))
	for i, line := range bytes.Split(text, []byte("\n")) {
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, &Error{File: file, Line: i + 1, Cause: "is not UTF-8 text: save the file as UTF-8"}
		}
	}
	return text, nil
}

// Decode is Load for bytes already read. A name that ends in .json is read as JSON.
func Decode(file string, data []byte, into any, options Options) (*Doc, error) {
	text, err := Text(file, data)
	if err != nil {
		return nil, err
	}
	root, err := parse(file, text)
	if err != nil {
		return nil, err
	}
	d := decoder{file: file, lookupEnv: options.LookupEnv}
	if err := d.decode(root, "", reflect.ValueOf(into).Elem()); err != nil {
		return nil, err
	}
	return &Doc{file: file, root: root}, nil
}

func parse(file string, text []byte) (*node, error) {
	if isJSON(file) {
		return parseJSON(file, text)
	}
	return parseYAML(file, text)
}

func isJSON(file string) bool { return strings.EqualFold(filepath.Ext(file), ".json") }

// Errorf returns an *Error at a path such as "sites[0].url", or at the nearest part of it that
// the file has. The cause starts with the path.
func (d *Doc) Errorf(path, format string, args ...any) error {
	n, _ := d.root.find(path)
	return errorAt(d.file, n.line, path, fmt.Sprintf(format, args...))
}

// Has reports whether the file gives a path, even as null.
func (d *Doc) Has(path string) bool {
	_, exact := d.root.find(path)
	return exact
}

// CutByComment reports whether the value at a path is unquoted and followed by a comment that
// looks like more of it, as the "#done" does in "see: main #done".
func (d *Doc) CutByComment(path string) bool {
	n, exact := d.root.find(path)
	return exact && n.cut
}

type kind int

const (
	nullKind kind = iota
	textKind
	numberKind
	boolKind
	listKind
	mapKind
)

func (k kind) String() string {
	return [...]string{"nothing", "text", "a number", "true or false", "a list", "keys and values"}[k]
}

// Bounds on a document, with its aliases written out.
const (
	maxDepth  = 100
	maxValues = 200_000
	maxText   = 8 * MaxSize
	// The YAML parser takes time by the square of a section's length.
	maxTokens = 40_000
)

// node is a value of either format, with aliases resolved.
type node struct {
	kind kind
	line int    // of its key, where it has one
	text string // a scalar, as written
	cut  bool   // see Doc.CutByComment
	keys []string
	// items are a list's items, or the values of keys.
	items []*node
}

// find returns the deepest node along a path, and whether that is its end.
// Keys may hold dots, so each that fits is tried.
func (n *node) find(path string) (nearest *node, exact bool) {
	if path == "" {
		return n, true
	}
	if n.kind == listKind {
		index, rest, _ := strings.Cut(strings.TrimPrefix(path, "["), "]")
		if i, err := strconv.Atoi(index); err == nil && i >= 0 && i < len(n.items) {
			return n.items[i].find(strings.TrimPrefix(rest, "."))
		}
	}
	nearest = n
	for i, key := range n.keys {
		rest, ok := strings.CutPrefix(path, key)
		if !ok || rest != "" && rest[0] != '.' && rest[0] != '[' {
			continue
		}
		if nearest, exact = n.items[i].find(strings.TrimPrefix(rest, ".")); exact {
			break
		}
	}
	return nearest, exact
}

// keyLines finds the keys that a section gives twice.
type keyLines map[string]int

func (k keyLines) add(file, key string, line int) error {
	if first, ok := k[key]; ok {
		return &Error{File: file, Line: line, Cause: fmt.Sprintf("the key %s is given twice, first on line %d", quote(key), first)}
	}
	k[key] = line
	return nil
}

func tooDeep(file string, line int) error {
	return &Error{File: file, Line: line, Cause: fmt.Sprintf("values are nested more than %d deep", maxDepth)}
}
