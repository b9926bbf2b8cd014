package config

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"webmcp-watcher/internal/gitrepo"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/yamlfile"
	"webmcp-watcher/watcher"
)

// batterySection is a folder, or a place in git.
type batterySection struct {
	Git          string   `yaml:"git"`
	Path         string   `yaml:"path"`
	Ref          string   `yaml:"ref"`
	PullRequests string   `yaml:"pull_requests"`
	Token        deferred `yaml:"token"`
	TokenFile    deferred `yaml:"token_file"`
	SSHKeyFile   string   `yaml:"ssh_key_file"`
	inGit        bool
}

func (b *batterySection) UnmarshalYAML(decode func(any) error) error {
	type section batterySection
	if !isSection(decode) {
		return decode(&b.Path)
	}
	err := decode((*section)(b))
	b.inGit = true
	return err
}

// battery returns a site's battery's folder, and the repo that fills it, if any.
func (l *loader) battery(path string, site siteSection) (string, *watcher.Repo) {
	section := site.Battery
	folder := cmp.Or(section.Path, "battery")
	if !section.inGit {
		return l.path(folder), nil
	}
	switch deployed := section.Ref == watcher.Deployed; {
	case section.Git == "":
		l.fail(path, "needs git, the repository's address; a folder is written as battery: FOLDER")
	case !filepath.IsLocal(folder):
		l.fail(path+".path", "want a folder within the repository, such as battery")
	case section.Ref != "" && !gitrepo.IsRefName(section.Ref):
		l.fail(path+".ref", "want deployed, or the name of a branch, a tag or a commit")
	case deployed && site.Version == nil:
		l.fail(path+".ref", "needs the site's version, which names the commit or tag that is deployed")
	case deployed && !l.file.Sources.Site:
		l.fail(path+".ref", "needs sources.site, which reads the site's version")
	}
	repo := &watcher.Repo{Git: l.remote(path, section), Path: filepath.Clean(folder), Ref: section.Ref}
	// A site that moves to another repository must not keep the old one's battery.
	repo.Git.Dir = filepath.Join(l.config.CacheDir, "git", fmt.Sprintf("%.8x", sha256.Sum256([]byte(site.Name+"\n"+repo.Git.URL))))
	if section.PullRequests != "" && l.config.GitHub != nil {
		var err error
		repo.Pulls, err = l.config.GitHub.Pulls(section.PullRequests)
		l.check(path+".pull_requests", err)
		if github := l.file.GitHub; !github.Token.given && !github.TokenFile.given {
			l.fail(path+".pull_requests", "needs github.token")
		}
	}
	return filepath.Join(repo.Git.Files(), folder), repo
}

// remote resolves a repository's address, and takes any password out of it, since errors show the address.
func (l *loader) remote(path string, section batterySection) *gitrepo.Repo {
	remote := &gitrepo.Repo{URL: section.Git}
	token, err := l.secret(path+".token", section.Token, section.TokenFile)
	l.neededToTest(err)
	if section.SSHKeyFile != "" {
		remote.KeyFile = l.secretPath(section.SSHKeyFile)
		// Under sudo, only now can it be read. If it cannot, ssh says so.
		key, _ := yamlfile.ReadFile(remote.KeyFile)
		remote.Key = secret.String(key)
	}
	if !strings.HasPrefix(strings.ToLower(section.Git), "http:") && !strings.HasPrefix(strings.ToLower(section.Git), "https:") {
		if token != "" {
			l.fail(path, "a token goes with an https:// address; over SSH, give ssh_key_file")
		}
		// As git tells a folder from host:path.
		if host, _, hasColon := strings.Cut(section.Git, ":"); !hasColon || strings.Contains(host, "/") {
			remote.URL = l.path(section.Git)
		}
		return remote
	}
	l.webAddress(path+".git", section.Git)
	address, err := url.Parse(section.Git)
	if err != nil {
		return remote
	}
	user := address.User.Username()
	password, hasPassword := address.User.Password()
	if token == "" && !hasPassword {
		user, password = "", user // https://TOKEN@host
	}
	if token = cmp.Or(token, secret.String(password)); token == "" && l.isGitHub(address) {
		// Where it cannot be read, the github section says so.
		token, _ = l.secret("github.token", l.file.GitHub.Token, l.file.GitHub.TokenFile)
	}
	if token != "" {
		remote.Login = secret.String(cmp.Or(user, "x-access-token")+":") + token
	}
	address.User = nil
	remote.URL = address.String()
	return remote
}

// isGitHub reports whether an address is on the GitHub that github.token is for.
func (l *loader) isGitHub(address *url.URL) bool {
	api, err := url.Parse(cmp.Or(l.file.GitHub.APIURL, "https://api.github.com"))
	return err == nil && address.Scheme == api.Scheme && strings.EqualFold(address.Host, strings.TrimPrefix(api.Host, "api."))
}
