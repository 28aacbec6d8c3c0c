package record

import (
	"context"
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"tarn/catalog/datatype"
	"tarn/dialect/shape"
	"tarn/internal/errs"
)

// Findings is what a survey has learned of some files.
type Findings struct {
	// Shape is that of the records, unless the files state their types, which are then Declared.
	Shape    shape.Shape
	Declared []datatype.Type
	// Partial is set if some records were not read.
	Partial bool
	// Tallies has one for each field of a lone file's header, if the job asks.
	Tallies []Tally
}

// Tally counts the values of a column of CSV, until two are plain text.
type Tally struct {
	Values, Numbers, Moments int
	// The local ones, such as 1.234,5 and 31/01/2024, cannot be read without a [Spelling].
	Text, LocalNumbers, LocalDates Example
	// Name is what the column's own name looks like.
	Name shape.Kinds
}

// Example is the first of some values.
type Example struct {
	Count, Line int
	Value       string
}

// Merge takes in the findings of later files.
func (f *Findings) Merge(other *Findings) {
	f.Shape.Merge(&other.Shape)
	f.Partial, f.Tallies = f.Partial || other.Partial, append(f.Tallies, other.Tallies...)
	for _, t := range other.Declared {
		f.declare(t)
	}
}

func (f *Findings) declare(t datatype.Type) {
	if !slices.ContainsFunc(f.Declared, t.Equal) {
		f.Declared = append(f.Declared, t)
	}
}

// Survey reads files to learn their columns. What it finds does not depend on the number of cores.
func Survey(ctx context.Context, job *Job, open Opener) (*Findings, error) {
	const runsPerCore = 4
	spell, err := newSpeller(job.Spelling)
	if err != nil {
		return nil, err
	}
	cores := runtime.GOMAXPROCS(0)
	runs := slices.Collect(slices.Chunk(job.Files, len(job.Files)/(cores*runsPerCore)+1))
	surveyors := make([]surveyor, len(runs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cores)
	for i, files := range runs {
		surveyors[i].spell = spell
		group.Go(func() error { return errs.Guard(func() error { return surveyors[i].read(ctx, job, files, open) }) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	all := &Findings{}
	for i := range surveyors {
		all.Merge(&surveyors[i].Findings)
	}
	return all, nil
}

type surveyor struct {
	Findings
	spell  *speller
	walker shape.Walker
}

func (s *surveyor) read(ctx context.Context, job *Job, files []File, open Opener) (err error) {
	if job.Format == XML {
		s.walker.Strings = func(place *shape.Shape, text string) { s.addText(place, text) }
	} else if job.InfersTimes {
		s.walker.Strings = s.addTime
	}
	var from source
	for i := 0; err == nil && i < len(files); i++ {
		if err = from.open(job, files[i], open); err == nil {
			err = from.explain(s.readFile(ctx, &from))
		}
		from.close()
	}
	return err
}

func (s *surveyor) readFile(ctx context.Context, from *source) error {
	if from.job.Format == Avro {
		s.declare(from.declared)
		return nil
	}
	places := make([]*shape.Shape, len(from.names))
	for i, name := range from.names {
		if places[i] = s.Shape.Field(name); from.job.Tallies {
			s.Tallies = append(s.Tallies, Tally{Name: shape.OfText(s.spell.standard(name))})
		}
	}
	for count := 0; count%datatype.BatchRows != 0 || ctx.Err() == nil; count++ {
		r, err := from.next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if r.fields != nil && from.job.Matching == ByName {
			r.flaw = widthFlaw(r.fields, len(places))
		}
		switch {
		case r.flaw != "" && from.job.Mode == Fail:
			return complaint{r.flaw, from.job.Advice.Malformed}
		case r.flaw != "" && from.job.Mode == Drop:
		case r.object != nil:
			if err := s.walker.Add(&s.Shape, r.object); err != nil {
				return err
			} else if s.walker.BadName != nil && from.job.Mode == Fail && !from.job.Rescues {
				return complainf(from.job.Advice.Malformed, "a key is empty, too long or holds a control character, so it cannot name a column")
			}
		default:
			s.addFields(r.fields, places, from.line)
		}
		if limit := from.job.SampleBytes; limit > 0 && from.text.offset > limit {
			s.Partial = true
			return nil
		}
	}
	return ctx.Err()
}

func (s *surveyor) addFields(fields []string, places []*shape.Shape, line int) {
	for i, field := range fields[:min(len(fields), len(places))] {
		switch {
		case field == "":
		case s.Tallies != nil && s.Tallies[i].Text.Count < 2:
			s.Tallies[i].add(s.addText(places[i], field), field, line)
		case places[i].Seen&shape.Text == 0:
			s.addText(places[i], field)
		}
	}
}

func (s *surveyor) addText(place *shape.Shape, text string) shape.Kinds {
	if text = s.spell.standard(text); text == "" {
		return 0
	}
	return place.AddText(text)
}

func (s *surveyor) addTime(place *shape.Shape, text string) {
	kinds := shape.Text
	if place.Seen&shape.Text == 0 {
		if found := shape.OfText(s.spell.standard(text)); found&shape.Moment != 0 {
			kinds = found
		}
	}
	place.Seen |= kinds
}

func (t *Tally) add(kinds shape.Kinds, value string, line int) {
	example := &t.Text
	switch t.Values++; {
	case kinds&shape.Number != 0:
		t.Numbers++
		return
	case kinds&shape.Moment != 0:
		t.Moments++
		return
	case kinds != shape.Text:
		return
	case localNumber.MatchString(value):
		example = &t.LocalNumbers
	case localDate.MatchString(value):
		example = &t.LocalDates
	}
	if example.Count++; example.Count == 1 {
		example.Line, example.Value = line, strings.Clone(value[:min(len(value), 400)])
	}
}
