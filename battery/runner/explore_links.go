package runner

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
	"webmcp-watcher/internal/httprule"
)

// OverPageLimit is why a link is Unvisited that one more page would have reached.
const OverPageLimit = "the limit of pages was reached"

// lead is an address that links lead to.
type lead struct {
	url *url.URL
	// selector finds its link, on the page that from leads to. It is empty if the address has to be loaded.
	selector string
	from     []battery.Step
	taken    bool
	// why says why it is not visited.
	why string
}

// frontier holds each address that was seen, and decides which comes next.
type frontier struct {
	origin string
	redact func(string) string
	leads  []*lead
	byURL  map[string]*lead
	// taken counts the pages of each kind.
	taken map[string]int
}

func newFrontier(start *url.URL, redact func(string) string) *frontier {
	return &frontier{origin: httprule.Origin(start), redact: redact, byURL: map[string]*lead{}, taken: map[string]int{}}
}

const markedToWrite = "it is marked as changing something"

// add takes the links of a page.
func (f *frontier) add(page *url.URL, links []browser.Link, from []battery.Step) {
	f.at(page).taken = true
	for _, link := range links {
		address, err := url.Parse(link.URL)
		if err != nil || httprule.Origin(address) == "" {
			continue // such as mailto:
		}
		_, known := f.byURL[address.String()]
		l := f.at(address)
		switch {
		case l.taken:
		case link.Writes:
			// The same address may show a thing to a GET, and delete it otherwise.
			if !known {
				l.why = markedToWrite
			}
		case l.why == "" || l.why == markedToWrite:
			// One link that reads as harmful speaks for all that share its address, such as an icon beside it.
			l.why = f.whyNot(link, address)
			usable := f.redact(link.Selector) == link.Selector && !strings.Contains(link.Selector, "{{")
			if l.selector == "" && usable {
				l.selector, l.from = link.Selector, from
			}
		}
	}
}

func (f *frontier) at(address *url.URL) *lead {
	l := f.byURL[address.String()]
	if l == nil {
		l = &lead{url: address}
		f.byURL[address.String()], f.leads = l, append(f.leads, l)
	}
	return l
}

// next takes the first link of the kind least visited, so that a list of products does not use up the pages.
func (f *frontier) next() (lead, bool) {
	var best *lead
	var bestKind string
	for _, l := range f.leads {
		if l.taken || l.why != "" {
			continue
		}
		if kind := kindOf(relative(l.url)); best == nil || f.taken[kind] < f.taken[bestKind] {
			best, bestKind = l, kind
		}
	}
	if best == nil {
		return lead{}, false
	}
	best.taken = true
	f.taken[bestKind]++
	return *best, true
}

func (f *frontier) giveUp(l lead, why string) { f.at(l.url).why = why }

func (f *frontier) unvisited() []Unvisited {
	var all []Unvisited
	told := map[Unvisited]bool{}
	for _, l := range f.leads {
		if l.taken && l.why == "" {
			continue
		}
		u := Unvisited{Address: f.redact(withoutQuery(l.url)), Why: cmp.Or(l.why, OverPageLimit)}
		if httprule.Origin(l.url) != f.origin {
			u.Address = l.url.Hostname()
		}
		if !told[u] {
			told[u], all = true, append(all, u)
		}
	}
	return all
}

// These are matched against words, as wordsOf gives them.
var (
	signingOut = regexp.MustCompile(`(log|sign) ?(me )?(out|off) | (logout|signout|end ?session|disconnect|sair |abmeld|ausloggen|d[eé]connexion|d[eé]connecter|cerrar sesi|salir |uitloggen|esci )`)
	deleting   = regexp.MustCompile(` (delete|remove|destroy|unsubscribe|deactivate|(del|erase|purge|trash|wipe|clear|empty|reset|revoke|disable|cancel|discard|terminate|` +
		`close (my |your )?account|excluir|apagar|cancelar|l[oö]e?schen|entfernen|supprimer|eliminar|borrar|verwijderen) )`)
	changing = regexp.MustCompile(` (add to (cart|basket|bag|wishlist)|(cart|basket) add|buy now|approve|reject|toggle|(up|down)?vote|mark (all )?(as )?(read|done)) `)

	wordStart  = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	notLetters = regexp.MustCompile(`\PL+`)
)

// wordsOf gives lower-case words with a space on each side, from "Sign out", "/sign_out" and "doSignOut" alike.
func wordsOf(text string) string {
	return " " + strings.ToLower(notLetters.ReplaceAllString(wordStart.ReplaceAllString(text, "$1 $2"), " ")) + " "
}

var fileTypes = strings.Fields(`.pdf .zip .gz .tgz .tar .dmg .exe .apk .csv .xls .xlsx .doc .docx .ppt .pptx .ics .txt .md .json .xml .rss .atom
	.css .js .map .png .jpg .jpeg .gif .webp .avif .svg .ico .mp3 .mp4 .webm .mov .wav`)

// whyNot is empty for a link that may be followed.
func (f *frontier) whyNot(link browser.Link, address *url.URL) string {
	query, _ := url.QueryUnescape(address.RawQuery)
	said := wordsOf(strings.Join([]string{link.Name, address.Path, cmp.Or(query, address.RawQuery), address.Fragment}, " "))
	switch {
	case httprule.Origin(address) != f.origin:
		return browser.ErrLeavesOrigin.Error()
	case signingOut.MatchString(said):
		return "it looks like signing out"
	case deleting.MatchString(said):
		return "it looks like deleting"
	case changing.MatchString(said):
		return "it looks like changing something"
	case carriesToken(address):
		return "its address holds a token"
	case f.redact(relative(address)) != relative(address):
		return "its address holds a secret (a user's name need not be one: the login can type it as text)"
	case link.Download, slices.Contains(fileTypes, strings.ToLower(path.Ext(address.Path))):
		return "it is a file"
	}
	return ""
}

var tokenParameter = regexp.MustCompile(`(?i)[?&;#][\w-]*(token|nonce|csrf|xsrf|signature|sessionid|sesskey|secret|password)[\w-]*=`)

// carriesToken finds the links that act, and the addresses that would not work twice.
func carriesToken(address *url.URL) bool { return tokenParameter.MatchString(relative(address)) }

// relative gives an address as a goto step takes it. A brace could be read as the start of a {{name}}.
func relative(address *url.URL) string {
	own := url.URL{Path: cmp.Or(address.Path, "/"), RawPath: address.RawPath, RawQuery: address.RawQuery, Fragment: address.Fragment, RawFragment: address.RawFragment}
	text := strings.ReplaceAll(own.String(), "{", "%7B")
	if strings.HasPrefix(text, "//") {
		return "/." + text // or its first part would be read as a host
	}
	return text
}

func withoutQuery(address *url.URL) string {
	own := *address
	own.RawQuery, own.RawFragment = "", ""
	if own.Fragment, _, _ = strings.Cut(own.Fragment, "?"); strings.Contains(own.Fragment, "=") {
		own.Fragment = ""
	}
	return relative(&own)
}

var (
	queryPart  = regexp.MustCompile(`\?[^#]*`)
	numberPart = regexp.MustCompile(`[^/#]*\d[^/#]*`)
	lastOfMany = regexp.MustCompile(`^(.*/[^/#!]+/)[^/#]+/?$`)
)

// kindOf is the same for /items/3 and /items/red-shoes, and for /search with any query.
func kindOf(address string) string {
	return lastOfMany.ReplaceAllString(numberPart.ReplaceAllString(queryPart.ReplaceAllString(address, ""), "*"), "$1*")
}
