// Package memo owns the type by which bounded caches are held.
package memo

import (
	"context"

	"github.com/maypok86/otter/v2"
)

// Cache is what Tarn uses of an [otter.Cache]. A field of that type itself would have every package that imports its
// struct compile all of the cache's generic code again, which doubles the time of a build.
type Cache[K comparable, V any] interface {
	Get(ctx context.Context, key K, loader otter.Loader[K, V]) (V, error)
	GetIfPresent(key K) (V, bool)
	Set(key K, value V) (V, bool)
	SetIfAbsent(key K, value V) (V, bool)
	Invalidate(key K) (V, bool)
}
