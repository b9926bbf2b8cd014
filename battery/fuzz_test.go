package battery

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"webmcp-watcher/internal/yamlfile"
)

// A battery is read, or refused with the name of its bad file.
func FuzzRead(f *testing.F) {
	example := func(name string) string {
		text, err := os.ReadFile(filepath.Join("..", "example", "battery", name))
		if err != nil {
			f.Fatal(err)
		}
		return string(text)
	}
	f.Add(example(contractFile), example(casesFile), example(driverFile))
	f.Add(`{"mcp": {"a": {}}, "mcp_protocols": ["2025-11-25"]}`, "- {id: c1, tool: a, save: {b: .c}, expect: {content: [text]}}\n", "")
	f.Fuzz(func(t *testing.T, contract, cases, driver string) {
		dir := t.TempDir()
		for name, text := range map[string]string{contractFile: contract, casesFile: cases, driverFile: driver} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := Read(dir); err != nil && !errors.As(err, new(*yamlfile.Error)) {
			t.Errorf("the error names no file: %v", err)
		}
	})
}
