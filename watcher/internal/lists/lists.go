// Package lists has what package slices lacks. No function changes its arguments.
package lists

import "slices"

// Filter returns the values to keep.
func Filter[T any](values []T, keep func(T) bool) []T {
	var kept []T
	for _, value := range values {
		if keep(value) {
			kept = append(kept, value)
		}
	}
	return kept
}

// Find returns the first value that matches, or the zero value.
func Find[T any](values []T, match func(T) bool) (found T, ok bool) {
	if i := slices.IndexFunc(values, match); i >= 0 {
		return values[i], true
	}
	return found, false
}

// Without returns the values that are not among the others.
func Without[T comparable](values, others []T) []T {
	return Filter(values, func(value T) bool { return !slices.Contains(others, value) })
}

// Among returns the values that are among the others.
func Among[T comparable](values, others []T) []T {
	return Filter(values, func(value T) bool { return slices.Contains(others, value) })
}

// Distinct returns each key of the values once, in order, but for the zero key.
func Distinct[T any, K comparable](values []T, key func(T) K) []K {
	var keys []K
	var zero K
	for _, value := range values {
		if k := key(value); k != zero && !slices.Contains(keys, k) {
			keys = append(keys, k)
		}
	}
	return keys
}

// GroupBy gathers the values that share a key, in the order that each key first appears.
func GroupBy[T any](values []T, key func(T) string) [][]T {
	var groups [][]T
	at := map[string]int{}
	for _, value := range values {
		k := key(value)
		i, ok := at[k]
		if !ok {
			i, at[k] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], value)
	}
	return groups
}
