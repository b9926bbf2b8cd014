package match

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/itchyny/gojq"
)

// Bounds on one run of a query.
const (
	queryTimeout = 5 * time.Second
	maxOutputs   = 10_000
)

// Query is a compiled jq expression. It cannot read the environment or files.
type Query struct {
	source string
	code   *gojq.Code
}

// Compile compiles a jq expression.
func Compile(source string) (*Query, error) {
	if strings.TrimSpace(source) == "" {
		return nil, errors.New("the jq expression is empty")
	}
	parsed, err := gojq.Parse(source)
	if err != nil {
		return nil, fmt.Errorf("not valid jq: %w", err)
	}
	code, err := gojq.Compile(parsed)
	if err != nil {
		return nil, fmt.Errorf("not valid jq: %w", err)
	}
	return &Query{source: source, code: code}, nil
}

// UnmarshalText compiles the expression, so that a mistake in it is found when its file is read.
func (q *Query) UnmarshalText(source []byte) error {
	compiled, err := Compile(string(source))
	if err == nil {
		*q = *compiled
	}
	return err
}

// MarshalText returns the expression's source.
func (q *Query) MarshalText() ([]byte, error) { return []byte(q.source), nil }

// String returns the expression's source.
func (q *Query) String() string { return q.source }

// Run returns the expression's one output, nil for none and an array for several.
// It has a deadline of its own, besides the context's.
func (q *Query) Run(ctx context.Context, input any) (any, error) {
	outputs, err := q.outputs(ctx, input)
	switch {
	case err != nil || len(outputs) == 0:
		return nil, err
	case len(outputs) == 1:
		return outputs[0], nil
	}
	return outputs, nil
}

// True reports whether any output is neither false nor null.
func (q *Query) True(ctx context.Context, input any) (bool, error) {
	outputs, err := q.outputs(ctx, input)
	for _, output := range outputs {
		if output != nil && output != false {
			return true, nil
		}
	}
	return false, err
}

func (q *Query) outputs(ctx context.Context, input any) ([]any, error) {
	limited, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	var outputs []any
	for iter := q.code.RunWithContext(limited, readOnly(input)); ; {
		output, ok := iter.Next()
		err, failed := output.(error)
		switch {
		case !ok:
			return outputs, nil
		case failed && ctx.Err() != nil:
			return nil, ctx.Err()
		case failed && errors.Is(err, context.DeadlineExceeded):
			return nil, fmt.Errorf("jq did not finish within %s", queryTimeout)
		case failed:
			return nil, errors.New("jq: " + Clip(err.Error(), shownLength))
		case len(outputs) == maxOutputs:
			return nil, fmt.Errorf("jq gave more than %d outputs", maxOutputs)
		}
		outputs = append(outputs, readOnly(output))
	}
}
