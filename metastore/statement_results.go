package metastore

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"tarn/audit"
	"tarn/identity"
	"tarn/internal/errs"
	"tarn/storage"
)

const (
	// resultsFolder is under the storage root, which no external location may overlap.
	resultsFolder = "results"
	// maxStoredResults bounds the files of one author's results.
	maxStoredResults = 32 << 30
)

// The sealed parts of a statement, besides its chunks.
const (
	outcomePart = "outcome"
	errorPart   = "error"
	ticketPart  = "ticket"
)

// ResultFiles holds the chunks of a statement's result, sealed, where every replica can read them. Only
// running a statement and [Call.FindStatement] give one.
type ResultFiles struct {
	// ID is the statement's.
	ID string
	sealer
	m *Metastore
}

func (m *Metastore) resultFiles(id string) ResultFiles { return ResultFiles{id, m.sealerFor(id), m} }

func (m *Metastore) resultStore(ctx context.Context) (storage.Store, storage.Location, error) {
	files, err := m.storeFor(ctx, nil, m.config.StorageRoot)
	return files, m.config.StorageRoot.Child(resultsFolder), err
}

// PutChunk stores a chunk. The statement is announced first, or the sweep would take the file for a leftover.
func (r *StatementRun) PutChunk(ctx context.Context, index int, content []byte) error {
	if err := r.Announce(); err != nil {
		return err
	}
	var stored int64
	_, err := r.m.queryRow(ctx, `
		WITH grown AS (UPDATE statements SET stored_bytes = stored_bytes + $3 WHERE id = $1)
		SELECT coalesce(sum(stored_bytes), 0)::bigint FROM statements WHERE author = $2 AND stored_bytes > 0 AND expires_at > now()`,
		[]any{r.ID, r.entry.Author, len(content)}, &stored)
	if err != nil {
		return err
	}
	if stored+int64(len(content)) > maxStoredResults {
		return errs.Limitf("Your results may take at most %s together. Close some statements, or wait %.0f minutes.",
			humanize.IBytes(maxStoredResults), ResultRetention.Minutes())
	}
	files, root, err := r.m.resultStore(ctx)
	if err != nil {
		return err
	}
	name := strconv.Itoa(index)
	return files.Put(ctx, root.Child(r.ID, name), bytes.NewReader(r.seal(name, content)), storage.Overwrite)
}

// Chunk reads a chunk that holds size bytes.
func (f ResultFiles) Chunk(ctx context.Context, index int, size int64) ([]byte, error) {
	files, root, err := f.m.resultStore(ctx)
	if err != nil {
		return nil, err
	}
	name := strconv.Itoa(index)
	file, err := files.Open(ctx, root.Child(f.ID, name))
	if errors.Is(err, fs.ErrNotExist) { // closed or swept just now
		return nil, errNoStatement().Because(err)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	sealed := make([]byte, size+int64(f.aead.Overhead()))
	if _, err := io.ReadFull(file, sealed); err != nil {
		return nil, err
	}
	return f.unseal(name, sealed)
}

// Discard deletes the chunks, or else leaves them to the sweep.
func (f ResultFiles) Discard(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	files, root, err := f.m.resultStore(ctx)
	if err == nil {
		err = files.Delete(ctx, root.Child(f.ID))
	}
	if err != nil {
		slog.Warn("A result's files could not be deleted yet", "statement_id", f.ID, "error", err)
	}
}

// sealRead seals content with a line that lists the reads it came from.
func (s sealer) sealRead(part string, content []byte, receipt Receipt) []byte {
	reads, _ := json.Marshal(receipt.Reads) // plain data always encodes
	return s.seal(part, append(append(reads, '\n'), content...))
}

// unsealRead returns the content only if the caller could still make those reads.
func (c *Call) unsealRead(s sealer, part string, sealed []byte) ([]byte, error) {
	opened, err := s.unseal(part, sealed)
	if err != nil {
		return nil, err
	}
	var receipt Receipt
	reads, content, _ := bytes.Cut(opened, []byte{'\n'})
	if err := json.Unmarshal(reads, &receipt.Reads); err != nil {
		return nil, err
	}
	if err := c.Recheck(receipt); err != nil {
		return nil, err
	}
	return content, nil
}

// Ticket returns the secret of a link to a statement's result, and when it ends at the latest. It is not
// stored. It stands in for the caller's token, for that statement alone, and ends with that token.
func (c *Call) Ticket(statementID string) (string, time.Time, error) {
	bearer, err := identity.Authenticate(c.snapshot, c.request.credential, c.now)
	if err != nil {
		return "", time.Time{}, err
	}
	standIn, expires, err := c.m.authenticator.sessions.Issue(bearer, c.now)
	return base64.RawURLEncoding.EncodeToString(c.m.sealerFor(statementID).seal(ticketPart, []byte(standIn))), expires, err
}

// EnterByTicket is [Metastore.Enter] for the holder of a [Call.Ticket]. The call must serve only that statement.
func (m *Metastore) EnterByTicket(origin audit.Origin, statementID, ticket string) (*Call, error) {
	sealed, err := base64.RawURLEncoding.Strict().DecodeString(ticket)
	if err == nil {
		sealed, err = m.sealerFor(statementID).unseal(ticketPart, sealed)
	}
	if err != nil {
		return nil, m.turnAway(Request{Origin: origin}, nil, errNoStatement())
	}
	c, err := m.Enter(Request{Origin: origin, Token: identity.Secret(sealed)})
	if err != nil {
		return nil, err
	}
	return c, c.pace()
}
