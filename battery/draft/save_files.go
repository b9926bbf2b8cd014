package draft

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/yamlfile"
)

const (
	casesName  = "cases.yaml"
	driverName = "driver.yaml"

	savedCasesIntro = "# Each case calls one tool. They run in order, on one page or one server session.\n"
)

// Addition is some lines that were put into a battery.
type Addition struct {
	// Where names the file, and the case if an earlier one was added to.
	Where string   `json:"where"`
	Lines []string `json:"lines"`
}

// field is a key with JSON, or with further fields, which keep their order.
type field struct {
	key   string
	value any
}

func (f field) flow() string { return Quote(f.key) + ": " + flowOf(f.value) }

func flowOf(value any) string {
	fields, ordered := value.([]field)
	if !ordered {
		return flow(value)
	}
	var parts []string
	for _, f := range fields {
		parts = append(parts, f.flow())
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

func (f field) lines(indent string) []string {
	fields, ordered := f.value.([]field)
	if !ordered {
		return block(indent, f.key, f.value)
	}
	lines := []string{indent + Quote(f.key) + ":"}
	for _, inner := range fields {
		lines = append(lines, inner.lines(indent+"  ")...)
	}
	return lines
}

// batteryEdit holds additions to a battery's files until they are known to be valid.
type batteryEdit struct {
	dir           string
	cases, driver *yamlfile.Editor
	driverChanged bool
	additions     []Addition
}

func editBattery(dir string) (*batteryEdit, error) {
	edit := func(name, ifMissing string) (*yamlfile.Editor, error) {
		file := filepath.Join(dir, name)
		data, err := yamlfile.ReadFile(file)
		if errors.Is(err, fs.ErrNotExist) {
			data = []byte(ifMissing)
		} else if err != nil {
			return nil, err
		}
		return yamlfile.Edit(file, data)
	}
	cases, casesErr := edit(casesName, savedCasesIntro)
	driver, driverErr := edit(driverName, "")
	return &batteryEdit{dir: dir, cases: cases, driver: driver}, cmp.Or(casesErr, driverErr)
}

func (e *batteryEdit) addCase(fields []field) error {
	var lines []string
	for _, f := range fields {
		lines = append(lines, f.lines("  ")...)
	}
	lines[0] = "-" + lines[0][1:]
	e.additions = append(e.additions, Addition{casesName, lines})
	return e.cases.Add(yamlfile.Addition{Block: lines, Flow: flowOf(fields)})
}

func (e *batteryEdit) addToDriver(section string, fields ...field) error {
	e.driverChanged = e.driverChanged || len(fields) > 0
	return e.addUnder(e.driver, driverName, nil, section, fields...)
}

// addUnder puts fields into a section at a path, and makes the section if there is none.
func (e *batteryEdit) addUnder(file *yamlfile.Editor, where string, path []string, section string, fields ...field) error {
	if len(fields) == 0 {
		return nil
	}
	whole, inSection := field{section, fields}, append(slices.Clone(path), section)
	e.additions = append(e.additions, Addition{where, whole.lines("")})
	if !file.Has(inSection...) {
		return file.Add(yamlfile.Addition{Block: whole.lines(""), Flow: whole.flow()}, path...)
	}
	for _, f := range fields {
		if err := file.Add(yamlfile.Addition{Block: f.lines(""), Flow: f.flow()}, inSection...); err != nil {
			return err
		}
	}
	return nil
}

// validate reads a copy of the battery with the additions in it.
func (e *batteryEdit) validate() error {
	dir, err := os.MkdirTemp("", "watcher-case-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	contract, err := yamlfile.ReadFile(filepath.Join(e.dir, "contract.json"))
	if err == nil {
		err = writeFiles(dir, map[string]string{"contract.json": string(contract), casesName: string(e.cases.Bytes()), driverName: string(e.driver.Bytes())})
	}
	if err == nil {
		_, err = battery.Read(dir)
	}
	if mistake, ok := errors.AsType[*yamlfile.Error](err); ok {
		mistake.File = filepath.Join(e.dir, filepath.Base(mistake.File))
		return fmt.Errorf("the case would not be valid: %w", mistake)
	}
	return err
}

// save writes the driver first, since a case is not valid without what it uses there.
func (e *batteryEdit) save() error {
	if e.driverChanged {
		if err := replaceFile(filepath.Join(e.dir, driverName), e.driver.Bytes()); err != nil {
			return err
		}
	}
	return replaceFile(filepath.Join(e.dir, casesName), e.cases.Bytes())
}

// replaceFile writes whole or not at all, and through a link.
func replaceFile(file string, data []byte) error {
	if target, err := filepath.EvalSymlinks(file); err == nil {
		file = target
	}
	return renameio.WriteFile(file, data, 0o644, renameio.WithTempDir(filepath.Dir(file)), renameio.WithExistingPermissions())
}
