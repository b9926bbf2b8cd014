package battery

import (
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/internal/yamlfile"
)

// publishedSchemas returns the schemas of docs/schemas by the name of the file that each is for.
func publishedSchemas(t *testing.T) map[string]*jsonschema.Schema {
	t.Helper()
	compiler, schemas := jsonschema.NewCompiler(), map[string]*jsonschema.Schema{}
	for _, name := range []string{contractFile, casesFile, driverFile, knownFile} {
		schema, err := compiler.Compile("../docs/schemas/" + strings.TrimSuffix(name, filepath.Ext(name)) + ".schema.json")
		if err != nil {
			t.Fatal(err)
		}
		schemas[name] = schema
	}
	return schemas
}

func document(name string, text []byte) (value any, err error) {
	_, err = yamlfile.Decode(name, text, &value, yamlfile.Options{})
	return value, err
}

func TestSchemasAcceptEveryBatteryInTheRepository(t *testing.T) {
	schemas := publishedSchemas(t)
	for _, dir := range []string{format1Fixture, kitFixture, "../example/battery", "../example/battery-full", "../example/testdata/shop/battery"} {
		f, err := readFolder(dir)
		if err != nil {
			t.Fatal(err)
		}
		for name, file := range f.files {
			if value, err := document(name, file.text); err != nil {
				t.Error(err)
			} else if schemas[name] != nil {
				if err := schemas[name].Validate(value); err != nil {
					t.Errorf("%s: %v", f.path(name), err)
				}
			}
		}
	}
}

func TestSchemasRefuseMalformedFiles(t *testing.T) {
	schemas := publishedSchemas(t)
	for _, bad := range badFiles(t, "malformed.txtar") {
		if value, err := document(bad.name, []byte(bad.text)); err == nil && schemas[bad.name].Validate(value) == nil {
			t.Errorf("the schema accepts %s", bad.title)
		}
	}
}

// eachEdit calls try with each small edit of a document made in place, and then undoes it.
func eachEdit(value any, try func()) {
	replace := func(old any, set func(any)) {
		for _, other := range []any{nil, 7.0, "X", []any{}, map[string]any{}} {
			set(other)
			try()
		}
		set(old)
		eachEdit(old, try)
	}
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			replace(item, func(other any) { value[i] = other })
		}
	case map[string]any:
		for _, key := range sortedKeys(value) {
			item := value[key]
			delete(value, key)
			try()
			value[key+"x"] = item
			try()
			delete(value, key+"x")
			replace(item, func(other any) { value[key] = other })
		}
	}
}

func TestSchemasAgreeWithTheLoaderOnEverySmallEdit(t *testing.T) {
	aboutShape := regexp.MustCompile(`unknown (key|mode|surface|answer|operator)|, got (text|a number|a list|keys)`)
	f, err := readFolder(format1Fixture)
	if err != nil {
		t.Fatal(err)
	}
	whole := copyOf(t, format1Fixture).load()
	for name, schema := range publishedSchemas(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			value, err := document(name, f.files[name].text)
			if err != nil {
				t.Fatal(err)
			}
			eachEdit(value, func() {
				text := match.JSON(value)
				loaderErr, schemaErr := loadOne(*whole, name, text), schema.Validate(value)
				if loaderErr == nil && schemaErr != nil {
					t.Errorf("only the loader accepts %s\n%v", text, schemaErr)
				}
				if loaderErr != nil && schemaErr == nil && aboutShape.MatchString(loaderErr.Error()) {
					t.Errorf("only the schema accepts %s\n%v", text, loaderErr)
				}
			})
		})
	}
}

// loadOne reads JSON in place of one file of a battery, which is quicker than reading them all.
func loadOne(b Battery, name, text string) error {
	const as = "edited.json"
	f := folder{files: map[string]file{as: {text: []byte(text)}}}
	switch name {
	case contractFile:
		b.Contract = Contract{}
		return f.decode(as, &b.Contract, b.Contract.validate)
	case casesFile:
		return f.decode(as, &b.Cases, func(v *validator) { b.validateCases(v, ownKeys) })
	case driverFile:
		b.Driver = Driver{}
		return f.decode(as, &b.Driver, b.validateDriver)
	}
	return f.decode(as, &b.Known, b.validateKnown)
}

// The edits above reach only the keys that format1 has, and it never gains one.
func TestSchemasHaveEveryKeyOfTheLoader(t *testing.T) {
	var offered [][]string
	for _, name := range []string{"contract", "cases", "driver", "known"} {
		schema := fromJSON[any](t, scratch{t, "../docs/schemas"}.read(name+".schema.json"))
		eachObject("", schema, func(path string, object map[string]any) {
			if strings.HasSuffix(path, ".properties") {
				offered = append(offered, slices.Sorted(maps.Keys(object)))
			}
		})
	}
	for _, section := range []any{
		Contract{}, FrozenTool{}, Route{}, Lifecycle{}, Teardown{}, Case{}, KnownDifference{},
		Driver{}, Person{}, Observation{}, Probe{}, Step{}, Fill{}, Select{}, Check{}, Press{}, See{},
	} {
		var keys []string
		for field := range reflect.TypeOf(section).Fields() {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
				keys = append(keys, key)
			}
		}
		slices.Sort(keys)
		if !slices.ContainsFunc(offered, func(other []string) bool { return slices.Equal(keys, other) }) {
			t.Errorf("no schema has the keys of %T: %v", section, keys)
		}
	}
}
