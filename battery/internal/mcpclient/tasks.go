package mcpclient

import (
	"context"
	"encoding/json"
	"maps"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"webmcp-watcher/battery/internal/mcprules"
	"webmcp-watcher/battery/internal/surface"
	"webmcp-watcher/internal/awake"
)

// tasksExtension is where tasks live from 2026-07-28.
const tasksExtension = "io.modelcontextprotocol/tasks"

func (t listedTool) requiresTask() bool {
	support, _ := objectIn(t.Execution).text("taskSupport")
	return support == "required"
}

// RequiresTask reports whether a tool, as last listed, can only be run as a task of 2025-11-25.
func (c *Client) RequiresTask(name string) bool {
	return c.first.Protocol < firstStateless && c.listed[name].requiresTask()
}

// callAsTask runs a tool that requires a task on 2025-11-25, by the steps that the official 1.x client takes.
func (s *session) callAsTask(ctx context.Context, params Params) (Answer, error) {
	announced := s.result
	for _, name := range []string{"capabilities", "tasks", "requests", "tools", "call"} {
		announced = objectIn(announced)[name]
	}
	if announced == nil {
		return Answer{}, blame(ErrUnusable, "the tool requires a task, and the handshake lacks capabilities.tasks.requests.tools.call, so no client may start one")
	}
	params["task"] = Params{}
	answer, err := s.ask(ctx, methodCall, params)
	if refused := answer.Error != nil || string(objectIn(answer.Result)["isError"]) == "true"; refused || err != nil {
		return answer, err
	}
	if err := s.checkTask(methodCall, answer); err != nil {
		return Answer{}, err
	}
	id, _ := objectIn(objectIn(answer.Result)["task"]).text("taskId")
	task := Params{"taskId": id}
	if err = s.followTask(ctx, task); err == nil {
		answer, err = s.ask(ctx, "tasks/result", task)
	}
	if err != nil {
		s.cancelTask(ctx, task)
	}
	return answer, begun(err)
}

// followTask waits until a task has ended or has a question, either of which comes with tasks/result.
func (s *session) followTask(ctx context.Context, task Params) error {
	for {
		answer, err := s.ask(ctx, mcprules.GetTask, task)
		if err != nil {
			return err
		}
		if answer.Error != nil {
			return blame(ErrUnusable, "%s fails for the tool's task, so the official 1.x client gets no result: %v", mcprules.GetTask, answer.Error)
		}
		if err := s.checkTask(mcprules.GetTask, answer); err != nil {
			return err
		}
		if status, _ := objectIn(answer.Result).text("status"); status != "working" {
			return nil
		}
		if awake.Sleep(ctx, retryPause) != nil {
			return interrupted(ctx)
		}
	}
}

func (s *session) checkTask(method string, answer Answer) error {
	if faults := mcprules.Version(s.Protocol).CheckTask(method, answer.Result); len(faults) > 0 {
		return blame(ErrUnusable, "%s", faults[0])
	}
	return nil
}

// declareTasks is the _meta of a request that may be answered by a task. Other requests leave it
// out, since most agents cannot wait for one.
func (s *session) declareTasks() Params {
	declared := s.capabilities(s.Protocol)
	declared["extensions"] = Params{tasksExtension: Params{}}
	return Params{mcp.MetaKeyClientCapabilities: declared}
}

// taskState is a task of the extension's.
type taskState struct {
	ID            string          `json:"taskId"`
	Status        string          `json:"status"`
	PollInterval  float64         `json:"pollIntervalMs"`
	InputRequests object          `json:"inputRequests"`
	Result        json.RawMessage `json:"result"`
	Error         *RPCError       `json:"error"`
}

// awaitTask polls the task that a call has started, and returns what the call would have.
func (s *session) awaitTask(ctx context.Context, started Answer) (Answer, error) {
	id, _ := objectIn(started.Result).text("taskId")
	task := Params{"taskId": id, "_meta": s.declareTasks()}
	answer, err := s.pollTask(ctx, task)
	if err != nil {
		s.cancelTask(ctx, task)
	}
	return answer, err
}

func (s *session) pollTask(ctx context.Context, task Params) (Answer, error) {
	answered := object{}
	for {
		answer, err := s.ask(ctx, "tasks/get", task)
		if err != nil {
			return answer, err
		}
		var state taskState
		switch {
		case answer.Error != nil:
			return answer, blame(surface.ErrNeverRan, "the MCP server lost the tool's task: %v", answer.Error)
		case json.Unmarshal(answer.Result, &state) != nil:
			return answer, errNotMCP("tasks/get gave no task")
		case state.Status == "completed":
			return Answer{Result: asComplete(state.Result)}, nil
		case state.Status == "failed" && state.Error != nil:
			return Answer{Error: state.Error}, nil //nolint:nilerr // the tool's own error is an answer
		case state.Status != "working" && state.Status != "input_required":
			return answer, blame(surface.ErrNeverRan, "the tool's task ended as %.40q, with no result", state.Status)
		}
		maps.DeleteFunc(state.InputRequests, func(key string, _ json.RawMessage) bool { return answered[key] != nil })
		maps.Copy(answered, state.InputRequests)
		if err := s.updateTask(ctx, task, state.InputRequests); err != nil {
			return answer, err
		}
		if awake.Sleep(ctx, max(time.Duration(state.PollInterval)*time.Millisecond, retryPause)) != nil {
			return answer, interrupted(ctx)
		}
	}
}

func (s *session) updateTask(ctx context.Context, task Params, questions object) error {
	if len(questions) == 0 {
		return nil
	}
	responses, err := s.person.answerAll(questions)
	if err != nil {
		return err
	}
	update := maps.Clone(task)
	update["inputResponses"] = responses
	answer, err := s.ask(ctx, "tasks/update", update)
	if answer.Error != nil {
		return errUnanswerable(answer.Error)
	}
	return err
}

// asComplete gives a task's result the resultType that it would have had as a reply of its own.
func asComplete(result json.RawMessage) json.RawMessage {
	members := objectIn(result)
	if members == nil || members["resultType"] != nil {
		return result
	}
	members["resultType"] = json.RawMessage(`"complete"`)
	whole, _ := json.Marshal(members) // each member has just been read as JSON
	return whole
}

// cancelTask keeps a task that nobody waits for from having its effect in the middle of a later case.
func (s *session) cancelTask(ctx context.Context, task Params) {
	ctx, cancel := awake.WithTimeout(context.WithoutCancel(ctx), farewellPatience)
	defer cancel()
	_, _ = s.ask(ctx, "tasks/cancel", task)
}
