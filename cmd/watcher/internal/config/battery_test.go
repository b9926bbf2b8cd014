package config

import (
	"path/filepath"
	"testing"
)

func TestGitHubsTokenGoesOnlyToGitHub(t *testing.T) {
	for address, want := range map[string]string{
		"https://github.com/team/shop.git":         "x-access-token:for-github",
		"http://github.com/team/shop.git":          "",
		"https://git.example.org/shop.git":         "",
		"https://me:mine@git.example.org/shop.git": "me:mine",
	} {
		c := parse(t, t.TempDir(), "github: {token: for-github}\nsites: [{name: shop, url: 'https://a.example.org/', battery: {git: '"+address+"'}}]")
		equal(t, c.Watcher.Sites[0].Repo.Git.Login.Reveal(), want)
	}
}

func TestAnAppIsBuiltFromTheBatterysCheckout(t *testing.T) {
	c := parse(t, t.TempDir(), `sites: [{name: shop, url: 'https://a.example.org/', battery: {git: ../shop}, upgrade: {npm: [zod], build: [make], dist: dist}}]`)
	site := c.Watcher.Sites[0]
	equal(t, site.App.Dir, filepath.Dir(site.Battery))
	equal(t, site.App.Dir, site.Repo.Git.Files())
}
