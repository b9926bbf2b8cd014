package runner

import (
	"context"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/battery/internal/surface"
)

// Sample is a call whose answer is wanted as it is, with no verdict.
type Sample struct {
	Tool  string
	Input map[string]any
	// Before leads to the page that has the tool.
	Before []battery.Step

	// Answer is the result, decoded as for a case. It is nil if the call failed, and may hold the site's secrets.
	Answer any
	// Parts are the kinds of the parts of its content, such as text and image.
	Parts []string
	// Broken says that the server crashed, or has no way to call tools, which no input excuses.
	Broken bool
	// Hung says that the tool gave no answer in time.
	Hung bool
	// WentBack says that an earlier call had left the page with this tool, and the back button led to it again.
	WentBack bool
}

// Sample makes each call once, in order, on one page or one server session, and fills in what came of it.
// The caller answers for their being safe. An error says that the page or the server could not be opened.
func (r *Runner) Sample(ctx context.Context, job Job, mode battery.Mode, samples []Sample) error {
	if len(samples) == 0 {
		return nil
	}
	run := r.begin(ctx, job)
	defer run.end()
	if mode == battery.MCP {
		return run.redacted(run.sampleServer(ctx, samples))
	}
	return run.redacted(run.samplePage(ctx, mode, samples))
}

func (r *run) sampleServer(ctx context.Context, samples []Sample) error {
	server, err := r.connect(ctx, nil)
	if err != nil {
		return err
	}
	defer server.Close()
	for i := range samples {
		samples[i].take(ctx, server)
	}
	return nil
}

func (r *run) samplePage(ctx context.Context, mode battery.Mode, samples []Sample) error {
	s := &session{run: r, mode: mode, runID: newRunID()}
	defer s.close()
	if err := s.open(ctx); err != nil {
		return err
	}
	home := s.tab.Place().URL
	for i := range samples {
		sample := &samples[i]
		offered := func() bool {
			_, err := s.find(ctx, sample.Tool)
			return err == nil
		}
		if len(sample.Before) > 0 {
			if s.take(ctx, sample.Before) != nil {
				continue // the run will say why
			}
		} else if !offered() && s.tab.Place().URL != home {
			sample.WentBack = s.take(ctx, []battery.Step{{Back: true}}) == nil && offered()
		}
		sample.take(ctx, s)
	}
	return nil
}

func (s *Sample) take(ctx context.Context, on surface.Surface) {
	call := surface.Call{Tool: s.Tool, Input: s.Input}
	if s.Input == nil {
		call.Input = map[string]any{} // engines refuse null
	}
	reply, err := on.Call(ctx, call)
	s.Hung = errors.Is(err, surface.ErrHung)
	s.Broken = crashed(reply) || reply.Code == jsonrpc.CodeMethodNotFound
	if result := match.Decode(reply.Result); err == nil && !reply.Threw && !result.IsError {
		s.Answer, s.Parts = result.Value, result.Kinds()
	}
}
