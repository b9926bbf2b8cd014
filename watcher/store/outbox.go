package store

import (
	"context"
	"database/sql"
	"time"

	"webmcp-watcher/notify"
)

// Outgoing is a message in the outbox.
type Outgoing struct {
	// Channel names its receiver; empty is the default one.
	Channel string
	// Follows is the ID of an earlier message that this one replies to.
	Follows string
	Message notify.Message
	Attempt Attempt
}

// Attempt is how the sending of a message has gone so far.
type Attempt struct {
	Progress notify.Progress `json:"progress"`
	Failures int             `json:"failures,omitempty"`
	FailedAt time.Time       `json:"failed_at,omitzero"`
	Error    string          `json:"error,omitempty"`
	// Operator says that waiting will not help.
	Operator bool `json:"operator,omitempty"`
	// Pause is how long after FailedAt the receiver asked to be left alone.
	Pause time.Duration `json:"pause,omitempty"`
}

func enqueue(ctx context.Context, tx *sql.Tx, messages []Outgoing) error {
	for _, out := range messages {
		err := execJSON(ctx, tx, "INSERT INTO outbox (message, id, channel, follows) VALUES (?, ?, ?, ?)",
			out.Message, out.Message.ID, out.Channel, out.Follows)
		if err != nil {
			return err
		}
	}
	return nil
}

// Waiting returns the messages not yet delivered, oldest first.
func (s *Store) Waiting(ctx context.Context) ([]Outgoing, error) {
	var waiting []Outgoing
	err := eachRow(ctx, s.db, func(rows *sql.Rows) error {
		var out Outgoing
		err := rows.Scan(&out.Channel, &out.Follows, jsonColumn{&out.Message}, jsonColumn{&out.Attempt})
		waiting = append(waiting, out)
		return err
	}, "SELECT channel, follows, message, attempt FROM outbox WHERE delivered_at IS NULL ORDER BY position")
	return waiting, err
}

// Thread returns the thread that a message opened in a channel, or "" if it opened none.
func (s *Store) Thread(ctx context.Context, channel, id string) (string, error) {
	var attempts []Attempt
	err := selectJSON(ctx, s.db, &attempts, "SELECT attempt FROM outbox WHERE id = ? AND channel = ?", id, channel)
	if err != nil || len(attempts) == 0 {
		return "", err
	}
	return attempts[0].Progress.Thread, nil
}

// Attempted records how the sending of a message stands.
func (s *Store) Attempted(ctx context.Context, id string, attempt Attempt) error {
	return execJSON(ctx, s.db, "UPDATE outbox SET attempt = ? WHERE id = ?", attempt, id)
}

// Delivered takes a message out of the queue. Its text goes, and its thread stays for replies.
func (s *Store) Delivered(ctx context.Context, id string, progress notify.Progress, at time.Time) error {
	return execJSON(ctx, s.db, "UPDATE outbox SET attempt = ?, delivered_at = ?, message = '{}' WHERE id = ?",
		Attempt{Progress: progress}, at.UnixMilli(), id)
}

// Readdress hands the messages that wait for one channel to another.
func (s *Store) Readdress(ctx context.Context, from, to string) error {
	_, err := s.db.ExecContext(ctx, "UPDATE outbox SET channel = ? WHERE channel = ? AND delivered_at IS NULL", to, from)
	return err
}
