package record

import (
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"tarn/catalog/datatype"
	"tarn/internal/errs"
)

// Scan gives a job's rows to any number of threads. Each reads a file of its own while there are enough, and then they
// take turns, so that one parses while the others use what they got. A lone thread gets the rows in order.
type Scan struct {
	// Schema is that of [Job.Output].
	Schema *arrow.Schema
	job    *Job
	open   Opener
	spell  *speller

	mu       sync.Mutex
	returned sync.Cond
	idle     []*lane
	// busy counts the lanes that are reading, and started the files that any has taken.
	busy, started int
	failure       error
}

// NewScan opens no file yet.
func NewScan(job *Job, open Opener) (*Scan, error) {
	spell, err := newSpeller(job.Spelling)
	s := &Scan{Schema: datatype.ArrowSchema(job.Output()), job: job, open: open, spell: spell}
	s.returned.L = &s.mu
	return s, err
}

// Next returns a batch, which the caller releases, or nil at the end.
func (s *Scan) Next() (batch arrow.RecordBatch, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for batch == nil && s.failure == nil {
		var l *lane
		switch last := len(s.idle) - 1; {
		case last >= 0:
			l, s.idle = s.idle[last], s.idle[:last]
		case s.started < len(s.job.Files):
			l = newLane(s)
		case s.busy > 0:
			s.returned.Wait()
			continue
		default:
			return nil, nil
		}
		s.busy++
		s.mu.Unlock()
		err := errs.Guard(func() (err error) { batch, err = l.batch(); return err })
		s.mu.Lock()
		if s.busy--; batch != nil {
			s.idle = append(s.idle, l)
		} else {
			l.source.close()
		}
		if s.failure == nil {
			s.failure = err
		}
		s.returned.Broadcast()
	}
	if batch != nil {
		return batch, nil
	}
	return nil, s.failure
}

func (s *Scan) takeFile() (number int, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.started == len(s.job.Files) || s.failure != nil {
		return 0, false
	}
	s.started++
	return s.started - 1, true
}

// Close comes after all calls of Next have returned.
func (s *Scan) Close() {
	for _, l := range s.idle {
		l.source.close()
	}
}
