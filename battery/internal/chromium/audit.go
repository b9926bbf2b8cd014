package chromium

import (
	"context"
	_ "embed"
	"slices"
	"strings"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"
	"github.com/ysmood/gson"

	"webmcp-watcher/battery/internal/connection"
)

//go:embed form_issue.js
var placeFormIssue string

const formLintPrefix = "FormModelContext"

// replayed is what the domains WebMCP and Audits send when they are enabled: all that they hold.
type replayed struct {
	tools  []string
	issues []proto.AuditsGenericIssueDetails
}

// Audit has the domains on only for a moment, so that they cost the page's load nothing.
func (p *page) Audit(ctx context.Context) (audit connection.Audit, err error) {
	target := p.target.Context(ctx)
	p.takeReplayed()
	for _, method := range []string{"WebMCP.enable", "Audits.enable", "WebMCP.disable", "Audits.disable"} {
		if _, err := target.Call(ctx, string(target.SessionID), method, struct{}{}); err != nil {
			return audit, err
		}
	}
	p.Flush()
	found := p.takeReplayed()
	audit.Tools = found.tools
	for _, issue := range found.issues {
		if placed, ok := place(target, issue); ok && !slices.Contains(audit.FormIssues, placed) {
			audit.FormIssues = append(audit.FormIssues, placed)
		}
	}
	return audit, ctx.Err()
}

// place reports false for an issue that no longer holds, as when its element is gone.
func place(target proto.Client, issue proto.AuditsGenericIssueDetails) (placed connection.FormIssue, ok bool) {
	node, err := proto.DOMResolveNode{BackendNodeID: issue.ViolatingNodeID}.Call(target)
	if err != nil {
		return placed, false
	}
	reply, err := proto.RuntimeCallFunctionOn{
		ObjectID: node.Object.ObjectID, FunctionDeclaration: placeFormIssue, ReturnByValue: true,
		Arguments: []*proto.RuntimeCallArgument{{Value: gson.New(strings.TrimPrefix(string(issue.ErrorType), formLintPrefix))}},
	}.Call(target)
	if err != nil || reply.ExceptionDetails != nil {
		return placed, false
	}
	return placed, reply.Result.Value.Unmarshal(&placed) == nil && placed.Code != ""
}

func (p *page) takeReplayed() (found replayed) {
	p.mu.Lock()
	defer p.mu.Unlock()
	found, p.replayed = p.replayed, replayed{}
	return found
}

func (p *page) handleAudit(event *cdp.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch event.Method {
	case "WebMCP.toolsAdded":
		decode(event, func(e *struct{ Tools []struct{ Name string } }) {
			for _, tool := range e.Tools {
				p.replayed.tools = append(p.replayed.tools, tool.Name)
			}
		})
	case "Audits.issueAdded":
		decode(event, func(e *proto.AuditsIssueAdded) {
			if e.Issue == nil || e.Issue.Details == nil {
				return
			}
			if issue := e.Issue.Details.GenericIssueDetails; issue != nil && strings.HasPrefix(string(issue.ErrorType), formLintPrefix) {
				p.replayed.issues = append(p.replayed.issues, *issue)
			}
		})
	}
}
