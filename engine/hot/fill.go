package hot

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"tarn/format"
)

const (
	// restAfterFailure keeps a table that does not fit, or cannot be read, from being tried over and over.
	restAfterFailure = 30 * time.Minute
	measureEvery     = 20 * time.Millisecond
)

var errNoRoom = errors.New("the hot cache has no room for it")

// startFill reports whether it has started one. It needs the lock.
func (c *Cache) startFill(t *table, scan Scan) bool {
	if t.filling != nil || c.life.Err() != nil {
		return false
	}
	if t.waste = 0; slices.ContainsFunc(scan.Whole.Files, hasLayout) {
		return false
	}
	name := "hot_" + strings.ToLower(rand.Text())
	made := &Copy{
		Name: name, Path: filepath.Join(c.dir, name+".duckdb"), byID: [2]bool{scan.Whole.ByID, scan.Whole.InnerByID},
		pins: 1, filled: make(chan struct{}), Files: make([]format.File, len(scan.Whole.Files)),
	}
	for _, column := range scan.Whole.Columns {
		if t.wanted[column.Stored.Name] {
			made.Columns = append(made.Columns, column)
		}
	}
	for i, file := range scan.Whole.Files {
		file.Number, file.Deleted, file.Statistics = i, nil, nil
		made.Files[i] = file
	}
	var ctx context.Context
	ctx, made.stop = context.WithCancel(c.life)
	t.filling, c.copies = made, c.copies+1
	c.working.Go(func() {
		defer close(made.filled)
		defer made.stop()
		c.finish(t, made, c.fill(ctx, made, scan.Fill), scan.ID)
	})
	return true
}

// fill watches the file grow, since nothing tells its size beforehand.
func (c *Cache) fill(ctx context.Context, made *Copy, write func(context.Context, *Copy) error) error {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	made.numbers = make(map[fileKey]int, len(made.Files))
	for i, file := range made.Files {
		made.numbers[keyOf(file)] = i
	}
	written := make(chan error, 1)
	go func() { written <- write(ctx, made) }()
	ticker := time.NewTicker(measureEvery)
	defer ticker.Stop()
	for {
		select {
		case err := <-written:
			return errors.Join(err, c.measure(made))
		case <-ticker.C:
			if err := c.measure(made); err != nil {
				made.stop()
				return cmp.Or(err, <-written)
			}
		}
	}
}

func (c *Cache) measure(made *Copy) error {
	var size int64
	for _, path := range made.paths() {
		if info, err := os.Stat(path); err == nil {
			size += info.Size()
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.used, made.size = c.used+size-made.size, size; !c.makeRoom(made) {
		return errNoRoom
	}
	return nil
}

func (c *Cache) finish(t *table, made *Copy, err error, id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.unpin(made)
	switch t.filling, t.waste = nil, 0; {
	case made.dropped || c.life.Err() != nil:
		made.dropped = true
	case err != nil:
		slog.Info("A table stays out of the hot cache", "table", id, "reason", err)
		made.dropped, t.resting = true, time.Now().Add(restAfterFailure)
	default:
		c.drop(t)
		t.ready, made.lastUsed = made, time.Now()
	}
}

func (held *Copy) paths() []string { return []string{held.Path, held.Path + ".wal"} }
