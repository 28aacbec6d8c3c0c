// Package fuzztest has the checks that all fuzz targets share.
package fuzztest

import (
	"runtime/metrics"
	"testing"

	"tarn/internal/errs"
)

// What a parser may allocate in all: so much for any input, and so much more for each byte.
const (
	baseBytes    = 64 << 20
	bytesPerByte = 4 << 10
)

// Bounded starts counting allocations. The function that it returns fails the test if they are out of proportion to the input.
func Bounded(t *testing.T, inputBytes int) (check func()) {
	before := allocated()
	return func() {
		if used := allocated() - before; used > baseBytes+bytesPerByte*uint64(inputBytes) {
			t.Errorf("%d bytes of input took %d bytes of memory", inputBytes, used)
		}
	}
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// Refused reports whether there is an error. It fails the test if users would see it as a fault in Tarn.
func Refused(t *testing.T, err error) bool {
	t.Helper()
	if errs.Is(err, errs.Internal) {
		t.Fatalf("the error has no name: %v", err)
	}
	return err != nil
}
