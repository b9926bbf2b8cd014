package fakeupstream

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

type repoHandler func(w http.ResponseWriter, r *http.Request, repo string)

func (g *GitHub) route() {
	for pattern, handler := range map[string]repoHandler{
		"":                            g.inSpecRepo(g.getRepo),
		"/commits":                    g.inSpecRepo(g.listCommits),
		"/commits/{ref...}":           g.inSpecRepo(g.getCommit),
		"/compare/{range}":            g.inSpecRepo(g.compare),
		"/git/blobs/{sha}":            g.inSpecRepo(g.getBlob),
		"/contents/{path...}":         g.getContents,
		"/git/matching-refs/{ref...}": g.matchingRefs,
	} {
		g.mux.HandleFunc("GET /repos/{owner}/{name}"+pattern, func(w http.ResponseWriter, r *http.Request) {
			repo := r.PathValue("owner") + "/" + r.PathValue("name")
			if slices.Contains(g.formerNames, repo) {
				http.Redirect(w, r, strings.Replace(r.URL.RequestURI(), "/repos/"+repo, "/repositories/1", 1), http.StatusMovedPermanently)
			} else if g.admit(w, r) {
				handler(w, r, repo)
			}
		})
		g.mux.HandleFunc("GET /repositories/1"+pattern, func(w http.ResponseWriter, r *http.Request) {
			if g.admit(w, r) {
				handler(w, r, g.specRepo)
			}
		})
	}
}

func (g *GitHub) admit(w http.ResponseWriter, r *http.Request) bool {
	switch {
	case r.UserAgent() == "":
		refuse(w, http.StatusForbidden, "Please make sure your request has a User-Agent header")
	case g.token != "" && r.Header.Get("Authorization") != "Bearer "+g.token:
		refuse(w, http.StatusUnauthorized, "Bad credentials")
	default:
		if g.echoesClock {
			w.Header().Set("GitHub-Authentication-Token-Expiration", time.Now().Format("2006-01-02 15:04:05 -0700"))
		} else if g.token != "" {
			w.Header().Set("GitHub-Authentication-Token-Expiration", "2030-01-02 03:04:05 UTC")
		}
		return true
	}
	return false
}

func (g *GitHub) inSpecRepo(handler http.HandlerFunc) repoHandler {
	return func(w http.ResponseWriter, r *http.Request, repo string) {
		if repo != g.specRepo {
			refuse(w, http.StatusNotFound, "Not Found")
			return
		}
		handler(w, r)
	}
}

func (g *GitHub) resolve(ref string) *commit {
	if ref == "" || ref == "main" {
		return g.head
	}
	for sha, c := range g.commits {
		if len(ref) >= 7 && strings.HasPrefix(sha, ref) {
			return c
		}
	}
	return nil
}

func (g *GitHub) describe(commits []*commit) []object {
	list := []object{}
	for _, c := range commits {
		list = append(list, object{
			"sha": c.sha, "html_url": "https://github.com/" + g.specRepo + "/commit/" + c.sha,
			"commit": object{"message": c.message, "author": object{"date": c.date.AddDate(0, 0, -30)}, "committer": object{"date": c.date}},
		})
	}
	return list
}

func (g *GitHub) getRepo(w http.ResponseWriter, r *http.Request) {
	g.reply(w, r, object{"id": 1, "full_name": g.specRepo, "default_branch": "main"})
}

func (g *GitHub) getCommit(w http.ResponseWriter, r *http.Request) {
	switch c := g.resolve(r.PathValue("ref")); {
	case c == nil:
		refuse(w, http.StatusUnprocessableEntity, "No commit found for SHA: "+r.PathValue("ref"))
	case strings.HasSuffix(r.Header.Get("Accept"), ".sha"):
		g.send(w, r, `"`+c.sha+`"`, []byte(c.sha))
	default:
		g.reply(w, r, g.describe([]*commit{c})[0])
	}
}

func (g *GitHub) listCommits(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	from := g.resolve(query.Get("sha"))
	if from == nil {
		refuse(w, http.StatusNotFound, "Not Found")
		return
	}
	commits := slices.DeleteFunc(from.ancestry(), func(c *commit) bool { return query.Has("path") && !c.touches(query.Get("path")) })
	size, _ := strconv.Atoi(query.Get("per_page"))
	page, _ := strconv.Atoi(query.Get("page"))
	size, page = min(cmp.Or(size, 30), 100), max(page, 1)
	if page*size < len(commits) {
		query.Set("page", strconv.Itoa(page+1))
		w.Header().Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, g.URL, r.URL.Path[1:], query.Encode()))
	}
	g.reply(w, r, g.describe(commits[min((page-1)*size, len(commits)):min(page*size, len(commits))]))
}

func (g *GitHub) compare(w http.ResponseWriter, r *http.Request) {
	from, to, _ := strings.Cut(r.PathValue("range"), "...")
	base, head := g.resolve(from), g.resolve(to)
	if base == nil || head == nil {
		refuse(w, http.StatusNotFound, "Not Found")
		return
	}
	baseLine, headLine := base.ancestry(), head.ancestry()
	ahead := slices.IndexFunc(headLine, func(c *commit) bool { return slices.Contains(baseLine, c) })
	if ahead < 0 {
		refuse(w, http.StatusNotFound, "No common ancestor between "+from+" and "+to+".")
		return
	}
	common, commits := headLine[ahead], headLine[:ahead]
	behind := slices.Index(baseLine, common)
	slices.Reverse(commits)
	status := [2][2]string{{"identical", "behind"}, {"ahead", "diverged"}}[min(ahead, 1)][min(behind, 1)]
	g.reply(w, r, object{
		"status": status, "ahead_by": ahead, "behind_by": behind, "total_commits": ahead,
		"html_url": "https://github.com/" + g.specRepo + "/compare/" + from + "..." + to,
		"commits":  g.describe(commits[:min(ahead, 250)]), "files": changedFiles(common, head, commits),
	})
}

func changedFiles(base, head *commit, between []*commit) []object {
	origins := map[string]string{}
	for _, c := range between {
		for path, from := range c.renamedFrom {
			origins[path] = cmp.Or(origins[from], from)
		}
	}
	files := []object{}
	for _, path := range slices.Sorted(maps.Keys(head.files)) {
		switch before, existed := base.files[path]; {
		case origins[path] != "":
			files = append(files, object{"filename": path, "status": "renamed", "previous_filename": origins[path]})
		case !existed:
			files = append(files, object{"filename": path, "status": "added"})
		case before != head.files[path]:
			files = append(files, object{"filename": path, "status": "modified"})
		}
	}
	return files
}

func (g *GitHub) getContents(w http.ResponseWriter, r *http.Request, repo string) {
	path := r.PathValue("path")
	if repo == protocolRepo && path == "schema" {
		entries := []object{{"type": "file", "name": "README.md"}, {"type": "dir", "name": "draft"}}
		for _, version := range g.protocols {
			entries = append(entries, object{"type": "dir", "name": version, "path": "schema/" + version})
		}
		g.reply(w, r, entries)
		return
	}
	c := g.resolve(r.URL.Query().Get("ref"))
	if repo != g.specRepo || c == nil || !slices.Contains(slices.Collect(maps.Keys(c.files)), path) {
		refuse(w, http.StatusNotFound, "Not Found")
		return
	}
	text := c.files[path]
	file := object{"type": "file", "path": path, "sha": hashOf(text), "size": len(text), "encoding": "none", "content": ""}
	if len(text) <= 1<<20 {
		var lines strings.Builder
		for line := range slices.Chunk([]byte(text), 45) {
			lines.WriteString(base64.StdEncoding.EncodeToString(line) + "\n")
		}
		file["encoding"], file["content"] = "base64", lines.String()
	}
	g.reply(w, r, file)
}

func (g *GitHub) getBlob(w http.ResponseWriter, r *http.Request) {
	for _, c := range g.commits {
		for _, text := range c.files {
			if hashOf(text) == r.PathValue("sha") && strings.HasSuffix(r.Header.Get("Accept"), ".raw") {
				_, _ = io.WriteString(w, text)
				return
			}
		}
	}
	refuse(w, http.StatusNotFound, "Not Found")
}

func (g *GitHub) matchingRefs(w http.ResponseWriter, r *http.Request, repo string) {
	names, ok := g.tags[repo]
	if !ok {
		refuse(w, http.StatusNotFound, "Not Found")
		return
	}
	refs := []object{}
	for _, name := range slices.Sorted(slices.Values(names)) {
		if strings.HasPrefix("tags/"+name, r.PathValue("ref")) {
			refs = append(refs, object{"ref": "refs/tags/" + name, "object": object{"type": "tag", "sha": hashOf(name)}})
		}
	}
	g.reply(w, r, refs)
}
