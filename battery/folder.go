package battery

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"webmcp-watcher/internal/yamlfile"
)

// The files of a battery folder.
const (
	contractFile = "contract.json"
	casesFile    = "cases.yaml"
	driverFile   = "driver.yaml"
	knownFile    = "known.yaml"
	sealFile     = "FROZEN"
	logFile      = "freezes.json"

	kitContractFile = "contrato.json"
	kitCasesFile    = "casos.json"
	kitSealFile     = "CONGELADA"
)

// folder holds a battery's files, each read once, so that what is run is what was hashed.
type folder struct {
	dir   string
	kit   bool
	names []string        // all that is in the folder
	files map[string]file // those that a seal covers
}

type file struct {
	raw  []byte
	text []byte // UTF-8, LF, no BOM
}

func readFile(path string) (file, error) {
	raw, err := yamlfile.ReadFile(path)
	if err != nil {
		return file{}, err
	}
	text, err := yamlfile.Text(path, raw)
	return file{raw: raw, text: text}, err
}

func readFolder(dir string) (*folder, error) {
	entries, err := os.ReadDir(dir)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, &yamlfile.Error{File: dir, Cause: "cannot be read as a battery folder: " + pathErr.Err.Error(), Err: err}
	} else if err != nil {
		return nil, err
	}
	f := &folder{dir: dir, files: map[string]file{}}
	for _, entry := range entries {
		f.names = append(f.names, entry.Name())
	}
	f.kit = f.has(kitContractFile) && !f.has(contractFile)
	if err := f.checkNames(); err != nil {
		return nil, err
	}
	for _, name := range f.sealedNames() {
		if f.has(name) {
			if f.files[name], err = readFile(f.path(name)); err != nil {
				return nil, err
			}
		}
	}
	return f, nil
}

// noContract leads with the way that works here, since init refuses a folder that has a config or a battery.
const noContract = `is missing: write {"webmcp": {"TOOL": {}}} in it, with the name of one of the page's tools ("mcp" for a server's), ` +
	"and `watcher freeze --capture --reason TEXT` fills in the rest. Or start again with `watcher init` in an empty folder"

// checkNames refuses a file that looks like part of the battery but would not be read:
// with a cases.yml, a run would pass on the contract alone.
func (f *folder) checkNames() error {
	meant := map[string]string{
		"contract": f.contractName(), "contrato": f.contractName(),
		"cases": f.casesName(), "case": f.casesName(), "casos": f.casesName(),
		"driver": driverFile, "drivers": driverFile, "known": knownFile,
	}
	for _, name := range f.names {
		stem, extension, _ := strings.Cut(strings.TrimSuffix(strings.ToLower(name), ".txt"), ".")
		if right := meant[stem]; right != "" && name != right && slices.Contains([]string{"json", "yaml", "yml"}, extension) {
			return &yamlfile.Error{File: f.path(name), Cause: "would not be read, since this battery's file is " + right + ": rename it or move it away"}
		}
	}
	if !f.has(f.contractName()) {
		return &yamlfile.Error{File: f.path(contractFile), Cause: noContract, Err: fs.ErrNotExist}
	}
	if f.kit && !f.has(kitCasesFile) {
		return &yamlfile.Error{File: f.path(kitCasesFile), Cause: "is missing: a battery in the kit's format needs it", Err: fs.ErrNotExist}
	}
	return nil
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f *folder) has(name string) bool { return slices.Contains(f.names, name) }

func (f *folder) contractName() string {
	if f.kit {
		return kitContractFile
	}
	return contractFile
}

func (f *folder) casesName() string {
	if f.kit {
		return kitCasesFile
	}
	return casesFile
}

func (f *folder) sealedNames() []string {
	return []string{f.casesName(), f.contractName(), driverFile, knownFile}
}
