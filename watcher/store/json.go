package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
)

// querier is a database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

func eachRow(ctx context.Context, q querier, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// selectJSON decodes the one column of each row.
func selectJSON[T any](ctx context.Context, q querier, into *[]T, query string, args ...any) error {
	*into = []T{}
	return eachRow(ctx, q, func(rows *sql.Rows) error {
		var value T
		err := rows.Scan(jsonColumn{&value})
		*into = append(*into, value)
		return err
	}, query, args...)
}

// execJSON runs a statement whose first parameter is value, encoded.
func execJSON(ctx context.Context, q querier, statement string, value any, args ...any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	_, err = q.ExecContext(ctx, statement, append([]any{string(encoded)}, args...)...)
	return err
}

// jsonColumn scans a column of JSON text into a value.
type jsonColumn struct{ into any }

func (c jsonColumn) Scan(column any) error {
	text, _ := column.(string)
	if err := json.Unmarshal([]byte(text), c.into); err != nil {
		return fmt.Errorf("%w (%w)", ErrDamaged, err)
	}
	return nil
}
