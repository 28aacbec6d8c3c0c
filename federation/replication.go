package federation

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/internal/errs"
)

// SlotPrefix starts the name of each replication slot that Tarn makes, and of a publication that goes with one.
const SlotPrefix = "tarn_slot_"

// changeColumns follow a table's own in its stream.
var changeColumns = []datatype.Field{format.ChangeType, {Name: "_sequence", Type: datatype.Long}, {Name: "_commit_timestamp", Type: datatype.Timestamp}}

// Replication reads a PostgreSQL table as a stream of changes: a snapshot, and then the logical log from exactly there.
type Replication struct {
	// Columns are the table's, without generated ones, and then those that tell of the change.
	Columns []datatype.Field

	*postgres
	relation *Relation
	// carried are the table's columns among Columns.
	carried []column
	facts   tableFacts
	// keys are those of [Replication.KeyBy].
	keys []string
}

// logPosition is where a stream stands in the log.
type logPosition struct {
	Slot        string `json:"slot"`
	Publication string `json:"publication"`
	// Table and Membership are the source's ids of the table, and of its part in the publication as that was defined.
	Table      string        `json:"table"`
	Membership string        `json:"membership"`
	LSN        pglogrepl.LSN `json:"lsn"`
	// Sequence and Time are those of the last change.
	Sequence int64     `json:"sequence"`
	Time     time.Time `json:"time"`
	// Attributes are all that the table has had since the snapshot.
	Attributes []attribute `json:"attributes"`
	// File is the table's when Attributes were last compared.
	File uint32 `json:"file"`
}

// Replicate asks the source whether the table's changes can be followed.
func (r *Relation) Replicate(ctx context.Context) (*Replication, error) {
	p, isPostgres := r.db.(*postgres)
	if !isPostgres || p.Type != PostgreSQL {
		return nil, errs.Invalidf("NOT_A_STREAM", "Of foreign tables, only those of PostgreSQL can be read as a stream.")
	}
	stream := &Replication{postgres: p, relation: r}
	if err := stream.inspect(ctx); err != nil {
		return nil, err
	}
	for _, c := range r.columns {
		if datatype.FieldIndex(changeColumns, c.Name) >= 0 {
			return nil, errs.Unsupportedf("Streaming a table that has a column %s", datatype.QuoteName(c.Name))
		}
		if c.read == "" { // the log has the text of any value
			c.read = p.quote(c.Name) + "::text"
		}
		if slices.ContainsFunc(stream.facts.Attributes, func(a attribute) bool { return a.Number == c.origin.ID && !a.Generated }) {
			field := datatype.Field{Name: c.Name, Type: c.Type}
			stream.carried, stream.Columns = append(stream.carried, c), append(stream.Columns, field)
		}
	}
	stream.Columns = append(stream.Columns, changeColumns...)
	return stream, nil
}

// KeyBy says that the changes will be applied by these columns, so that a change of one is a delete and an insert too.
func (r *Replication) KeyBy(keys []string) error {
	r.keys = keys
	for _, a := range r.facts.Attributes {
		if r.isKeyedBy(a.Name) && !a.Key && r.facts.Identity != "f" {
			return r.notReplicable("its log would lack the column %s of deleted rows. Use the primary key as KEYS, or there, run: ALTER TABLE %s REPLICA IDENTITY FULL",
				datatype.QuoteName(a.Name), r.tableSQL())
		}
	}
	return nil
}

func (r *Replication) isKeyedBy(column string) bool {
	return slices.ContainsFunc(r.keys, func(key string) bool { return strings.EqualFold(key, column) })
}

// filledBy is a database whose query gets its rows another way.
type filledBy struct {
	*postgres
	fill func(ctx context.Context, sql string, rows *batcher) error
}

func (f filledBy) run(ctx context.Context, sql string, rows *batcher) error {
	return f.fill(ctx, sql, rows)
}

// read emits rows as a scan does: with its time limit, and only if the table is still the one that was described.
func (r *Replication) read(ctx context.Context, emit func(arrow.RecordBatch) error, fill func(context.Context, string, *batcher) error) error {
	relation := *r.relation
	relation.db = filledBy{r.postgres, fill}
	query := &Query{Columns: r.Columns, relation: &relation}
	for _, c := range r.carried {
		query.selected += c.read + ", "
	}
	for _, c := range r.Columns {
		query.about = append(query.about, c.Name)
	}
	query.selected += "'insert'::text, 0::int8, now()"
	return query.Batches(ctx, emit)
}

// Snapshot creates a slot, and emits the rows that the table has where that starts. Publication may be empty.
func (r *Replication) Snapshot(ctx context.Context, slot, publication string, emit func(arrow.RecordBatch) error) ([]byte, error) {
	at := logPosition{Slot: slot, Table: r.relation.table.Origin.ID, Attributes: r.facts.Attributes, File: r.facts.File}
	var err error
	if at.Publication, at.Membership, err = r.publish(ctx, publication, slot); err != nil {
		return nil, err
	}
	err = r.read(ctx, emit, func(ctx context.Context, sql string, rows *batcher) error {
		conn, err := r.dialLog(ctx)
		if err != nil {
			return err
		}
		defer hangUp(ctx, conn) // which ends the exported snapshot
		created, err := pglogrepl.CreateReplicationSlot(ctx, conn, slot, "pgoutput", pglogrepl.CreateReplicationSlotOptions{
			Mode: pglogrepl.LogicalReplication, SnapshotAction: "EXPORT_SNAPSHOT",
		})
		if err == nil {
			at.LSN, err = pglogrepl.ParseLSN(created.ConsistentPoint)
		}
		if err != nil {
			return r.refusedLog(err)
		}
		return r.rejected(r.pool.AcquireFunc(ctx, func(pooled *pgxpool.Conn) error { // the pool closes a connection that is left in a transaction
			begin := "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET TRANSACTION SNAPSHOT " + r.text(created.SnapshotName)
			for name, value := range textSettings {
				begin += "; SET LOCAL " + name + " = " + r.text(value)
			}
			_, err := pooled.Exec(ctx, begin)
			if err == nil {
				err = pooled.QueryRow(ctx, "SELECT now()").Scan(&at.Time)
			}
			if err != nil {
				return err
			}
			return queryRows(ctx, pooled.Conn().PgConn(), sql, rows)
		}))
	})
	if err != nil {
		return nil, err
	}
	return json.Marshal(at)
}

// Changes emits whole transactions after a position, up to until, which it sets if that is zero.
func (r *Replication) Changes(ctx context.Context, position []byte, until *uint64, emit func(arrow.RecordBatch) error) (next []byte, more bool, _ error) {
	log := &logReader{Replication: r, types: pgtype.NewMap()}
	if err := json.Unmarshal(position, &log.at); err != nil {
		return nil, false, err
	}
	known, rewritten := len(log.at.Attributes), log.at.File != r.facts.File
	if err := r.checkUnbroken(ctx, &log.at); err != nil {
		return nil, false, err
	}
	err := r.read(ctx, emit, func(ctx context.Context, _ string, rows *batcher) error {
		conn, err := r.dialLog(ctx)
		if err != nil {
			return err
		}
		defer hangUp(ctx, conn)
		if *until == 0 {
			system, err := pglogrepl.IdentifySystem(ctx, conn)
			if err != nil {
				return r.refusedLog(err)
			}
			*until = uint64(system.XLogPos)
		}
		log.conn, log.rows, log.until = conn, rows, pglogrepl.LSN(*until)
		return r.refusedLog(log.follow(ctx))
	})
	if err != nil {
		return nil, false, err
	}
	if added := log.at.Attributes[known:]; len(added) > 0 && rewritten && !log.truncated { // perhaps by a default that has been dropped since
		return nil, false, rowsRewritten(added[0].Name)
	}
	next, err = json.Marshal(log.at)
	return next, log.at.LSN < log.until, err
}

// Confirm lets the source delete its log before a position. Only one that is committed may be confirmed.
func (r *Replication) Confirm(ctx context.Context, position []byte) error {
	var at logPosition
	if err := json.Unmarshal(position, &at); err != nil {
		return err
	}
	return r.onSlot(ctx, fmt.Sprintf(`SELECT pg_replication_slot_advance(slot_name, '%s') FROM pg_catalog.pg_replication_slots
		WHERE slot_name = %s AND confirmed_flush_lsn < '%[1]s'`, at.LSN, r.text(at.Slot)))
}

// DropSlot removes a slot, and its publication, from the database of a target. They need not exist.
func DropSlot(ctx context.Context, target Target, guard *Guard, slot string) error {
	source, err := Open(target, guard)
	if err != nil {
		return err
	}
	defer source.Close()
	p := source.(*postgres)
	return p.onSlot(ctx, fmt.Sprintf(`SELECT pg_drop_replication_slot(slot_name) FROM pg_catalog.pg_replication_slots WHERE slot_name = %s;
		DROP PUBLICATION IF EXISTS %s`, p.text(slot), p.quote(slot)))
}

func (p *postgres) onSlot(ctx context.Context, sql string) error {
	return p.lookUp(ctx, func(ctx context.Context) error {
		return p.refusedLog(whenFree(ctx, func() error { _, err := p.pool.Exec(ctx, sql); return err }))
	})
}

// whenFree repeats work on a slot, which the source holds for a moment after its last reader has gone.
func whenFree(ctx context.Context, work func() error) error {
	const patience, pause = 10 * time.Second, 20 * time.Millisecond
	for start := time.Now(); ; time.Sleep(pause) {
		if err := work(); sqlState(err) != objectInUse || time.Since(start) > patience || ctx.Err() != nil {
			return err
		}
	}
}

// textSettings are those under which values have the text that Tarn reads, in the snapshot as in the log.
var textSettings = map[string]string{"datestyle": "ISO", "timezone": "UTC", "bytea_output": "hex", "extra_float_digits": "3"}

// dialLog opens a connection for replication.
func (p *postgres) dialLog(ctx context.Context) (*pgconn.PgConn, error) {
	config := p.pool.Config().ConnConfig.Config
	maps.Copy(config.RuntimeParams, textSettings)
	config.RuntimeParams["replication"] = "database"
	conn, err := pgconn.ConnectConfig(ctx, &config)
	return conn, p.refusedLog(err)
}

func hangUp(ctx context.Context, conn *pgconn.PgConn) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = conn.Close(ctx) // the socket is closed either way
}

const (
	objectInUse           = "55006"
	insufficientPrivilege = "42501"
)

func sqlState(err error) string {
	if raised, ok := errors.AsType[*pgconn.PgError](err); ok {
		return raised.Code
	}
	return ""
}

// refusedLog is [postgres.rejected] for the commands of replication.
func (p *postgres) refusedLog(err error) error {
	switch state := sqlState(err); {
	case state == insufficientPrivilege:
		return p.failure("POSTGRES_REPLICATION_DENIED", "does not let the connection's user read its log. There, run: ALTER ROLE … REPLICATION").Because(err)
	case state == objectInUse:
		return p.failure("POSTGRES_SLOT_IN_USE", "has another reader on the stream's replication slot").Because(err)
	case state == "53400" || state == "53300":
		return p.failure("POSTGRES_REPLICATION_LIMIT", "has no room for another stream. Raise its max_replication_slots and max_wal_senders").Because(err)
	case strings.HasPrefix(state, "55"):
		return p.failure("FOREIGN_SOURCE_ERROR", "cannot decode its log now (SQLSTATE %s). It must be a primary with wal_level = logical", state).Because(err)
	}
	return p.rejected(err)
}
