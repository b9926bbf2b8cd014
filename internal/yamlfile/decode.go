package yamlfile

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// decoder fills Go values from nodes. The library's own decoder is not used because its errors
// name Go types and quote the source, and it turns one kind of value into another unasked.
type decoder struct {
	file      string
	lookupEnv func(string) (string, bool)
}

func (d *decoder) errorf(n *node, path, format string, args ...any) error {
	return errorAt(d.file, n.line, path, fmt.Sprintf(format, args...))
}

func (d *decoder) mismatch(n *node, path string, want any) error {
	return d.errorf(n, path, "want %v, got %v", want, n.kind)
}

// place gives a line and a path to an error that has none.
func (d *decoder) place(n *node, path string, err error) error {
	if _, placed := errors.AsType[*Error](err); placed || err == nil {
		return err
	}
	return d.errorf(n, path, "%v", err)
}

func (d *decoder) decode(n *node, path string, v reflect.Value) error {
	if n.kind == nullKind {
		if n.cut && (v.Kind() == reflect.String || v.Kind() == reflect.Interface) {
			return d.errorf(n, path, "has no value, because # starts a comment; put the value in quotes")
		}
		return nil
	}
	if v.Kind() == reflect.Pointer {
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		return d.decode(n, path, v.Elem())
	}
	switch target := v.Addr().Interface().(type) {
	case Unmarshaler:
		return d.place(n, path, target.UnmarshalYAML(func(into any) error {
			return d.decode(n, path, reflect.ValueOf(into).Elem())
		}))
	case encoding.TextUnmarshaler:
		text, err := d.text(n, path, "text")
		if err != nil {
			return err
		}
		return d.place(n, path, target.UnmarshalText([]byte(text)))
	case *time.Duration:
		const want = "a length of time with its unit, such as 10s or 5m"
		text, err := d.text(n, path, want)
		if err != nil {
			return err
		}
		if *target, err = time.ParseDuration(strings.ReplaceAll(text, " ", "")); err != nil {
			return d.errorf(n, path, "want %s", want)
		}
		return nil
	}
	switch v.Kind() {
	case reflect.Interface:
		return d.decodeAny(n, path, v)
	case reflect.Struct:
		return d.decodeStruct(n, path, v)
	case reflect.Map:
		return d.decodeMap(n, path, v)
	case reflect.Slice:
		return d.decodeList(n, path, v)
	}
	return d.decodeScalar(n, path, v)
}

// decodeAny gives the types that encoding/json would.
func (d *decoder) decodeAny(n *node, path string, v reflect.Value) error {
	// JSON is read as JavaScript reads it, and its schemas do hold bounds such as 2^63-1.
	if n.kind == numberKind && !isJSON(d.file) && losesDigits(n.text) {
		return d.errorf(n, path, "a number this long would lose its last digits: put it in quotes")
	}
	value := reflect.New(map[kind]reflect.Type{
		textKind:   reflect.TypeFor[string](),
		numberKind: reflect.TypeFor[float64](),
		boolKind:   reflect.TypeFor[bool](),
		listKind:   reflect.TypeFor[[]any](),
		mapKind:    reflect.TypeFor[map[string]any](),
	}[n.kind]).Elem()
	if err := d.decode(n, path, value); err != nil {
		return err
	}
	v.Set(value)
	return nil
}

func (d *decoder) decodeStruct(n *node, path string, v reflect.Value) error {
	if n.kind != mapKind {
		return d.mismatch(n, path, mapKind)
	}
	keys, fields := fieldsOf(v)
	for i, key := range n.keys {
		at := slices.Index(keys, key)
		if at < 0 {
			hint := Suggest(key, keys)
			if name, _, joined := strings.Cut(key, ":"); joined && slices.Contains(keys, name) {
				hint = "; put a space after the colon"
			}
			return d.errorf(n.items[i], path, "unknown key %s%s", quote(key), hint)
		}
		if err := d.decode(n.items[i], join(path, key), fields[at]); err != nil {
			return err
		}
	}
	return nil
}

func fieldsOf(v reflect.Value) (keys []string, fields []reflect.Value) {
	for i := range v.NumField() {
		field := v.Type().Field(i)
		name, flags, _ := strings.Cut(cmp.Or(field.Tag.Get("yaml"), field.Tag.Get("json")), ",")
		inline := strings.Contains(flags, "inline") || field.Anonymous && name == ""
		switch {
		case inline && field.Type.Kind() == reflect.Struct:
			innerKeys, innerFields := fieldsOf(v.Field(i))
			keys, fields = append(keys, innerKeys...), append(fields, innerFields...)
		case field.IsExported() && name != "-":
			keys, fields = append(keys, cmp.Or(name, strings.ToLower(field.Name))), append(fields, v.Field(i))
		}
	}
	return keys, fields
}

func (d *decoder) decodeMap(n *node, path string, v reflect.Value) error {
	if n.kind != mapKind {
		return d.mismatch(n, path, mapKind)
	}
	v.Set(reflect.MakeMap(v.Type()))
	for i, name := range n.keys {
		item, at := n.items[i], join(path, name)
		key := reflect.New(v.Type().Key())
		unexpanded := decoder{file: d.file}
		if err := unexpanded.decode(&node{kind: textKind, line: item.line, text: name}, path, key.Elem()); err != nil {
			return err
		}
		if v.MapIndex(key.Elem()).IsValid() {
			return d.errorf(item, path, "the key %s is given twice, in two spellings", quote(name))
		}
		value := reflect.New(v.Type().Elem()).Elem()
		if err := d.decode(item, at, value); err != nil {
			return err
		}
		if item.kind == nullKind && value.Kind() != reflect.Interface && value.Kind() != reflect.Struct {
			return d.errorf(item, at, "has no value")
		}
		v.SetMapIndex(key.Elem(), value)
	}
	return nil
}

func (d *decoder) decodeList(n *node, path string, v reflect.Value) error {
	if n.kind != listKind {
		return d.mismatch(n, path, listKind)
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.items), len(n.items)))
	for i, item := range n.items {
		at := path + "[" + strconv.Itoa(i) + "]"
		if item.kind == nullKind && v.Index(i).Kind() != reflect.Interface {
			return d.errorf(item, at, "is empty")
		}
		if err := d.decode(item, at, v.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func join(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}
