package mcpclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/surface"
)

const methodListTools = "tools/list"

// Request sends a request that changes nothing, such as resources/read. So, unlike a call, it is
// sent again after a time-out or the status of an outage. An error means that there is no answer.
func (c *Client) Request(ctx context.Context, method string, params Params) (Answer, error) {
	return c.request(ctx, c.options.Timeout, method, params)
}

func (c *Client) request(ctx context.Context, timeout time.Duration, method string, params Params) (answer Answer, err error) {
	timeouts, refusals := 0, 0
	for try := 1; ; try++ {
		err = c.inSession(ctx, timeout, func(ctx context.Context, s *session) error {
			if answer, err = s.ask(ctx, method, params); statusOf(err) >= http.StatusInternalServerError {
				refusals++
			}
			return err
		})
		if errors.Is(err, surface.ErrHung) {
			timeouts++
		}
		passing := isOutage(statusOf(err)) || errors.Is(err, ErrDropped) || errors.Is(err, surface.ErrHung) && timeouts == 1
		if !passing || try == maxTries || pauseAfter(ctx, try, err) != nil {
			break
		}
	}
	// A gateway's status that also meets the next handshake is an outage. A 500 is the server's own word.
	if refusals == maxTries || refusals > 0 && statusOf(err) == http.StatusInternalServerError {
		return Answer{}, blame(surface.ErrNeverRan, "%v to %s, again and again", err, method)
	}
	return answer, err
}

// List returns each page of a list such as tools/list or prompts/list. Only the last can hold an Error.
func (c *Client) List(ctx context.Context, method string) ([]Answer, error) {
	return c.list(ctx, c.options.Timeout, method)
}

func (c *Client) list(ctx context.Context, timeout time.Duration, method string) ([]Answer, error) {
	pages, err := c.pages(ctx, timeout, method)
	if method != methodListTools {
		return pages, err
	}
	if errors.Is(err, surface.ErrHung) {
		c.dead = errUnresponsive // it has had its second look, and no agent could find a tool
		return nil, c.dead
	}
	c.remember(pages)
	return pages, err
}

func (c *Client) pages(ctx context.Context, timeout time.Duration, method string) ([]Answer, error) {
	var pages []Answer
	params, size := Params{}, 0
	seen, followed := map[string]bool{}, map[[2]string]bool{}
	for range maxPages {
		page, err := c.request(ctx, timeout, method, params)
		if err != nil {
			return nil, err
		}
		if size += len(page.Result); size > MaxMessage {
			return nil, ErrTooLarge
		}
		// By the protocol an empty cursor is a cursor, but many servers mean "no more" by it.
		// Asked for that page, those start over or refuse.
		first := firstItem(page)
		if nothingNew := page.Result == nil || seen[first]; nothingNew && params["cursor"] == "" {
			return pages, nil
		}
		pages, seen[first] = append(pages, page), true
		cursor, more := objectIn(page.Result).text("nextCursor")
		if !more || cursor == "" && params["cursor"] == "" {
			return pages, nil
		}
		step := [2]string{first, cursor}
		if followed[step] {
			return nil, blame(surface.ErrNeverRan, "the MCP server's answer to %s never ends: its nextCursor leads back to an earlier page", method)
		}
		params, followed[step] = Params{"cursor": cursor}, true
	}
	return nil, blame(surface.ErrNeverRan, "the MCP server's answer to %s has over %d pages, which the official 2.x client refuses", method, maxPages)
}

// firstItem tells a page of any list from the other pages.
func firstItem(page Answer) string {
	type items []struct{ Name, URI, URITemplate string }
	var list struct{ Tools, Prompts, Resources, ResourceTemplates items }
	_ = json.Unmarshal(page.Result, &list) // whether it is sound is for others to judge
	for _, found := range []items{list.Tools, list.Prompts, list.Resources, list.ResourceTemplates} {
		if len(found) > 0 {
			return fmt.Sprint(found[0])
		}
	}
	return ""
}

// Tools lists the server's tools afresh, with every annotation that it sent.
func (c *Client) Tools(ctx context.Context) ([]battery.Tool, error) {
	pages, err := c.List(ctx, methodListTools)
	if err != nil {
		return nil, err
	}
	return DecodeTools(pages)
}

// DecodeTools reads the pages of tools/list. Its errors are surface.ErrNeverRan.
func DecodeTools(pages []Answer) ([]battery.Tool, error) {
	listed, err := decodeListed(pages)
	tools := make([]battery.Tool, len(listed))
	for i, tool := range listed {
		tools[i] = tool.Tool
	}
	return tools, err
}

// listedTool is what a call needs to know of its tool.
type listedTool struct {
	battery.Tool
	Execution json.RawMessage `json:"execution"`
}

func decodeListed(pages []Answer) ([]listedTool, error) {
	var tools []listedTool
	for _, page := range pages {
		if page.Error != nil {
			return nil, blame(surface.ErrNeverRan, "the MCP server did not list its tools: %s", page.Error.Message)
		}
		var list struct{ Tools []listedTool }
		if err := json.Unmarshal(page.Result, &list); err != nil {
			return nil, blame(surface.ErrNeverRan, "the MCP server did not list its tools: %v", err)
		}
		tools = append(tools, list.Tools...)
	}
	return tools, nil
}

func (c *Client) remember(pages []Answer) {
	tools, _ := decodeListed(pages) // a call that finds no tool lists again, and then says why
	c.listed = map[string]listedTool{}
	for _, tool := range tools {
		c.listed[tool.Name] = tool
	}
	c.stale = false
	if c.firstList == nil {
		c.firstList = pages
	}
}

// FirstList returns the pages of tools/list as they were before any call.
func (c *Client) FirstList() []Answer { return c.firstList }

// Listed returns a tool as the server last listed it.
func (c *Client) Listed(name string) (battery.Tool, bool) {
	tool, ok := c.listed[name]
	return tool.Tool, ok
}

// find returns a tool, and lists again only if the last list lacks it or is known to be out of date.
func (c *Client) find(ctx context.Context, name string) (listedTool, error) {
	if _, known := c.listed[name]; !known || c.stale {
		if _, err := c.Tools(ctx); err != nil {
			return listedTool{}, err
		}
	}
	tool, known := c.listed[name]
	if !known {
		return tool, surface.ErrMissing
	}
	return tool, nil
}
