package federation

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"tarn/catalog/datatype"
	"tarn/format"
)

// askEvery is how often the source is asked how far it has come, which also tells it that its reader lives.
const askEvery = 200 * time.Millisecond

// logReader turns pgoutput's messages into one batch of change rows.
type logReader struct {
	*Replication
	conn  *pgconn.PgConn
	rows  *batcher
	types *pgtype.Map
	at    logPosition
	until pglogrepl.LSN

	inTransaction, truncated bool
	bytes                    int
	// table is the id of the stream's own, once the log has described it. Then places has the position of each carried
	// column in its tuples, or -1, and keys those of the key's columns.
	table        uint32
	places, keys []int
	width        int
	decoders     []decoder
}

func (l *logReader) done() bool {
	return !l.inTransaction && (l.at.LSN >= l.until || l.bytes >= StreamBytes)
}

// follow reads until the batch is done. It confirms only the committed position that it started from.
func (l *logReader) follow(ctx context.Context) error {
	if l.done() {
		return nil
	}
	for i, c := range l.carried {
		l.decoders = append(l.decoders, textDecoder(l.types, c.typeName, l.rows.Field(i)))
	}
	status := pglogrepl.StandbyStatusUpdate{WALWritePosition: l.at.LSN, ReplyRequested: true}
	err := whenFree(ctx, func() error { return l.start(ctx) })
	for err == nil && !l.done() {
		turn, cancel := context.WithTimeout(ctx, askEvery)
		for err == nil && !l.done() {
			err = l.receive(turn)
		}
		if cancel(); pgconn.Timeout(err) && ctx.Err() == nil {
			err = pglogrepl.SendStandbyStatusUpdate(ctx, l.conn, status)
		}
	}
	return err
}

func (l *logReader) start(ctx context.Context) error {
	names := "'" + strings.ReplaceAll(l.quote(l.at.Publication), "'", "''") + "'"
	err := pglogrepl.StartReplication(ctx, l.conn, l.at.Slot, l.at.LSN, pglogrepl.StartReplicationOptions{
		Mode: pglogrepl.LogicalReplication, PluginArgs: []string{"proto_version '1'", "publication_names " + names},
	})
	if sqlState(err) == objectInUse { // the source then says that it is ready for another command
		if _, err := l.conn.ReceiveMessage(ctx); err != nil {
			return err
		}
	}
	return err
}

func (l *logReader) receive(ctx context.Context) error {
	message, err := l.conn.ReceiveMessage(ctx)
	if failure, ok := message.(*pgproto3.ErrorResponse); ok {
		return pgconn.ErrorResponseToPgError(failure)
	}
	data, ok := message.(*pgproto3.CopyData)
	switch {
	case !ok || len(data.Data) == 0:
		return err
	case data.Data[0] == pglogrepl.PrimaryKeepaliveMessageByteID:
		alive, err := pglogrepl.ParsePrimaryKeepaliveMessage(data.Data[1:])
		if err == nil && !l.inTransaction && alive.ServerWALEnd > l.at.LSN { // every earlier commit has been sent
			l.at.LSN = alive.ServerWALEnd
			l.rows.progress()
		}
		return err
	}
	record, err := pglogrepl.ParseXLogData(data.Data[1:])
	if err != nil {
		return err
	}
	change, err := pglogrepl.Parse(record.WALData)
	if err != nil {
		return err
	}
	return l.apply(change)
}

func (l *logReader) apply(message pglogrepl.Message) error {
	switch m := message.(type) {
	case *pglogrepl.BeginMessage:
		l.rows.progress()
		if l.inTransaction = m.FinalLSN < l.until; !l.inTransaction {
			l.at.LSN = m.FinalLSN
		} else if m.CommitTime.After(l.at.Time) { // clocks and commits do not always agree on the order
			l.at.Time = m.CommitTime
		}
	case *pglogrepl.CommitMessage:
		l.inTransaction, l.at.LSN = false, m.TransactionEndLSN
	case *pglogrepl.RelationMessage:
		if strconv.FormatUint(uint64(m.RelationID), 10) == l.at.Table {
			return l.describe(m)
		}
	case *pglogrepl.InsertMessage:
		if m.RelationID == l.table {
			return l.add("insert", m.Tuple)
		}
	case *pglogrepl.UpdateMessage:
		if m.RelationID == l.table {
			return l.update(m)
		}
	case *pglogrepl.DeleteMessage:
		if m.RelationID == l.table {
			return l.add("delete", m.OldTuple)
		}
	case *pglogrepl.TruncateMessage:
		if slices.Contains(m.RelationIDs, l.table) {
			l.truncated = true
			return l.add("truncate", nil)
		}
	}
	return nil
}

// describe takes the columns that the table had when the next changes were made.
func (l *logReader) describe(m *pglogrepl.RelationMessage) error {
	l.table, l.width, l.places, l.keys = m.RelationID, len(m.Columns), slices.Repeat([]int{-1}, len(l.carried)), nil
	for place, logged := range m.Columns {
		i := slices.IndexFunc(l.at.Attributes, func(a attribute) bool { return a.Name == logged.Name })
		if i < 0 || !l.at.Attributes[i].hasType(logged.DataType, logged.TypeModifier) {
			return columnChanged(logged.Name)
		}
		if l.at.Attributes[i].Key || l.isKeyedBy(logged.Name) {
			if l.keys = append(l.keys, place); logged.Flags == 0 {
				return errThinLog
			}
		}
		if j := slices.IndexFunc(l.carried, func(c column) bool { return c.Name == logged.Name }); j >= 0 {
			l.places[j] = place
		}
	}
	return nil
}

var errThinLog = format.StreamBroken("POSTGRES_TABLE_NOT_REPLICABLE", "its source has changed rows without REPLICA IDENTITY FULL, so the log lacks some values")

// update gives a row whose key changes, or that has none, as one that is deleted and another that is inserted.
func (l *logReader) update(m *pglogrepl.UpdateMessage) error {
	before, after := m.OldTuple, m.NewTuple
	if len(after.Columns) != l.width || before != nil && len(before.Columns) != l.width {
		return errMalformed
	}
	for i, value := range after.Columns {
		if value.DataType == pglogrepl.TupleDataTypeToast && m.OldTupleType == pglogrepl.UpdateMessageTupleTypeOld {
			after.Columns[i] = before.Columns[i]
		}
	}
	moved := func(i int) bool { return !bytes.Equal(before.Columns[i].Data, after.Columns[i].Data) }
	if before == nil || l.keys != nil && !slices.ContainsFunc(l.keys, moved) {
		return l.add("update", after)
	}
	if err := l.add("delete", before); err != nil {
		return err
	}
	return l.add("insert", after)
}

// add takes no tuple for a change that is about all rows.
func (l *logReader) add(change string, tuple *pglogrepl.TupleData) error {
	if tuple != nil && len(tuple.Columns) != l.width {
		return errMalformed
	}
	builders, size := l.rows.Fields(), 8*len(l.Columns)
	for i, place := range l.places {
		if tuple == nil || place < 0 || tuple.Columns[place].DataType == pglogrepl.TupleDataTypeNull {
			builders[i].AppendNull()
			continue
		}
		value := tuple.Columns[place]
		if size += len(value.Data); value.DataType != pglogrepl.TupleDataTypeText {
			return errThinLog
		}
		if err := l.decoders[i](value.Data); err != nil {
			return format.StreamBroken("FOREIGN_VALUE_OUT_OF_RANGE", "a change of its source has a value of the column %s that cannot be read as %s: %s. Mend it there",
				datatype.QuoteName(l.carried[i].Name), l.carried[i].Type.Upper(), err)
		}
	}
	l.at.Sequence, l.bytes, builders = l.at.Sequence+1, l.bytes+size, builders[len(l.carried):]
	builders[0].(*array.StringBuilder).Append(change)
	builders[1].(*array.Int64Builder).Append(l.at.Sequence)
	builders[2].(*array.TimestampBuilder).Append(arrow.Timestamp(l.at.Time.UnixMicro()))
	return l.rows.endRow(size)
}
