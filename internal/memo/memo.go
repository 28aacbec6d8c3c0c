// Package memo owns the bounded caches in a server's memory, and how long they keep what nobody uses.
package memo

import (
	"context"
	"iter"
	"time"

	"github.com/maypok86/otter/v2"
)

const idleLifetime = 10 * time.Minute

// Cache is what Tarn uses of an [otter.Cache]. A field of that type itself would have every package that imports its
// struct compile all of the cache's generic code again, which doubles the time of a build.
type Cache[K comparable, V any] interface {
	Get(ctx context.Context, key K, loader otter.Loader[K, V]) (V, error)
	GetIfPresent(key K) (V, bool)
	Set(key K, value V) (V, bool)
	SetIfAbsent(key K, value V) (V, bool)
	Invalidate(key K) (V, bool)
	Keys() iter.Seq[K]
}

// Recent returns a cache that also lets go of what has lain unused. That suits keys which change with each commit:
// most of their values are never asked for again, and would otherwise fill it to its limit.
func Recent[K comparable, V any](limit uint64, weigh func(K, V) uint32) Cache[K, V] {
	return otter.Must(&otter.Options[K, V]{MaximumWeight: limit, Weigher: weigh, ExpiryCalculator: otter.ExpiryAccessing[K, V](idleLifetime)})
}

// Forget removes the entries whose keys are gone.
func Forget[K comparable, V any](cache Cache[K, V], gone func(K) bool) {
	for key := range cache.Keys() {
		if gone(key) {
			cache.Invalidate(key)
		}
	}
}
