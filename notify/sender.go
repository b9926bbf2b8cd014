package notify

import (
	"context"
	"time"
)

// Sender delivers messages to one place.
type Sender interface {
	// Send delivers what the given Progress says is still missing; the first attempt passes the zero
	// value. The Progress returned is valid even beside an error: store it and pass it to the next
	// attempt. A nil error means that nothing is left to do. Any other is a *Failure.
	Send(ctx context.Context, m Message, p Progress) (Progress, error)
}

// Progress is how far the delivery of one message has come. Its JSON form is stored.
type Progress struct {
	// Posted is true once the message itself has arrived, whatever became of its thread.
	Posted bool `json:"posted,omitempty"`
	// Thread is the value for a later message's ReplyTo. Only a Slack bot has one.
	Thread string `json:"thread,omitempty"`
	// Channel is the ID of the Slack channel that holds Thread.
	Channel string `json:"channel,omitempty"`
	// Parts counts the pages of details, then the images, that have been dealt with.
	Parts int `json:"parts,omitempty"`
	// Tries counts the attempts at what is given up after a few: the next image, or a message
	// that a webhook takes without confirming it.
	Tries int `json:"tries,omitempty"`
	// Uncertain means that more may have arrived than is recorded here. Send sets it when a reply
	// is lost; a caller stores it before an attempt, in case the process dies during it.
	Uncertain bool `json:"uncertain,omitempty"`
	// Warnings name what was given up so that the message could go, such as a screenshot that the
	// bot may not upload. They are for the log.
	Warnings []string `json:"warnings,omitempty"`
}

// Failure is why an attempt did not finish. Its text holds no secret.
type Failure struct {
	// Operator is true when waiting will not help: someone has to mend the set-up.
	Operator bool
	// RetryAfter is the pause that the receiver asked for, or zero.
	RetryAfter time.Duration
	// Hint says how to mend an Operator failure. Error includes it.
	Hint string
	Err  error
}

func (f *Failure) Error() string {
	if f.Hint == "" {
		return f.Err.Error()
	}
	return f.Err.Error() + "; " + f.Hint
}

func (f *Failure) Unwrap() error { return f.Err }
