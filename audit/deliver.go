package audit

import (
	"bufio"
	"context"
	"crypto/hmac"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"tarn/storage"
)

const (
	checkpointsFolder, recordsFolder = "checkpoints", "records"
	checkpointSuffix                 = ".jws"
)

// deliver gives a folder the checkpoints that it lacks, each after its records if it is to have those. A checkpoint fixes its files'
// names and contents, so a delivery that is cut short and repeated adds nothing twice.
func (l *Log) deliver(ctx context.Context, to Folder, withRecords bool) error {
	var number int64
	var seal []byte
	sealOf := func() []byte { return l.keys.sealDelivery(number, to.Root.String()) }
	err := l.pool.QueryRow(ctx, `SELECT checkpoint, seal FROM audit_deliveries WHERE folder = $1`, to.Root.String()).Scan(&number, &seal)
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return err
	}
	if !hmac.Equal(seal, sealOf()) { // or whoever moved the cursor on would stop the delivery
		number = 0
	}
	for {
		var signed string
		err := l.pool.QueryRow(ctx, `SELECT number, document FROM audit_checkpoints WHERE number > $1 ORDER BY 1 LIMIT 1`, number).Scan(&number, &signed)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		var checkpoint Checkpoint
		if l.keys.open(signed, &checkpoint) != nil || checkpoint.Number != number { // it is for verification to report
			continue
		}
		if err := l.deliverOne(ctx, to, checkpoint, signed, withRecords); err != nil {
			return fmt.Errorf("deliver the audit log to %s: %w", to.Root, err)
		}
		_, err = l.pool.Exec(ctx, `INSERT INTO audit_deliveries VALUES ($1, $2, $3) ON CONFLICT (folder) DO UPDATE SET (checkpoint, seal) = ($2, $3)`,
			to.Root.String(), number, sealOf())
		if err != nil {
			return err
		}
	}
}

func (l *Log) deliverOne(ctx context.Context, to Folder, checkpoint Checkpoint, signed string, withRecords bool) error {
	day, name := "date="+checkpoint.Time.Format(time.DateOnly), fileName(checkpoint.Number, signed)
	if withRecords {
		err := to.write(ctx, to.Root.Child(recordsFolder, day, name+".json"), func(w io.Writer) error {
			for _, span := range checkpoint.Spans {
				encoder := json.NewEncoder(w)
				err := scan(ctx, l.pool, func(r *Record) error { return encoder.Encode(deliveredForm(r)) },
					`audit_events WHERE stream = $1 AND sequence BETWEEN $2 AND $3 ORDER BY sequence`, span.Stream, span.First, span.Last)
				if err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	err := to.Store.Put(ctx, to.Root.Child(checkpointsFolder, day, name+checkpointSuffix), strings.NewReader(signed), storage.IfAbsent)
	return ignoreExisting(err)
}

func ignoreExisting(err error) error {
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// write makes a file, unless it exists, of what fill writes.
func (f Folder) write(ctx context.Context, file storage.Location, fill func(io.Writer) error) error {
	content, sink := io.Pipe()
	filled := make(chan struct{})
	go func() {
		defer close(filled)
		buffer := bufio.NewWriterSize(sink, 1<<16)
		sink.CloseWithError(errors.Join(fill(buffer), buffer.Flush()))
	}()
	err := f.Store.Put(ctx, file, content, storage.IfAbsent)
	content.Close()
	<-filled
	return ignoreExisting(err)
}

// orderedParams is a JSON object whose members keep their order, on which the hash depends.
type orderedParams []string

func (p orderedParams) MarshalJSON() ([]byte, error) {
	encoded := []byte{'{'}
	for i, text := range p {
		if i > 0 {
			encoded = append(encoded, ",:"[i%2])
		}
		quoted, _ := json.Marshal(text) // strings always encode
		encoded = append(encoded, quoted...)
	}
	return append(encoded, '}'), nil
}

// deliveredForm has the names of system.access.audit.
func deliveredForm(r *Record) any {
	type identity struct {
		Email string `json:"email"`
	}
	type response struct {
		Status int    `json:"status_code"`
		Error  string `json:"error_message"`
	}
	return struct {
		ID        string        `json:"event_id"`
		Time      string        `json:"event_time"`
		RequestID string        `json:"request_id"`
		SourceIP  string        `json:"source_ip_address"`
		UserAgent string        `json:"user_agent"`
		Service   string        `json:"service_name"`
		Action    string        `json:"action_name"`
		Identity  identity      `json:"user_identity"`
		Params    orderedParams `json:"request_params"`
		Response  response      `json:"response"`
		Hash      string        `json:"hash"`
	}{
		r.ID(), r.Time.UTC().Format("2006-01-02T15:04:05.000000Z"), r.RequestID, r.SourceIP, r.UserAgent, r.Service, r.Action,
		identity{r.Principal}, r.Params, response{r.Status, r.Error}, hex.EncodeToString(r.Hash),
	}
}
