package mcpclient

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/battery/internal/mcprules"
	"webmcp-watcher/battery/internal/surface"
	"webmcp-watcher/internal/awake"
)

const maxQuestions = 8

var (
	errCancelled = errors.New("the caller cancelled")
	errNagging   = blame(surface.ErrHung, "the MCP server asks the person again and again, and never answers")
)

func errUnanswerable(why error) error {
	return fmt.Errorf("%w: the server's question could not be answered: %s", surface.ErrNeverRan, why.Error())
}

// person answers the server's questions during one call.
type person struct {
	call    surface.Call
	version mcprules.Version
	// content is what a confirmation sends, if the driver says.
	content   map[string]any
	questions []string
	// unanswerable is why a question got an error for an answer.
	unanswerable   error
	wantedSampling bool
	// withdrawn is the id of a question that the server has taken back.
	withdrawn json.RawMessage
}

type elicitResult struct {
	Action  string         `json:"action"`
	Content map[string]any `json:"content,omitzero"`
}

// answer gives the result for a request of the server's, however it came. Outside a call p is nil.
func (p *person) answer(method string, params json.RawMessage) (any, error) {
	switch {
	case method == "ping":
		return Params{}, nil
	case method == "roots/list":
		return Params{"roots": []any{}}, nil
	case method == "sampling/createMessage":
		return nil, ErrNeedsSampling
	case method != mcprules.Elicit:
		return nil, fmt.Errorf("%.60q is no method of a client", method)
	case p == nil:
		return elicitResult{Action: "decline"}, nil
	}
	message, _ := objectIn(params).text("message")
	p.questions = append(p.questions, message)
	switch faults := p.version.CheckQuestion(params); {
	case len(p.questions) > maxQuestions:
		return nil, errNagging
	case len(faults) > 0:
		return nil, errors.New(faults[0].String())
	case p.call.Cancel:
		return nil, errCancelled
	case p.call.Person == battery.Confirm:
		return p.confirm(params)
	case p.call.Person == battery.Dismiss:
		return elicitResult{Action: "cancel"}, nil
	}
	// Also where nobody should have been asked: no is the answer without an effect.
	return elicitResult{Action: "decline"}, nil
}

// answerAll answers the questions with which, from 2026-07-28, a server ends a request.
// After a cancel the answers would travel in a new request, which nobody makes.
func (p *person) answerAll(questions object) (Params, error) {
	responses := Params{}
	for _, key := range slices.Sorted(maps.Keys(questions)) {
		question := objectIn(questions[key])
		method, _ := question.text("method")
		response, err := p.answer(method, question["params"])
		switch {
		case errors.Is(err, errCancelled), errors.Is(err, errNagging), errors.Is(err, ErrNeedsSampling):
			return nil, err
		case err != nil:
			return nil, errUnanswerable(err)
		}
		responses[key] = response
	}
	return responses, nil
}

// serve answers a request that the server made while ours was open.
func (s *session) serve(ctx context.Context, question incoming, awaited outgoing) error {
	result, err := s.person.answer(question.method, question.params)
	response := outgoing{ID: question.id, Result: result}
	switch {
	case errors.Is(err, errCancelled):
		s.cancelThenConfirm(ctx, question, awaited)
		return err
	case errors.Is(err, errNagging):
		s.giveUp(ctx, awaited)
		return err
	case err != nil && question.method == mcprules.Elicit:
		s.person.unanswerable = err
		response = outgoing{ID: question.id, Error: &RPCError{Code: jsonrpc.CodeInvalidParams, Message: err.Error()}}
	case err != nil:
		if s.person != nil && errors.Is(err, ErrNeedsSampling) {
			s.person.wantedSampling = true
		}
		response = outgoing{ID: question.id, Error: &RPCError{Code: jsonrpc.CodeMethodNotFound, Message: "Method not found"}}
	}
	return s.tell(ctx, response)
}

// cancelThenConfirm lets the person confirm after the server has heard of the cancel, unless it
// then takes its question back, and returns once it has heard that too.
func (s *session) cancelThenConfirm(ctx context.Context, question incoming, call outgoing) {
	p := s.person
	s.person = &person{} // who declines any further question
	defer func() { s.person = p }()
	heard := func() {
		ctx, cancel := awake.WithTimeout(ctx, pulsePatience)
		defer cancel()
		_, _ = s.ask(ctx, "ping", nil) // any answer shows that what came before was read
	}
	s.giveUp(ctx, call)
	heard()
	result, err := p.confirm(question.params)
	if err == nil && !bytes.Equal(s.person.withdrawn, question.id) && s.tell(ctx, outgoing{ID: question.id, Result: result}) == nil {
		heard()
	}
}

// confirm sends the driver's content, or else the form with every box ticked, and the form's defaults.
func (p *person) confirm(params json.RawMessage) (any, error) {
	var question struct {
		Form map[string]any `json:"requestedSchema"`
	}
	_ = json.Unmarshal(params, &question) // the rules have checked it
	content := map[string]any{}
	fields, _ := question.Form["properties"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		field, _ := fields[name].(map[string]any)
		switch {
		case field["type"] == "boolean" && p.content == nil:
			content[name] = true
		case field["default"] != nil:
			content[name] = field["default"]
		}
	}
	maps.Copy(content, p.content)
	if err := fits(content, question.Form); err != nil {
		return nil, err
	}
	return elicitResult{Action: "accept", Content: content}, nil
}

func fits(content, form map[string]any) error {
	const name = "urn:form"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // a server's $ref must not read our files
	_ = compiler.AddResource(name, form)             // fails only for a name that is taken
	schema, err := compiler.Compile(name)
	if err != nil {
		return errors.New("its requestedSchema is no valid schema")
	}
	if err := schema.Validate(match.Normalize(content)); err != nil {
		_, causes, _ := strings.Cut(err.Error(), "\n")
		return fmt.Errorf("the driver's person.elicitation does not fit its form: %s", strings.TrimPrefix(causes, "- "))
	}
	return nil
}
