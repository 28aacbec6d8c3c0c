package delta

import (
	"context"
	"errors"
	"io/fs"
)

// Start stages a commit and makes it the first version of an external table, or returns taken. Its log file then counts as staged too.
func (l Log) Start(ctx context.Context, c *Commit, taken error) error {
	if err := l.Stage(ctx, c); err != nil {
		return err
	}
	content, err := l.Encode(ctx, c, c.Base)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	won, err := l.Claim(context.WithoutCancel(ctx), 0, content)
	if err == nil && !won {
		return taken
	} else if won {
		c.Staged = append(c.Staged, l.commitFile(0))
	}
	return err
}

// Checkpoint writes one for a version that has none.
func (l Log) Checkpoint(ctx context.Context, version int64) error {
	if newest, err := l.newestCheckpoint(ctx, version); err != nil || newest.version == version {
		return err
	}
	if err := l.writeCheckpoint(ctx, version); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
