//go:build !linux

package confine

import "errors"

// Available says why commands cannot be confined here.
func Available() error { return errors.New("confinement needs Linux, for Landlock") }

func become(string, []string, []grant) error { return Available() }
