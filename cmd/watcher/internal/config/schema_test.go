package config

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"webmcp-watcher/internal/yamlfile"
)

const (
	top        = "../../../../"
	schemaFile = top + "docs/schemas/config.schema.json"
)

func TestTheSchemaJudgesFilesAsTheLoaderDoes(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(schemaFile)
	if err != nil {
		t.Fatal(err)
	}
	validate := func(text string) error {
		var value any
		if _, err := yamlfile.Decode(LocalFile, []byte(text), &value, yamlfile.Options{}); err != nil {
			return err
		}
		return schema.Validate(value)
	}
	good := []string{oneSite + "listen: false", oneSite + "listen: localhost:9470", oneSite + "concurrency: ${N:-2}"}
	for _, file := range []string{"testdata/full.yaml", top + "config.yaml", top + "systemd/config.yaml"} {
		good = append(good, read(t, file))
	}
	for _, text := range append(good, manualExamples(t)...) {
		parse(t, t.TempDir(), text, "PREVIEW_URL", "https://a.example.org/")
		if err := validate(text); err != nil {
			t.Errorf("the schema refuses\n%s\n%v", text, err)
		}
	}
	for _, bad := range badFiles {
		if bad.schema && validate(bad.text) == nil {
			t.Errorf("the schema accepts\n%s", bad.text)
		}
	}
}

// manualExamples are the YAML blocks of the manual that list sites.
func manualExamples(t *testing.T) (examples []string) {
	for _, page := range []string{"config.md", "ci.md"} {
		for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(read(t, filepath.Join(top, "docs", page)), -1) {
			if strings.Contains("\n"+block[1], "\nsites:") {
				examples = append(examples, block[1])
			}
		}
	}
	if len(examples) == 0 {
		t.Fatal("the manual has no example")
	}
	return examples
}

type schemaNode struct {
	Ref                     string `json:"$ref"`
	Description             string
	Properties, Definitions map[string]schemaNode
	Items                   *schemaNode
	AllOf, AnyOf            []schemaNode
}

// keys records each key below n, and whether it or the definition that it refers to has a description.
func (n schemaNode) keys(root schemaNode, path string, into map[string]bool) {
	others := slices.Concat(n.AllOf, n.AnyOf)
	if n.Ref != "" {
		others = append(others, root.Definitions[filepath.Base(n.Ref)])
	}
	if n.Items != nil {
		others = append(others, *n.Items)
	}
	for _, other := range others {
		other.keys(root, path, into)
	}
	for key, property := range n.Properties {
		into[path+key] = property.Description != "" || root.Definitions[filepath.Base(property.Ref)].Description != ""
		property.keys(root, path+key+".", into)
	}
}

func loaderKeys(t reflect.Type, path string, into map[string]bool) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		loaderKeys(t.Elem(), path, into)
	case reflect.Struct:
		for field := range t.Fields() {
			switch key := field.Tag.Get("yaml"); {
			case key == ",inline", field.Name == "value":
				loaderKeys(field.Type, path, into)
			case key != "":
				into[path+key] = true
				loaderKeys(field.Type, path+key+".", into)
			}
		}
	}
}

func TestTheSchemaDescribesEveryKey(t *testing.T) {
	var root schemaNode
	if err := json.Unmarshal([]byte(read(t, schemaFile)), &root); err != nil {
		t.Fatal(err)
	}
	inSchema, inLoader := map[string]bool{}, map[string]bool{}
	root.keys(root, "", inSchema)
	loaderKeys(reflect.TypeFor[file](), "", inLoader)
	equal(t, slices.Sorted(maps.Keys(inSchema)), slices.Sorted(maps.Keys(inLoader)))

	for path, described := range inSchema {
		if !described {
			t.Errorf("the schema does not describe %s", path)
		}
	}
}
