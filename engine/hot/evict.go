package hot

import (
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"tarn/format"
)

const (
	// inUse protects a copy from giving way, so that more hot tables than fit do not evict each other for ever.
	inUse   = 10 * time.Minute
	maxIdle = 12 * time.Hour
)

// Forget removes the copies that hold rows of deleted files. One that a statement reads goes when that ends.
func (c *Cache) Forget(locations []string) {
	deleted := map[string]bool{}
	for _, location := range locations {
		deleted[location] = true
	}
	holds := func(held *Copy) bool {
		return held != nil && slices.ContainsFunc(held.Files, func(file format.File) bool { return deleted[file.Location.String()] })
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, t := range c.tables {
		if holds(t.ready) {
			c.drop(t)
		}
		if holds(t.filling) {
			t.filling.dropped = true
			t.filling.stop()
			t.filling.unlink()
		}
	}
}

// ForgetTables removes the tables that are gone, by their scans' ID. One that is being filled is left for the next call.
func (c *Cache) ForgetTables(gone func(id string) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, t := range c.tables {
		if t.filling == nil && gone(id) {
			c.drop(t)
			delete(c.tables, id)
		}
	}
}

// Discard removes the copies that a failure of the engine's names, so that the next query reads their files.
func (c *Cache) Discard(failure string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, t := range c.tables {
		if t.ready != nil && strings.Contains(failure, t.ready.Name) {
			c.drop(t)
		}
	}
}

func (c *Cache) expire() {
	ticker := time.NewTicker(inUse)
	defer ticker.Stop()
	for {
		select {
		case <-c.life.Done():
			return
		case <-ticker.C:
		}
		c.mu.Lock()
		for _, t := range c.tables {
			if t.ready != nil && time.Since(t.ready.lastUsed) > maxIdle {
				c.drop(t)
			}
		}
		c.mu.Unlock()
	}
}

// makeRoom reports whether the copies fit. One that is being made may take the place of its predecessor. What follows needs the lock.
func (c *Cache) makeRoom(made *Copy) bool {
	for c.used > c.capacity || c.copies > maxCopies {
		var oldest *table
		for _, t := range c.tables {
			if t.ready != nil && t.ready.pins == 0 && (t.filling == made || time.Since(t.ready.lastUsed) > inUse) &&
				(oldest == nil || t.ready.lastUsed.Before(oldest.ready.lastUsed)) {
				oldest = t
			}
		}
		if oldest == nil {
			return false
		}
		c.drop(oldest)
	}
	return true
}

func (c *Cache) forgetCounts() {
	maps.DeleteFunc(c.tables, func(_ string, t *table) bool { return t.ready == nil && t.filling == nil })
}

func (c *Cache) drop(t *table) {
	if held := t.ready; held != nil {
		t.ready, held.dropped, held.pins = nil, true, held.pins+1
		c.unpin(held)
	}
}

func (c *Cache) unpin(held *Copy) {
	if held.pins--; held.pins > 0 || !held.dropped {
		return
	}
	c.used, c.copies = c.used-held.size, c.copies-1
	if held.unlink(); c.life.Err() == nil {
		c.working.Go(func() { c.detach(held) })
	}
}

func (held *Copy) unlink() {
	for _, path := range held.paths() {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			slog.Warn("A file of the hot cache could not be removed", "error", err)
		}
	}
}
