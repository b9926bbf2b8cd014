package confine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// grant opens one file, or one folder with all that is in it.
type grant struct {
	path       string
	dir, write bool
}

// systemPaths are patterns. /etc is opened piece by piece, since secrets are kept there too.
// /proc is safe because Landlock closes the environment, memory and files of every process
// outside the confinement.
func systemPaths() []string {
	return []string{
		"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/proc",
		"/sys/devices/system/cpu", "/sys/fs/cgroup", "/sys/kernel/mm",
		"/etc/ld.so.*", "/etc/alternatives", "/etc/localtime", "/etc/os-release", "/etc/passwd", "/etc/group",
		"/etc/resolv.conf", "/etc/hosts", "/etc/host.conf", "/etc/nsswitch.conf", "/etc/gai.conf", "/etc/services", "/etc/protocols",
		"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/ca-certificates", "/etc/crypto-policies",
		"/etc/pki/ca-trust", "/etc/pki/tls/certs", "/etc/pki/tls/openssl.cnf",
		"/etc/mime.types", "/etc/gitconfig", "/etc/npmrc", "/etc/pip.conf", "/etc/python3*", "/etc/java*",
	}
}

// toolchain is a folder of programs and the parts beside it that they load. The folder above is
// often too much: ~/.cargo holds credentials, and ~/.local everything.
func toolchain(bin string) []string {
	root := filepath.Dir(bin)
	if _, err := os.Stat(filepath.Join(root, "go.env")); err == nil {
		return []string{root}
	}
	// A package from npm, such as pnpm, keeps its code wherever it likes.
	if filepath.Base(bin) == "bin" && filepath.Base(filepath.Dir(root)) == "node_modules" {
		return []string{root}
	}
	paths := []string{bin}
	for _, part := range []string{"lib", "lib64", "libexec", "include", "versions", "pyvenv.cfg"} {
		paths = append(paths, filepath.Join(root, part))
	}
	return paths
}

func (p Policy) grants(program string) ([]grant, error) {
	var denied []string
	for _, path := range p.Deny {
		denied = append(denied, resolve(path))
	}

	var readable []string
	for _, pattern := range systemPaths() {
		matches, _ := filepath.Glob(pattern) // the patterns are well formed
		readable = append(readable, matches...)
	}
	for _, bin := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(bin) {
			readable = append(readable, toolchain(resolve(bin))...)
		}
	}
	if program = resolve(program); filepath.Base(filepath.Dir(program)) == "bin" {
		readable = append(readable, toolchain(filepath.Dir(program))...)
	}
	readable = append(readable, program, os.Getenv("SSL_CERT_FILE"), os.Getenv("SSL_CERT_DIR"), os.Getenv("NODE_EXTRA_CA_CERTS"))

	var grants []grant
	for _, path := range readable {
		if !filepath.IsAbs(path) {
			continue
		}
		path = resolve(path)
		if !slices.ContainsFunc(denied, func(closed string) bool { return within(path, closed) }) {
			found, _ := around(path, false, denied) // most machines lack most of these
			grants = append(grants, found...)
		}
	}
	for _, device := range []string{"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"} {
		found, _ := around(device, true, denied)
		grants = append(grants, found...)
	}
	for i, path := range slices.Concat(p.ReadWrite, p.ReadOnly) {
		found, err := around(resolve(path), i < len(p.ReadWrite), denied)
		if err != nil {
			return nil, err
		}
		grants = append(grants, found...)
	}
	return grants, nil
}

// around grants all of path but what is denied within it. Landlock can only allow, so a folder
// on the way to something denied is replaced by its other entries.
func around(path string, write bool, denied []string) ([]grant, error) {
	if slices.Contains(denied, path) {
		return nil, nil
	}
	info, err := os.Lstat(path)
	// A link is judged by where it leads; granting it would grant that place.
	if err != nil || info.Mode()&os.ModeSymlink != 0 {
		return nil, err
	}
	if !info.IsDir() || !slices.ContainsFunc(denied, func(closed string) bool { return within(closed, path) }) {
		return []grant{{path, info.IsDir(), write}}, nil
	}
	entries, err := os.ReadDir(path)
	var grants []grant
	for _, entry := range entries {
		found, _ := around(filepath.Join(path, entry.Name()), write, denied) // what cannot be seen stays closed
		grants = append(grants, found...)
	}
	return grants, err
}

// resolve follows the links in as much of a path as exists.
func resolve(path string) string {
	path = filepath.Clean(path)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}

func within(path, root string) bool {
	return path == root || strings.HasPrefix(path, strings.TrimSuffix(root, "/")+"/")
}
