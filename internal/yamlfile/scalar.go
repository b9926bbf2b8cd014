package yamlfile

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
)

var (
	leadingZero = regexp.MustCompile(`^[-+]?0[0-9]`)
	// The last branch catches a ${ that starts no variable.
	variable = regexp.MustCompile(`\$\$\{|\$\{([A-Za-z_][A-Za-z0-9_]*)(:-[^}]*)?\}|\$\{`)
)

// text returns a scalar as it was written, so that an id of 007 or 1.10 keeps its digits.
func (d *decoder) text(n *node, path, want string) (string, error) {
	if n.kind >= listKind {
		if want == "text" {
			return "", d.errorf(n, path, "want text, got %v; text that starts with [ or { goes in quotes", n.kind)
		}
		return "", d.mismatch(n, path, want)
	}
	if d.lookupEnv == nil {
		return n.text, nil
	}
	var err error
	expanded := variable.ReplaceAllStringFunc(n.text, func(found string) string {
		if found == "$${" {
			return "${"
		}
		parts := variable.FindStringSubmatch(found)
		if parts[1] == "" {
			err = d.errorf(n, path, "write a variable as ${NAME} or ${NAME:-default}, and a literal ${ as $${")
			return ""
		}
		value, set := d.lookupEnv(parts[1])
		if fallback, optional := strings.CutPrefix(parts[2], ":-"); optional && value == "" {
			return fallback
		}
		if !set && err == nil {
			err = d.errorf(n, path, "the environment variable %s is not set", parts[1])
		}
		return value
	})
	return expanded, err
}

func (d *decoder) decodeScalar(n *node, path string, v reflect.Value) error {
	want := "a whole number"
	switch {
	case v.Kind() == reflect.String:
		want = "text"
	case v.Kind() == reflect.Bool:
		want = "true or false"
	case v.CanFloat():
		want = "a number"
	case !v.CanInt() && !v.CanUint():
		panic(fmt.Sprintf("yamlfile: cannot decode into a %s", v.Type()))
	}
	text, err := d.text(n, path, want)
	if err != nil {
		return err
	}
	switch {
	case v.Kind() == reflect.String:
		v.SetString(text)
		return nil
	case v.Kind() == reflect.Bool:
		if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
			v.SetBool(strings.EqualFold(text, "true"))
			return nil
		}
	case leadingZero.MatchString(text):
		return d.errorf(n, path, "a number with a leading zero is ambiguous: put it in quotes if it is text, or drop the zero")
	case setNumber(v, text):
		return nil
	case n.kind == numberKind && !v.CanFloat() && strings.Contains(text, "."):
		return d.errorf(n, path, "want %s, with no decimal point", want)
	case n.kind == numberKind:
		return d.errorf(n, path, "want %s, within range", want)
	}
	return d.mismatch(n, path, want)
}

// losesDigits reports whether a whole number would be written otherwise once it is a float64.
func losesDigits(text string) bool {
	digits := strings.TrimLeft(text, "+-0")
	number, err := strconv.ParseFloat(digits, 64)
	return err == nil && !strings.ContainsAny(digits, ".eE") && strconv.FormatFloat(number, 'f', -1, 64) != digits
}

func setNumber(v reflect.Value, text string) bool {
	if !numberSyntax.MatchString(text) {
		return false
	}
	whole, err := strconv.ParseInt(text, 0, 64)
	switch {
	case err == nil && v.CanInt() && !v.OverflowInt(whole):
		v.SetInt(whole)
	case err == nil && v.CanUint() && whole >= 0 && !v.OverflowUint(uint64(whole)):
		v.SetUint(uint64(whole))
	case err == nil && v.CanFloat():
		v.SetFloat(float64(whole))
	case v.CanFloat():
		number, err := strconv.ParseFloat(text, 64)
		v.SetFloat(number)
		return err == nil
	default:
		return false
	}
	return true
}
