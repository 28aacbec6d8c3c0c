package memo

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyWhatIsUsedStays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache := Recent(10, func(string, int) uint32 { return 1 })
		defer cache.(interface{ StopAllGoroutines() bool }).StopAllGoroutines()
		for _, key := range []string{"used", "idle", "gone"} {
			cache.Set(key, 1)
		}
		time.Sleep(idleLifetime * 2 / 3)
		cache.GetIfPresent("used")
		cache.GetIfPresent("gone")
		time.Sleep(idleLifetime * 2 / 3)
		Forget(cache, func(key string) bool { return key == "gone" })
		if kept := slices.Collect(cache.Keys()); !slices.Equal(kept, []string{"used"}) {
			t.Errorf("kept %v", kept)
		}
	})
}
