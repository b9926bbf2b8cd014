package watcher

func filter[T any](values []T, keep func(T) bool) []T {
	var kept []T
	for _, value := range values {
		if keep(value) {
			kept = append(kept, value)
		}
	}
	return kept
}

// groupBy gathers the values that share a key, in the order that each key first appears.
func groupBy[T any](values []T, key func(T) string) [][]T {
	var groups [][]T
	at := map[string]int{}
	for _, value := range values {
		i, ok := at[key(value)]
		if !ok {
			i, at[key(value)] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], value)
	}
	return groups
}
