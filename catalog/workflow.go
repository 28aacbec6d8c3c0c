package catalog

import (
	"crypto/rand"
	"encoding/binary"
	"strconv"
)

// jobIDBits keeps a job's id exact in clients that read JSON numbers as doubles.
const jobIDBits = 50

// NewWorkflowName returns the id by which clients know a new job or pipeline: a number for one, a UUID for the other.
// That is its name, so titles need not be unique.
func (k Kind) NewWorkflowName() string {
	if k != Job {
		return string(NewID())
	}
	var random [8]byte
	_, _ = rand.Read(random[:]) // it never fails
	return strconv.FormatUint(binary.BigEndian.Uint64(random[:])>>(65-jobIDBits)|1<<(jobIDBits-1), 10)
}
