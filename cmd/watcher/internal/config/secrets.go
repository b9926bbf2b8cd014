package config

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/yamlfile"
)

// deferred is a secret, or the name of its file. A variable that is not set is kept as its error
// instead of failing the load: most commands need few of the secrets that the daemon has.
type deferred struct {
	given bool
	text  secret.String
	unset error
}

func (d *deferred) UnmarshalYAML(decode func(any) error) error {
	d.given = true
	err := decode(&d.text)
	if mistake, ok := errors.AsType[*yamlfile.Error](err); ok && strings.HasSuffix(mistake.Cause, " is not set") {
		d.unset = err
		return nil
	}
	return err
}

// secret returns the secret at a path, given there or by its _file twin.
// The error says that it cannot be read here and now; a mistake in the config fails the load.
func (l *loader) secret(path string, value, file deferred) (secret.String, error) {
	if value.given && file.given {
		l.fail(path+"_file", "give %s or its _file twin, not both", path[strings.LastIndex(path, ".")+1:])
	}
	if file.given {
		return l.secretFile(path+"_file", file)
	}
	return secret.String(strings.TrimSpace(value.text.Reveal())), value.unset
}

func (l *loader) secretFile(path string, file deferred) (secret.String, error) {
	if file.unset != nil {
		return "", file.unset
	}
	name := l.secretPath(file.text.Reveal())
	text, err := yamlfile.ReadFile(name)
	if err == nil {
		text, err = yamlfile.Text(name, text)
	}
	if mistake, ok := errors.AsType[*yamlfile.Error](err); ok {
		// The name is left out: it is the secret itself when that was given to the wrong twin.
		return "", l.doc.Errorf(path, "the file %s", mistake.Cause)
	}
	value := strings.TrimSpace(string(text))
	if value == "" {
		return "", l.doc.Errorf(path, "the file is empty")
	}
	return secret.String(value), nil
}

// secretPath finds a file that holds a secret, and keeps it from newly published code.
func (l *loader) secretPath(written string) string {
	name := l.path(written)
	if dir := l.env("CREDENTIALS_DIRECTORY"); dir != "" && !filepath.IsAbs(written) {
		// Given a folder, systemd names each credential FOLDER_FILE.
		flat := strings.ReplaceAll(filepath.Clean(written), "/", "_")
		if credential := filepath.Join(dir, flat); exists(credential) {
			name = credential
		}
	}
	l.private = append(l.private, name)
	return name
}

// secrets reads the named secrets that testing a site takes, such as its headers.
func (l *loader) secrets(path string, values, files map[string]deferred) map[string]secret.String {
	if len(values)+len(files) == 0 {
		return nil
	}
	all := map[string]secret.String{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		value := values[name]
		if !value.given {
			l.fail(path+"."+name, "has no value")
		}
		l.neededToTest(value.unset)
		all[name] = value.text
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		at := path + "_file." + name
		if _, twice := all[name]; twice {
			l.fail(at, "is also given in %s", path)
		}
		value, err := l.secretFile(at, files[name])
		l.neededToTest(err)
		all[name] = value
	}
	return all
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
