// Package fakeforge is GitHub on loopback for one private repository: git's own HTTP back end,
// and the pull requests of its branches.
package fakeforge

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// The repository, and the one token that opens it.
const (
	Repo  = "team/shop"
	Token = "ghp_0penSesame0penSesame"
)

// Pull is a pull request, with GitHub's names for its fields.
type Pull struct {
	Number int    `json:"number"`
	State  string `json:"state"`
	Title  string `json:"title"`
	Body   string `json:"body"`
	URL    string `json:"html_url"`
	Head   struct {
		Ref string `json:"ref"`
		SHA string `json:"sha"`
	} `json:"head"`
}

// Forge is the server.
type Forge struct {
	// URL is the API's, GitURL the repository's, and Dir where that lies.
	URL, GitURL, Dir string
	// GitDown and APIDown make that part answer 503. LosesReplies opens a pull request and then answers 502.
	GitDown, APIDown, LosesReplies atomic.Bool

	t     testing.TB
	mu    sync.Mutex
	pulls []*Pull
}

// New starts a forge with an empty repository, whose default branch is main.
func New(t testing.TB) *Forge {
	root := t.TempDir()
	f := &Forge{t: t, Dir: filepath.Join(root, Repo+".git")}
	program, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	Git(t, root, "init", "--bare", "-b", "main", f.Dir)
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=watcher"}}
	routes := http.NewServeMux()
	routes.HandleFunc("/"+Repo+".git/", func(w http.ResponseWriter, r *http.Request) {
		switch _, password, _ := r.BasicAuth(); {
		case f.GitDown.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case password != Token:
			w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
			w.WriteHeader(http.StatusUnauthorized)
		default:
			backend.ServeHTTP(w, r)
		}
	})
	routes.Handle("GET /repos/"+Repo+"/pulls", f.api(f.list))
	routes.Handle("POST /repos/"+Repo+"/pulls", f.api(f.create))
	routes.Handle("PATCH /repos/"+Repo+"/pulls/{number}", f.api(f.edit))
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("GitHub was asked for %s %s", r.Method, r.URL)
		http.NotFound(w, r)
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	f.URL, f.GitURL = server.URL, server.URL+"/"+Repo+".git"
	return f
}

// Git runs git in a folder as a developer would, and returns what it printed.
func Git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	out, err := git(t, dir, args...)
	if err != nil {
		t.Fatalf("git %s: %v\n%s", args, err, out)
	}
	return out
}

func git(t testing.TB, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=Dev", "-c", "user.email=dev@example.org"}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH")}
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

// Pulls returns every pull request, oldest first.
func (f *Forge) Pulls() (all []Pull) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.followBranches()
	for _, pull := range f.pulls {
		all = append(all, *pull)
	}
	return all
}

// Close closes a pull request, as a person would.
func (f *Forge) Close(number int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pulls[number-1].State = "closed"
}

func (f *Forge) tip(branch string) string {
	commit, _ := git(f.t, f.Dir, "rev-parse", "-q", "--verify", "refs/heads/"+branch)
	return commit
}

func (f *Forge) followBranches() {
	for _, pull := range f.pulls {
		if tip := f.tip(pull.Head.Ref); tip == "" {
			pull.State = "closed"
		} else if pull.State == "open" {
			pull.Head.SHA = tip
		}
	}
}

type problem struct {
	Message string `json:"message"`
}

func (f *Forge) api(answer func(*http.Request) (int, any)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		defer f.mu.Unlock()
		var status int
		var reply any
		switch {
		case f.APIDown.Load():
			status, reply = http.StatusServiceUnavailable, problem{"Service Unavailable"}
		case r.Header.Get("Authorization") != "Bearer "+Token:
			status, reply = http.StatusNotFound, problem{"Not Found"}
		default:
			f.followBranches()
			status, reply = answer(r)
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(reply)
	}
}

func (f *Forge) list(r *http.Request) (int, any) {
	query, found := r.URL.Query(), []*Pull{}
	// A head with no owner filters nothing.
	branch, filtered := strings.CutPrefix(query.Get("head"), "team:")
	for _, pull := range slices.Backward(f.pulls) {
		if (!filtered || pull.Head.Ref == branch) && (pull.State == "open" || query.Get("state") == "all") {
			found = append(found, pull)
		}
	}
	return http.StatusOK, found
}

func (f *Forge) create(r *http.Request) (int, any) {
	var asked struct{ Title, Body, Head, Base string }
	err := json.NewDecoder(r.Body).Decode(&asked)
	newCommits, _ := git(f.t, f.Dir, "rev-list", asked.Base+".."+asked.Head, "--")
	switch {
	case err != nil, asked.Title == "", len(asked.Body) > 65536, f.tip(asked.Head) == "", f.tip(asked.Base) == "", newCommits == "":
		return http.StatusUnprocessableEntity, problem{"Validation Failed"}
	case slices.ContainsFunc(f.pulls, func(p *Pull) bool { return p.State == "open" && p.Head.Ref == asked.Head }):
		return http.StatusUnprocessableEntity, problem{"A pull request already exists"}
	}
	pull := &Pull{Number: len(f.pulls) + 1, State: "open", Title: asked.Title, Body: asked.Body}
	pull.URL, pull.Head.Ref, pull.Head.SHA = fmt.Sprintf("%s/%s/pull/%d", f.URL, Repo, pull.Number), asked.Head, f.tip(asked.Head)
	if f.pulls = append(f.pulls, pull); f.LosesReplies.Load() {
		return http.StatusBadGateway, problem{"Server Error"}
	}
	return http.StatusCreated, pull
}

func (f *Forge) edit(r *http.Request) (int, any) {
	i := slices.IndexFunc(f.pulls, func(p *Pull) bool { return fmt.Sprint(p.Number) == r.PathValue("number") })
	if i < 0 || json.NewDecoder(r.Body).Decode(f.pulls[i]) != nil {
		return http.StatusNotFound, problem{"Not Found"}
	}
	return http.StatusOK, f.pulls[i]
}
