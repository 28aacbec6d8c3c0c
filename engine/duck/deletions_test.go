package duck

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
)

func TestKeptRowsAreThoseThatNoBitmapHolds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	position := func() int64 { return random.Int64N(3)<<32 | random.Int64N(3)<<16 | random.Int64N(40) }
	for round := range 300 {
		deleted := []*roaring64.Bitmap{roaring64.New(), roaring64.New(), roaring64.New()}
		for range random.IntN(400) {
			start := uint64(position())
			deleted[random.IntN(2)].AddRange(start, start+1+random.Uint64N(3))
		}
		files, positions, kept := make([]int64, 200), make([]int64, 200), make([]bool, 200)
		for row := range kept {
			files[row], positions[row] = random.Int64N(3), position()
		}
		if round%2 == 0 {
			slices.Sort(files)
			slices.Sort(positions)
		}
		markKept(deleted, files, positions, kept)
		for row := range kept {
			if kept[row] == deleted[files[row]].Contains(uint64(positions[row])) {
				t.Fatalf("round %d: kept is %t for position %d of file %d", round, kept[row], positions[row], files[row])
			}
		}
	}
}
