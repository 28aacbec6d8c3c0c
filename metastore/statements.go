package metastore

import (
	"context"
	"time"

	"github.com/google/uuid"

	"tarn/catalog"
	"tarn/internal/errs"
)

// cancelPoll is how often a cancellation looks whether the statement's replica has obeyed.
const cancelPoll = 20 * time.Millisecond

// KeptStatement is a statement as every replica knows it. One that is neither running nor lost, and has
// no content, has been closed.
type KeptStatement struct {
	ResultFiles
	Running, Lost bool
	// Content is that of its [Outcome].
	Content []byte
	Expires time.Time

	storedBytes int64
}

func errNoStatement() *errs.Error {
	return errs.New(errs.NotFound, "STATEMENT_NOT_FOUND", "The statement does not exist, has expired, or is not yours.")
}

// isID reports whether text is a UUID as Tarn writes it. Another spelling would derive another key.
func isID(text string) bool {
	id, err := uuid.Parse(text)
	return err == nil && id.String() == text
}

// ownStatement returns one of the caller's statements, with its content still sealed.
func (c *Call) ownStatement(ctx context.Context, id string) (kept KeptStatement, _ error) {
	if !isID(id) {
		return kept, errNoStatement()
	}
	var author catalog.ID
	found, err := c.m.queryRow(ctx, `
		SELECT author::text, (lease_ends >= now()) IS TRUE, (lease_ends < now()) IS TRUE, outcome, stored_bytes, expires_at
		FROM statements WHERE id = $1 AND expires_at > now()`,
		[]any{id}, &author, &kept.Running, &kept.Lost, &kept.Content, &kept.storedBytes, &kept.Expires)
	if err == nil && author != c.Caller().ID {
		unseen := errNoStatement()
		unseen.Concealed = found
		return KeptStatement{}, unseen
	}
	kept.ResultFiles = c.m.resultFiles(id)
	return kept, err
}

// onStatement takes an audited step on one of the caller's statements.
func (c *Call) onStatement(ctx context.Context, action, id string, step func(*KeptStatement) error) (kept KeptStatement, err error) {
	defer func() { c.NoteStatement(action, id, err) }()
	if err = c.AdmitStatement(action); err == nil {
		kept, err = c.ownStatement(ctx, id)
	}
	if err == nil {
		err = step(&kept)
	}
	return kept, err
}

// FindStatement returns a statement to its author, if they may still read all that it read. Action names
// the audit record.
func (c *Call) FindStatement(ctx context.Context, id, action string) (KeptStatement, error) {
	return c.onStatement(ctx, action, id, func(kept *KeptStatement) (err error) {
		if kept.Content != nil {
			kept.Content, err = c.unsealRead(kept.sealer, outcomePart, kept.Content)
		}
		return err
	})
}

// TakeChunk moves the cursor of one of the caller's statements past a chunk, and returns that one's index. It is the one
// at, if that is given, or else the next. A cursor starts at first. It audits nothing, since it follows [Call.FindStatement].
func (c *Call) TakeChunk(ctx context.Context, id string, first int, at *int) (index int, _ error) {
	found, err := c.m.queryRow(ctx, `
		UPDATE statements SET next_chunk = coalesce($3, next_chunk, $4) + 1 WHERE id = $1 AND author = $2 RETURNING next_chunk - 1`,
		[]any{id, c.Caller().ID, at, first}, &index)
	if err == nil && !found {
		err = errNoStatement()
	}
	return index, err
}

// CancelStatement stops a statement and waits for its end. A write that has reached its commit still
// succeeds. Interrupt is called first, to spare the delay if the statement runs on this replica.
func (c *Call) CancelStatement(ctx context.Context, id string, interrupt func()) error {
	_, err := c.onStatement(ctx, "cancelStatement", id, func(kept *KeptStatement) error { return c.stop(ctx, kept, interrupt) })
	return err
}

// CloseStatement is [Call.CancelStatement], and then deletes the result.
func (c *Call) CloseStatement(ctx context.Context, id string, interrupt func()) error {
	_, err := c.onStatement(ctx, "closeStatement", id, func(kept *KeptStatement) error {
		if err := c.stop(ctx, kept, interrupt); err != nil {
			return err
		}
		_, err := c.m.exec(ctx, `UPDATE statements SET outcome = NULL, stored_bytes = 0 WHERE id = $1`, id)
		if err == nil && kept.storedBytes > 0 {
			kept.Discard(ctx)
		}
		return err
	})
	return err
}

func (c *Call) stop(ctx context.Context, kept *KeptStatement, interrupt func()) error {
	if !kept.Running {
		return nil
	}
	interrupt()
	_, err := c.m.exec(ctx, `UPDATE statements SET canceling = true WHERE id = $1`, kept.ID)
	for err == nil && kept.Running {
		time.Sleep(cancelPoll)
		*kept, err = c.ownStatement(ctx, kept.ID)
	}
	return err
}
