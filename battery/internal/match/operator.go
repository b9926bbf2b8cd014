package match

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"webmcp-watcher/internal/yamlfile"
)

const (
	opPattern  = "$pattern"
	opContains = "$contains"
	opType     = "$type"
	opAny      = "$any"
	opNot      = "$not"
	opDelta    = "$delta"
)

var (
	operatorNames = []string{opPattern, opContains, opType, opAny, opNot, "$gt", "$gte", "$lt", "$lte", opDelta}
	typeNames     = []string{"string", "number", "integer", "boolean", "array", "object", "null"}
	bounds        = map[string]struct {
		words string
		holds func(got, limit float64) bool
	}{
		"$gt":  {"more than", func(got, limit float64) bool { return got > limit }},
		"$gte": {"at least", func(got, limit float64) bool { return got >= limit }},
		"$lt":  {"less than", func(got, limit float64) bool { return got < limit }},
		"$lte": {"at most", func(got, limit float64) bool { return got <= limit }},
	}
)

// operatorsOf returns want as an object whose keys are all operators.
func operatorsOf(want any) (map[string]any, bool) {
	object, _ := want.(map[string]any)
	for key := range object {
		if !slices.Contains(operatorNames, key) {
			return nil, false
		}
	}
	return object, len(object) > 0
}

// IsOperator reports whether want is a well-formed operator that stands for a value.
func IsOperator(want any) bool {
	_, ok := operatorsOf(want)
	return ok && !UsesDelta(want) && Validate(want) == nil
}

func compareOperators(operators map[string]any, before, got any) *Mismatch {
	for _, name := range slices.Sorted(maps.Keys(operators)) {
		if name == opDelta {
			if m := compareDelta(operators[name], before, got); m != nil {
				return m
			}
		} else if !holds(name, operators[name], got) {
			return &Mismatch{Want: Describe(operators), Got: Show(got)}
		}
	}
	return nil
}

// compareDelta shows the change and not the counts, which differ with every run.
func compareDelta(want, before, after any) *Mismatch {
	from, wasNumber := before.(float64)
	to, isNumber := after.(float64)
	wanted := "a change of " + Describe(want)
	switch {
	case !isNumber:
		return &Mismatch{Want: wanted, Got: Show(after) + ", which is not a number"}
	case !wasNumber:
		return &Mismatch{Want: wanted, Got: Show(before) + " before the call, which is not a number"}
	}
	// Rounded, so that prices subtract as they do on paper.
	change := math.Round((to-from)*1e6) / 1e6
	if compare("", want, nil, change) != nil {
		return &Mismatch{Want: wanted, Got: "a change of " + Show(change)}
	}
	return nil
}

func holds(name string, operand, got any) bool {
	text, isText := got.(string)
	switch name {
	case opAny:
		return true
	case opNot:
		return compare("", operand, nil, got) != nil
	case opType:
		number, isNumber := got.(float64)
		return operand == TypeOf(got) || operand == "integer" && isNumber && number == math.Trunc(number)
	case opPattern:
		pattern, err := regexp.Compile(asText(operand))
		return isText && err == nil && pattern.MatchString(text)
	case opContains:
		if items, ok := got.([]any); ok {
			return slices.ContainsFunc(items, func(item any) bool { return compare("", operand, nil, item) == nil })
		}
		return isText && strings.Contains(text, asText(operand))
	}
	number, isNumber := got.(float64)
	limit, isLimit := operand.(float64)
	return isNumber && isLimit && bounds[name].holds(number, limit)
}

// TypeOf is JSON's name for the type of a decoded value.
func TypeOf(value any) string {
	switch value.(type) {
	case string:
		return "string"
	case float64:
		return "number"
	case bool:
		return "boolean"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	}
	return "null"
}

// Describe is Show for what is wanted: it puts an operator into words.
func Describe(want any) string {
	operators, ok := operatorsOf(want)
	if !ok {
		return Show(want)
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(operators)) {
		switch operand := operators[name]; name {
		case opAny:
			parts = append(parts, "any value")
		case opNot:
			parts = append(parts, "no "+Describe(operand))
		case opType:
			parts = append(parts, "any "+asText(operand))
		case opPattern:
			parts = append(parts, "text matching /"+asText(operand)+"/")
		case opContains:
			parts = append(parts, "something containing "+Describe(operand))
		case opDelta:
			parts = append(parts, "a change of "+Describe(operand))
		default:
			parts = append(parts, bounds[name].words+" "+Show(operand))
		}
	}
	return Clip(strings.Join(parts, " and "), shownLength)
}

// Flaw is a mistake in what is wanted.
type Flaw struct {
	// Path is as in Mismatch.
	Path, Cause string
}

// Validate returns the first misspelt or ill-formed operator in want, or nil.
func Validate(want any) *Flaw {
	switch want := want.(type) {
	case []any:
		for i, item := range want {
			if flaw := Validate(item); flaw != nil {
				return &Flaw{fmt.Sprintf("[%d]%s", i, flaw.Path), flaw.Cause}
			}
		}
	case map[string]any:
		_, onlyOperators := operatorsOf(want)
		for _, key := range slices.Sorted(maps.Keys(want)) {
			if err := validateKey(key, want[key], onlyOperators); err != nil {
				return &Flaw{"." + key, err.Error()}
			}
			if flaw := Validate(want[key]); flaw != nil {
				return &Flaw{"." + key + flaw.Path, flaw.Cause}
			}
		}
	}
	return nil
}

func validateKey(key string, operand any, onlyOperators bool) error {
	text, isText := operand.(string)
	_, isNumber := operand.(float64)
	_, nested := operatorsOf(operand)
	switch {
	case !strings.HasPrefix(key, "$") || strings.HasPrefix(key, "$$"):
	case !slices.Contains(operatorNames, key):
		return fmt.Errorf("unknown operator (a key of that name is written $%s)%s", key, yamlfile.Suggest(key, operatorNames))
	case key == opAny && operand != true:
		return errors.New("want true")
	case key == opType && !slices.Contains(typeNames, text):
		return errors.New("want the name of a type, in quotes if it is null" + yamlfile.Suggest(text, typeNames))
	case key == opPattern && !isText:
		return errors.New("want a regular expression, in quotes")
	case (key == opContains || key == opPattern) && operand == "":
		return errors.New("is empty, so it would match any text")
	case (key == opContains || key == opNot) && UsesDelta(operand):
		return errors.New("cannot hold $delta")
	case (bounds[key].holds != nil || key == opDelta && !nested) && !isNumber && !isPlaceholder(text):
		return errors.New("want a number")
	case !onlyOperators:
		return errors.New("an operator stands for a whole value, so it cannot have other keys beside it")
	case key == opPattern:
		if _, err := regexp.Compile(text); err != nil {
			return err
		}
	}
	return nil
}
