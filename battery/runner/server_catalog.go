package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/battery/internal/mcpclient"
	"webmcp-watcher/battery/internal/mcprules"
	"webmcp-watcher/battery/internal/surface"
)

// catalog is what a server lists in one session. A list is nil if it could not be read.
type catalog struct {
	tools     []battery.Tool
	prompts   []battery.Prompt
	resources []battery.Resource
}

// visit reads one session's handshake and lists, and tells the survey what is wrong with them.
type visit struct {
	*survey
	server  connection
	version mcprules.Version
}

// readCatalog gives an error only if there are no tools to speak of.
func (s *survey) readCatalog(ctx context.Context, server connection) (catalog, error) {
	v := visit{s, server, mcprules.Version(server.Info().Protocol)}
	announced, faults := v.version.CheckHandshake(server.Handshake().Result)
	v.broke(faults)

	pages, err := server.List(ctx, mcprules.ListTools)
	if err != nil {
		return catalog{}, err
	}
	v.judgePages(mcprules.ListTools, pages)
	c := catalog{prompts: []battery.Prompt{}, resources: []battery.Resource{}}
	if c.tools, err = mcpclient.DecodeTools(pages); err != nil {
		return catalog{}, err
	}
	v.broke(v.version.CheckSchemaIDs(c.tools))
	if announced.Prompts {
		c.prompts = v.prompts(ctx)
	}
	if announced.Resources {
		c.resources = v.resources(ctx)
	}
	v.readInterfaces(ctx, pages)
	return c, nil
}

// judgePages reports whether the pages are sound.
func (v visit) judgePages(method string, pages []mcpclient.Answer) bool {
	sound := true
	for _, page := range pages {
		if page.Error == nil {
			faults := v.version.Check(method, page.Result)
			v.broke(faults)
			sound = sound && len(faults) == 0
		}
	}
	return sound
}

// listed is a page of any of the lists beside tools.
type listed struct {
	Prompts                      []battery.Prompt
	Resources, ResourceTemplates []struct{ URI, URITemplate, Name, MIMEType string }
}

// list joins the pages of a list that the server announces. It is false if they cannot be read.
func (v visit) list(ctx context.Context, method string) (all listed, ok bool) {
	if v.stuck {
		return all, false
	}
	pages, err := v.server.List(ctx, method)
	if err == nil && pages[len(pages)-1].Error != nil {
		refusal := pages[len(pages)-1].Error
		// Templates have no capability of their own, so a server with resources has not promised any.
		if method == mcprules.ListTemplates && refusal.Code == jsonrpc.CodeMethodNotFound {
			return all, true
		}
		err = wrongError(refusal.Error())
	}
	if err != nil {
		v.unanswered(method, err, "%s on %s: the server announces this list, and does not answer it", method, v.version)
		return all, false
	}
	if !v.judgePages(method, pages) {
		return all, false
	}
	for _, page := range pages {
		var next listed
		_ = json.Unmarshal(page.Result, &next) // the rules have checked each field that is wanted
		all.Prompts = append(all.Prompts, next.Prompts...)
		all.Resources = append(all.Resources, next.Resources...)
		all.ResourceTemplates = append(all.ResourceTemplates, next.ResourceTemplates...)
	}
	return all, true
}

func (v visit) prompts(ctx context.Context) []battery.Prompt {
	if all, ok := v.list(ctx, mcprules.ListPrompts); ok {
		return append([]battery.Prompt{}, all.Prompts...)
	}
	return nil
}

// resources returns the templates, and the resources that none of them covers. Those that one
// does cover are the server's data, such as its files or rows, and come and go.
func (v visit) resources(ctx context.Context) []battery.Resource {
	single, haveSingle := v.list(ctx, mcprules.ListResources)
	templated, haveTemplated := v.list(ctx, mcprules.ListTemplates)
	if !haveSingle || !haveTemplated {
		return nil
	}
	all := []battery.Resource{}
	var templates []*regexp.Regexp
	for _, t := range templated.ResourceTemplates {
		all = append(all, battery.Resource{URI: t.URITemplate, Name: t.Name, MIMEType: t.MIMEType})
		templates = append(templates, instancesOf(t.URITemplate))
	}
	for _, r := range single.Resources {
		if !slices.ContainsFunc(templates, func(t *regexp.Regexp) bool { return t.MatchString(r.URI) }) {
			all = append(all, battery.Resource{URI: r.URI, Name: r.Name, MIMEType: r.MIMEType})
		}
	}
	return all
}

var templateExpression = regexp.MustCompile(`\{[^}]*\}`)

func instancesOf(template string) *regexp.Regexp {
	literals := templateExpression.Split(template, -1)
	for i, literal := range literals {
		literals[i] = regexp.QuoteMeta(literal)
	}
	return regexp.MustCompile("^" + strings.Join(literals, ".*") + "$")
}

// interfaceOf is where a tool names the resource that draws its result, in MCP Apps and in ChatGPT's older way.
type interfaceOf struct {
	UI       struct{ ResourceURI string }
	Flat     string `json:"ui/resourceUri"`
	Template string `json:"openai/outputTemplate"`
}

// readInterfaces reads each ui:// resource that a tool names.
func (v visit) readInterfaces(ctx context.Context, pages []mcpclient.Answer) {
	read := map[string]bool{}
	for _, page := range pages {
		var list struct {
			Tools []struct {
				Name string
				Meta interfaceOf `json:"_meta"`
			}
		}
		_ = json.Unmarshal(page.Result, &list) // _meta is free in form, and what is of another form names nothing
		for _, tool := range list.Tools {
			for _, uri := range []string{tool.Meta.UI.ResourceURI, tool.Meta.Flat, tool.Meta.Template} {
				if strings.HasPrefix(uri, "ui://") && !read[uri] && !v.stuck {
					read[uri] = true
					v.readInterface(ctx, tool.Name, uri)
				}
			}
		}
	}
}

func (v visit) readInterface(ctx context.Context, tool, uri string) {
	answer, err := v.server.Request(ctx, mcprules.ReadResource, mcpclient.Params{"uri": uri})
	if err == nil && answer.Error != nil {
		err = wrongError(answer.Error.Error())
	}
	if err == nil {
		faults := v.version.Check(mcprules.ReadResource, answer.Result)
		v.broke(faults)
		var read struct{ Contents []struct{ Text, Blob string } }
		_ = json.Unmarshal(answer.Result, &read) // the rules have checked it
		if len(faults) > 0 || slices.ContainsFunc(read.Contents, func(c struct{ Text, Blob string }) bool { return c.Text != "" || c.Blob != "" }) {
			return
		}
		err = wrongError("it is empty")
	}
	v.unanswered(uri, err, "%s on %s: %s shows its results in %s, which cannot be read",
		mcprules.ReadResource, v.version, match.Clip(tool, longestName), match.Clip(uri, longestName))
}

const longestName = 128

// unanswered notes a fault, or else why it cannot be known whether there is one.
func (s *survey) unanswered(field string, err error, format string, args ...any) {
	if faultOf(battery.MCP, err) == "" {
		s.trouble = cmp.Or(s.trouble, err)
		return
	}
	s.stuck = s.stuck || errors.Is(err, surface.ErrHung) || errors.Is(err, surface.ErrDead)
	s.fault(field, battery.Difference{Field: field, Text: fmt.Sprintf(format, args...) + ": " + clipCause(err)})
}

func clipCause(err error) string {
	const longestCause = 200
	return match.Clip(err.Error(), longestCause)
}
