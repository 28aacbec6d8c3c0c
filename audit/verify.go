package audit

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"tarn/internal/postgres"
)

const maxProblems = 100

// Verification is the outcome of checking the whole log.
type Verification struct {
	Streams, Records, Checkpoints int64
	// Problems describes the first breaks that were found. It is empty if the log is intact.
	Problems []string
}

// Verify checks every chain, in Postgres and in the archive, against the seals and the checkpoints, and those against
// their copies in the log's own folder and in the delivery, if there is one. It misses only a tail that was cut before a checkpoint covered it.
func (l *Log) Verify(ctx context.Context, delivery *Folder) (Verification, error) {
	// The files come first, since each is written after its checkpoint has committed.
	delivered := map[string]bool{}
	for _, folder := range []*Folder{&l.home, delivery} {
		if folder == nil {
			continue
		}
		if err := folder.listCheckpoints(ctx, delivered); err != nil {
			return Verification{}, err
		}
	}
	check := l.newChecker()
	var archives []Archive
	err := l.reading(ctx, func(tx pgx.Tx) error {
		checkpoints, err := documents(ctx, tx, "audit_checkpoints")
		if err != nil {
			return err
		}
		check.checkpoints(checkpoints, delivered)
		if err := check.cursors(ctx, tx); err != nil {
			return err
		}
		archived, err := documents(ctx, tx, "audit_archives")
		if err != nil {
			return err
		}
		archives = check.archives(archived)
		check.retirements(checkpoints, archived)
		_, err = check.records(ctx, tx, "audit_events")
		return err
	})
	check.tails()
	for i := 0; err == nil && i < len(archives); i++ {
		var digest string
		if digest, err = l.digestOfFile(ctx, archives[i]); errors.Is(err, fs.ErrNotExist) || err == nil && digest != archives[i].SHA256 {
			check.report("the archive %s is missing or altered", archives[i].File)
			err = nil
		}
	}
	check.Streams = int64(len(check.heads))
	return check.Verification, err
}

func (f Folder) listCheckpoints(ctx context.Context, names map[string]bool) error {
	days, err := f.Store.List(ctx, f.Root.Child(checkpointsFolder))
	if err != nil {
		return err
	}
	for _, day := range days {
		if !day.IsDir {
			continue
		}
		files, err := f.Store.List(ctx, day.Location)
		if err != nil {
			return err
		}
		for _, file := range files {
			if name, ok := strings.CutSuffix(file.Location.Name(), checkpointSuffix); ok {
				names[name] = true
			}
		}
	}
	return nil
}

func (l *Log) digestOfFile(ctx context.Context, archive Archive) (string, error) {
	content, err := l.home.Store.Open(ctx, l.locate(archive))
	if err != nil {
		return "", err
	}
	defer content.Close()
	digest := sha256.New()
	_, err = io.Copy(digest, content)
	return hex.EncodeToString(digest.Sum(nil)), err
}

// checker follows all streams from their starts.
type checker struct {
	Verification
	keys keys
	// heads holds how far it has come in each stream, and signed how far the checkpoints say that each goes.
	heads, signed map[string]Span
}

func (l *Log) newChecker() *checker {
	return &checker{keys: l.keys, heads: map[string]Span{}, signed: map[string]Span{}}
}

func (c *checker) report(format string, args ...any) {
	if len(c.Problems) < maxProblems {
		c.Problems = append(c.Problems, fmt.Sprintf(format, args...))
	}
}

func (c *checker) checkpoints(all []string, delivered map[string]bool) {
	previous := ""
	for _, signed := range all {
		var checkpoint Checkpoint
		if c.Checkpoints++; c.keys.open(signed, &checkpoint) != nil {
			c.report("checkpoint %d is not signed by this server's key", c.Checkpoints)
		} else if checkpoint.Previous != previous {
			c.report("checkpoint %d does not follow the one before it", checkpoint.Number)
		}
		for _, span := range checkpoint.Spans {
			if last := c.signed[span.Stream].Last; span.First != last+1 {
				c.report("checkpoint %d takes up the stream %s at record %d, and not after %d", checkpoint.Number, span.Stream, span.First, last)
			}
			c.signed[span.Stream] = span
		}
		previous = digestOf(signed)
		delete(delivered, fileName(checkpoint.Number, signed))
	}
	for _, name := range slices.Sorted(maps.Keys(delivered)) {
		c.report("checkpoint %s was delivered, but the database has lost it: its tail was cut, or it was restored to an earlier time", name)
	}
}

// cursors finds one that was moved, so that checkpoints would pass over its stream.
func (c *checker) cursors(ctx context.Context, db querier) error {
	var stream string
	var sequence int64
	rows, _ := db.Query(ctx, `SELECT stream::text, sequence FROM audit_cursors ORDER BY 1`) // ForEachRow returns the error
	_, err := pgx.ForEachRow(rows, []any{&stream, &sequence}, func() error {
		if last := c.signed[stream].Last; sequence != last {
			c.report("the stream %s counts as signed up to record %d, but checkpoints cover it up to %d", stream, sequence, last)
		}
		return nil
	})
	return postgres.Translate(err)
}

// archives takes the word of each that is signed, and returns those.
func (c *checker) archives(all []string) (archives []Archive) {
	for i, signed := range all {
		var archive Archive
		if c.keys.open(signed, &archive) != nil || archive.File == "" {
			c.report("archive %d is not signed by this server's key", i+1)
			continue
		}
		for _, problem := range archive.Problems {
			c.report("%s, as was found when it was archived", problem)
		}
		for _, span := range archive.Spans {
			c.advance(span)
		}
		c.Records, archives = c.Records+archive.Records, append(archives, archive)
	}
	return archives
}

func (c *checker) advance(span Span) (follows bool) {
	last := c.heads[span.Stream].Last
	if follows = span.First == last+1; !follows {
		c.report("record %s-%d follows record %d of its stream", span.Stream, span.First, last)
	}
	if signed := c.signed[span.Stream]; signed.Last == span.Last && signed.Hash != span.Hash {
		c.report("record %s-%d is not the one that a checkpoint has signed", span.Stream, span.Last)
	}
	c.heads[span.Stream] = span
	return follows
}

// records checks a table's, and returns each stream's part in it.
func (c *checker) records(ctx context.Context, db querier, table string) (spans []Span, _ error) {
	var last Record
	endStream := func() {
		if last.Stream != "" && !c.sealed(&last) {
			c.report("record %s ends its stream without a seal: it was forged, or those after it were removed", last.ID())
		}
	}
	err := scan(ctx, db, func(r *Record) error {
		if r.Stream != last.Stream {
			endStream()
			spans = append(spans, Span{Stream: r.Stream, First: r.Sequence})
			last.Hash, _ = hex.DecodeString(c.heads[r.Stream].Hash) // it was signed
		}
		span := &spans[len(spans)-1]
		span.Last, span.Hash = r.Sequence, hex.EncodeToString(r.Hash)
		if c.Records++; c.advance(Span{r.Stream, r.Sequence, r.Sequence, span.Hash}) && !bytes.Equal(r.Hash, r.digest(last.Hash)) {
			c.report("record %s does not match its hash", r.ID())
		}
		last = *r
		return nil
	}, table+" ORDER BY stream, sequence")
	endStream()
	return spans, err
}

func (c *checker) tails() {
	for _, stream := range slices.Sorted(maps.Keys(c.signed)) {
		if has, had := c.heads[stream].Last, c.signed[stream].Last; has < had {
			c.report("the stream %s ends at record %d, but a checkpoint has signed record %d", stream, has, had)
		}
	}
}
