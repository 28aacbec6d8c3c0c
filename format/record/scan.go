package record

import (
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"tarn/catalog/datatype"
	"tarn/internal/errs"
)

// Scan gives a job's rows to any number of threads. Each reads a file of its own while there are enough. After that they
// get pieces of the others' files, or else take turns. A lone thread gets the rows in order.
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
	pieces        []work
	// waiting counts threads. Starved is set once one has had to wait, so the order of rows no longer matters.
	waiting int
	starved bool
	failure error
}

// work is a file, or a piece of one with the places of its fields.
type work struct {
	file   int
	piece  *source
	places []int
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
		case s.started < len(s.job.Files) || len(s.pieces) > 0:
			l = newLane(s)
		case s.busy > 0:
			s.waiting, s.starved = s.waiting+1, true
			s.returned.Wait()
			s.waiting--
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

func (s *Scan) takeWork() (next work, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.failure != nil:
	case len(s.pieces) > 0:
		next, s.pieces[0], s.pieces = s.pieces[0], work{}, s.pieces[1:]
		return next, true
	case s.started < len(s.job.Files):
		s.started++
		return work{file: s.started - 1}, true
	}
	return work{}, false
}

func (s *Scan) offer(piece work) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pieces = append(s.pieces, piece)
	s.returned.Signal()
}

func (s *Scan) wantsPiece() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.starved && len(s.pieces) <= s.waiting
}

// Close comes after all calls of Next have returned.
func (s *Scan) Close() {
	for _, l := range s.idle {
		l.source.close()
	}
}
