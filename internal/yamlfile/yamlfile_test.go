package yamlfile_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"webmcp-watcher/internal/yamlfile"
)

type settings struct {
	Name    string            `json:"name"`
	Count   int               `yaml:"count"`
	On      bool              `json:"on"`
	Timeout time.Duration     `json:"timeout"`
	List    []string          `json:"list"`
	Headers map[string]string `json:"headers"`
	Data    any               `json:"data"`
}

func decode(file, text string, into any) (*yamlfile.Doc, error) {
	return yamlfile.Decode(file, []byte(text), into, yamlfile.Options{LookupEnv: func(name string) (string, bool) {
		value, set := map[string]string{"N": "3", "EMPTY": "", "ODD": "a: ${N} #b"}[name]
		return value, set
	}})
}

func TestValuesAreReadAsWritten(t *testing.T) {
	for text, want := range map[string]string{
		"[1e3, 0x1F, 0o17, -.5, 0, -0, 9007199254740992]":     `[1000,31,15,-0.5,0,0,9007199254740992]`,
		"[1_000, 2026-12-25, 12:30, yes, No, .inf]":           `["1_000","2026-12-25","12:30","yes","No",".inf"]`,
		`[True, ~, null, "1", '007', !!str 2]`:                `[true,null,null,"1","007","2"]`,
		"a: |-\n  12\nb: >\n  x\n  y\n":                       `{"a":"12","b":"x y\n"}`,
		`{1: a, "b:c": null, null: d}`:                        `{"1":"a","b:c":null,"null":"d"}`,
		"---\na: 1\n...\n":                                    `{"a":1}`,
		"a: &a {x: 1, y: 1}\nb: {y: 2, <<: *a}":               `{"a":{"x":1,"y":1},"b":{"x":1,"y":2}}`,
		"- &x 1\n- &y [*x, &z 3]\n- &x 2\n- &z 4\n- *y\n- *z": `[1,[1,3],2,4,[1,3],4]`,
	} {
		var value any
		_, err := decode("f.yaml", text, &value)
		if got, _ := json.Marshal(value); err != nil || string(got) != want {
			t.Errorf("%s\nwant %s\n got %s, %v", text, want, got, err)
		}
	}
}

func TestFieldsKeepTheirDefaultsAndTakeVariables(t *testing.T) {
	got := settings{On: true, Name: "default"}
	_, err := decode("f.yaml", "name:\ncount: ${N}\ntimeout: 1m 30s\nlist: [007, 1.10, '${ODD}', '${EMPTY:-d}', '${UNSET:-}', '$${N} $pattern']\n", &got)
	want := settings{On: true, Name: "default", Count: 3, Timeout: 90 * time.Second, List: []string{"007", "1.10", "a: ${N} #b", "d", "", "${N} $pattern"}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestAMistakeNamesItsLineAndNeverItsValue(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"on: true\nnme: s3cret", `f.yaml:2: unknown key "nme"; did you mean "name"?`},
		{"count: s3cret", "f.yaml:1: count: want a whole number, got text"},
		{"count: 1.0", "f.yaml:1: count: want a whole number, with no decimal point"},
		{"count: 99999999999999999999", "f.yaml:1: count: want a whole number, within range"},
		{"list: s3cret", "f.yaml:1: list: want a list, got text"},
		{"list:\n  - a\n  -\n", "f.yaml:3: list[1]: is empty"},
		{"name: [s3cret]", "f.yaml:1: name: want text, got a list; text that starts with [ or { goes in quotes"},
		{"name: #s3cret", "f.yaml:1: name: has no value, because # starts a comment; put the value in quotes"},
		{"name: ${UNSET}", "f.yaml:1: name: the environment variable UNSET is not set"},
		{"name: ${s3cret", "f.yaml:1: name: write a variable as ${NAME} or ${NAME:-default}, and a literal ${ as $${"},
		{"name: *s3cret", "f.yaml:1: an alias has no anchor above it; put a value that starts with * in quotes"},
		{"data: &a [*a]", "f.yaml:1: an alias has no anchor above it; put a value that starts with * in quotes"},
		{"name: !s3cret x", "f.yaml:1: tags are not supported; put a value that starts with ! in quotes"},
		{"name: @s3cret", "f.yaml:1: not valid YAML: put a value that starts with @ or ` in quotes"},
		{`name: "\s3cret"`, "f.yaml:1: not valid YAML: a backslash in double quotes starts an escape; use single quotes"},
		{"headers:\n  Token:\n", "f.yaml:2: headers.Token: has no value"},
		{"data: 12345678901234567890", "f.yaml:1: data: a number this long would lose its last digits: put it in quotes"},
		{"```yaml\nname: s3cret\n```", "f.yaml:1: not valid YAML: remove the ``` lines around the text"},
		{"name:\u00a0s3cret\non: true", "f.yaml:1: not valid YAML: replace the no-break space on this line with a plain one"},
		{"data: {a:\u00a01}", "f.yaml:1: replace the no-break space on this line with a plain one"},
		{"```json\n{}\n```", "f.json:1: not valid JSON: remove the ``` lines around the text"},
		{"{\n\"name\": “s3cret”}", "f.json:2: not valid JSON: replace the curly quotes on this line with straight ones"},
		{"{\n\"on\": true\n\"name\": \"s3cret\"}", "f.json:3: not valid JSON: look for a missing comma, colon, bracket or double quote"},
		{"{\"list\": [\n\"a\",\n{}]}", "f.json:3: list[1]: want text, got keys and values; text that starts with [ or { goes in quotes"},
	} {
		file, _, _ := strings.Cut(c.want, ":")
		if _, err := decode(file, c.text, new(settings)); fmt.Sprint(err) != c.want {
			t.Errorf("%s\nwant %s\n got %v", c.text, c.want, err)
		}
	}
}

// Without its limit, each of these would outlast the test's deadline or exhaust the stack.
func TestInputPastALimitIsRefused(t *testing.T) {
	bomb, textBomb := "a0: &a0 x\n", "a0: &a0 "+strings.Repeat("x", 10_000)+"\n"
	for i := 1; i < 30; i++ {
		level := fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
		bomb, textBomb = bomb+level, textBomb+level
	}
	var indented strings.Builder
	for i := range 200 {
		indented.WriteString(strings.Repeat(" ", i) + "a:\n")
	}
	for _, c := range []struct{ text, want string }{
		{strings.Repeat(" ", yamlfile.MaxSize+1), "f.yaml: is larger than the limit of 2 MiB"},
		{bomb, "f.yaml:1: holds too many values, counting each use of an alias"},
		{textBomb, "f.yaml:1: holds too many values, counting each use of an alias"},
		{strings.Repeat("-\n", 50_000), "f.yaml:40001: holds more than the limit of 40000 keys, values and punctuation marks"},
		{strings.Repeat("[", 10_000), "f.yaml:1: values are nested more than 100 deep"},
		{strings.Repeat("- ", 10_000), "f.yaml:1: values are nested more than 100 deep"},
		{indented.String(), "f.yaml:102: values are nested more than 100 deep"},
		{strings.Repeat("[", 101) + strings.Repeat("]", 101), "f.json:1: values are nested more than 100 deep"},
		{strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000), "f.json:1: values are nested more than 100 deep"},
	} {
		file, _, _ := strings.Cut(c.want, ":")
		if _, err := decode(file, c.text, new(any)); fmt.Sprint(err) != c.want {
			t.Errorf("want %s\n got %v", c.want, err)
		}
	}
}

func TestLaterErrorsFindTheirLine(t *testing.T) {
	doc, err := decode("f.yaml", "a:\n  - x: 1 # note\n  - b.c:\n      d: main #done\n    b:\n", new(any))
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"a[0].x": "2 true false", "a[1].b.c.d": "4 true true", "a[1].b": "5 true false", "a[0].y": "2 false false", "a[2]": "1 false false",
	} {
		placed, _ := errors.AsType[*yamlfile.Error](doc.Errorf(path, "wrong"))
		if got := fmt.Sprint(placed.Line, doc.Has(path), doc.CutByComment(path)); got != want {
			t.Errorf("%s: want line, presence and cut %s, got %s", path, want, got)
		}
	}
}

func TestOnlyRegularFilesAreRead(t *testing.T) {
	dir := t.TempDir()
	if _, err := yamlfile.ReadFile(dir); fmt.Sprint(err) != dir+": is not a regular file" {
		t.Error(err)
	}
	if _, err := yamlfile.Load(filepath.Join(dir, "absent"), new(any), yamlfile.Options{}); !errors.Is(err, fs.ErrNotExist) {
		t.Error(err)
	}
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{"a: &a [1, {b: !!str 2}]\n<<: {c: *a}\n", `{"a": [1e400, "\u0000"]}`, "? [a]\n: |\n x\n", "\xff\xfea"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, file := range []string{"f.yaml", "f.json"} {
			_, err := decode(file, text, new(any))
			if _, ok := errors.AsType[*yamlfile.Error](err); err != nil && !ok {
				t.Errorf("%T: %[1]v", err)
			}
		}
	})
}
