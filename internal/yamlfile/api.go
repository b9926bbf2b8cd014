// Package yamlfile reads a YAML or JSON file strictly into typed structs, and words every
// mistake for the person who wrote the file.
//
// A field's key is its yaml tag, else its json tag; ",inline" and embedded structs are flattened.
// Fields that the file leaves out, or gives as null, keep the value they had, so defaults can be
// set beforehand. Besides the plain kinds, a field may be a time.Duration, an
// encoding.TextUnmarshaler, an Unmarshaler, or any, which gets encoding/json's types.
package yamlfile

// MaxSize is the largest file that is read, in bytes.
const MaxSize = 4 << 20

// Error is a mistake in a file. It quotes keys, but never a value or a line, which may hold a secret.
type Error struct {
	File string
	// Line is 0 for a mistake in the file as a whole.
	Line  int
	Cause string
	// Err is the system's error, where the file could not be read.
	Err error
}

func (e *Error) Error() string { return e.Cause }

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
type Doc struct{}

// Load reads a file and decodes it into a pointer. Every error is an *Error.
func Load(file string, into any, options Options) (*Doc, error) { return nil, nil }

// Decode is Load for bytes already read. A name that ends in .json is read as JSON.
func Decode(file string, data []byte, into any, options Options) (*Doc, error) { return nil, nil }

// Errorf returns an *Error at a path such as "sites[0].url", or at the nearest part of it that
// the file has. The cause starts with the path.
func (d *Doc) Errorf(path, format string, args ...any) error { return nil }

// Has reports whether the file gives a path.
func (d *Doc) Has(path string) bool { return false }

// Suggest returns `; did you mean "x"?` for the choice nearest to word, or else
// "; the choices are a, b and c".
func Suggest(word string, choices []string) string { return "" }
