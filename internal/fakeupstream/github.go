package fakeupstream

import (
	"crypto/sha1"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"
)

// GitHub holds the spec repo, the MCP protocol's repo, and any repo that is given tags.
type GitHub struct {
	*Server
	token string
	// echoesClock makes the token's expiry the time of the reply.
	echoesClock bool

	specRepo    string
	formerNames []string
	specPath    string
	head        *commit
	commits     map[string]*commit
	clock       time.Time

	tags      map[string][]string
	protocols []string
}

type commit struct {
	sha, message string
	date         time.Time
	parent       *commit
	files        map[string]string
	// renamedFrom maps a new path to its old one.
	renamedFrom map[string]string
}

// ancestry is the commit and all before it, newest first.
func (c *commit) ancestry() []*commit {
	var line []*commit
	for ; c != nil; c = c.parent {
		line = append(line, c)
	}
	return line
}

func (c *commit) touches(path string) bool {
	text, exists := c.files[path]
	if c.parent == nil {
		return exists
	}
	before, existed := c.parent.files[path]
	return exists != existed || text != before
}

func newGitHub(t testing.TB) *GitHub {
	g := &GitHub{
		Server: newServer(t), specRepo: SpecRepo, specPath: specPath,
		commits: map[string]*commit{}, tags: map[string][]string{},
		clock: time.Date(2026, 10, 16, 12, 0, 0, 0, time.UTC),
	}
	g.route()
	return g
}

// SetDate dates the next commit. The first is of 2026-10-16, and each is a day after the one before.
func (g *GitHub) SetDate(date time.Time) {
	defer g.lock()()
	g.clock = date
}

// Commit changes the spec's text, and returns the commit's id.
func (g *GitHub) Commit(title, text string) string {
	defer g.lock()()
	return g.add(title, func(c *commit) { c.files[g.specPath] = text })
}

// CommitFile changes another file of the spec repo.
func (g *GitHub) CommitFile(title, path, text string) string {
	defer g.lock()()
	return g.add(title, func(c *commit) { c.files[path] = text })
}

// ForcePush replaces the branch's last commit with one that has this text.
func (g *GitHub) ForcePush(title, text string) string {
	defer g.lock()()
	g.head = g.head.parent
	return g.add(title, func(c *commit) { c.files[g.specPath] = text })
}

// Rewind drops the branch's last commit.
func (g *GitHub) Rewind() {
	defer g.lock()()
	g.head = g.head.parent
}

// CollectGarbage forgets the commits that are no longer on the branch.
func (g *GitHub) CollectGarbage() {
	defer g.lock()()
	line := g.head.ancestry()
	maps.DeleteFunc(g.commits, func(_ string, c *commit) bool { return !slices.Contains(line, c) })
}

// RenameFile moves the spec within its repo, or deletes it if path is "".
func (g *GitHub) RenameFile(path string) string {
	defer g.lock()()
	return g.add("Move the spec", func(c *commit) {
		if path != "" {
			c.files[path], c.renamedFrom[path] = c.files[g.specPath], g.specPath
		}
		delete(c.files, g.specPath)
		g.specPath = path
	})
}

// RenameRepo moves the spec repo; its former names redirect.
func (g *GitHub) RenameRepo(name string) {
	defer g.lock()()
	g.formerNames, g.specRepo = append(g.formerNames, g.specRepo), name
}

// Tag adds tags to a repo, which it creates if need be.
func (g *GitHub) Tag(repo string, names ...string) {
	defer g.lock()()
	g.tags[repo] = append(g.tags[repo], names...)
}

// Untag deletes a tag.
func (g *GitHub) Untag(repo, name string) {
	defer g.lock()()
	g.tags[repo] = slices.DeleteFunc(g.tags[repo], func(tag string) bool { return tag == name })
}

// ReleaseProtocol adds a folder to the MCP repo's schema/.
func (g *GitHub) ReleaseProtocol(version string) {
	defer g.lock()()
	g.protocols = append(g.protocols, version)
}

// RequireToken answers 401 to requests without this token.
func (g *GitHub) RequireToken(token string) {
	defer g.lock()()
	g.token = token
}

// MisreportExpiry gives the present time as the token's expiry, as GitHub has done for fine-grained tokens.
func (g *GitHub) MisreportExpiry() {
	defer g.lock()()
	g.echoesClock = true
}

func (g *GitHub) add(message string, edit func(*commit)) string {
	c := &commit{message: message, date: g.clock, parent: g.head, files: map[string]string{}, renamedFrom: map[string]string{}}
	if g.head != nil {
		maps.Copy(c.files, g.head.files)
		c.sha = g.head.sha
	}
	edit(c)
	c.sha = hashOf(fmt.Sprint(c.sha, message, c.date, c.files))
	g.head, g.commits[c.sha], g.clock = c, c, g.clock.AddDate(0, 0, 1)
	return c.sha
}

func hashOf(text string) string { return fmt.Sprintf("%x", sha1.Sum([]byte(text))) }
