package main

import (
	"cmp"
	"context"
	"errors"
	"time"
)

// secretPoll is how often the daemon looks whether a secret's file has changed.
const secretPoll = time.Second

// takeUpSecrets adopts the config in use again, if one of its secrets' files has changed since the stamp.
// It returns the stamp to compare with next.
func (s *service) takeUpSecrets(ctx context.Context, seen string) string {
	current := s.latest.Load().config
	stamp := current.SecretFilesStamp()
	if stamp == seen {
		return seen
	}
	next, err := current.RereadSecrets()
	if err == nil {
		err = cmp.Or(errors.Join(next.CannotServe...), next.CannotTest)
	}
	if err == nil {
		err = s.adopt(ctx, next)
	}
	if err != nil {
		s.log.Warn("a secret's file has changed and cannot be used, so the old secrets stay in use", "error", err)
	} else {
		s.log.Info("read the secrets' files again")
	}
	return stamp
}
