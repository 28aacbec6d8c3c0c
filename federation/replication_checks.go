package federation

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/internal/errs"
)

// tableFacts are what decides whether the log tells the whole truth of a table.
type tableFacts struct {
	WALLevel string
	// Plain is false for a view, and for a table with partitions or children. Logged is false for an unlogged one.
	Plain, Logged, RowSecurity bool
	// Identity is pg_class.relreplident, and Toasted is set if the table may store values apart from their rows.
	Identity      string
	Toasted       bool
	DeferrableKey bool
	// Readable is set if the connection's user may read every column.
	Readable bool
	// File changes when the table is written anew, or emptied.
	File       uint32
	Attributes []attribute
}

// attribute is a column as the source has it.
type attribute struct {
	Number   int    `json:"number"`
	Name     string `json:"name"`
	Type     uint32 `json:"type"`
	Modifier int32  `json:"modifier"`
	// Key marks a column of the primary key, and Filled one that has a value in the rows that were there before it.
	Key       bool `json:"key,omitempty"`
	Filled    bool `json:"filled,omitempty"`
	Generated bool `json:"generated,omitempty"`
	// Defined is the transaction that last changed its definition in any way.
	Defined uint32 `json:"defined"`
	// Labels are the values of its enum, each after its id.
	Labels []string `json:"labels,omitempty"`
}

func (r *Replication) tableSQL() string {
	return r.quote(r.relation.table.Schema) + "." + r.quote(r.relation.table.Name)
}

// inspect refuses a table whose stream could differ from it without a word.
func (r *Replication) inspect(ctx context.Context) error {
	found, err := r.names(ctx, `SELECT json_build_object('walLevel', current_setting('wal_level'), 'logged', c.relpersistence = 'p',
			'plain', c.relkind = 'r' AND NOT EXISTS (SELECT FROM pg_catalog.pg_inherits WHERE inhparent = c.oid), 'rowSecurity', row_security_active(c.oid),
			'identity', c.relreplident, 'toasted', c.reltoastrelid <> 0, 'deferrableKey', NOT k.indimmediate, 'file', c.relfilenode::int8,
			'readable', (SELECT bool_and(has_column_privilege(c.oid, attnum, 'SELECT')) FROM pg_catalog.pg_attribute WHERE attrelid = c.oid AND attnum > 0),
			'attributes', (SELECT json_agg(json_build_object('number', attnum, 'name', attname, 'type', atttypid::int8, 'modifier', atttypmod,
					'key', attnum = ANY ((k.indkey::int2[])[0:k.indnkeyatts - 1]), 'generated', attgenerated <> '', 'defined', xmin::text::int8,
					'labels', (SELECT json_agg(e.oid || ' ' || e.enumlabel) FROM pg_catalog.pg_type d JOIN pg_catalog.pg_type t ON t.oid IN (d.oid, d.typbasetype)
						JOIN pg_catalog.pg_enum e ON e.enumtypid IN (t.oid, t.typelem) WHERE d.oid = atttypid),
					'filled', atthasdef OR atthasmissing OR attidentity <> '' OR attnotnull) ORDER BY attnum)
				FROM pg_catalog.pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped))
		FROM pg_catalog.pg_class c LEFT JOIN pg_catalog.pg_index k ON k.indrelid = c.oid AND k.indisprimary WHERE c.oid = `+r.text(r.relation.table.Origin.ID))
	if err != nil {
		return err
	} else if len(found) != 1 || json.Unmarshal([]byte(found[0]), &r.facts) != nil {
		return r.changed(r.relation.table.Name)
	}
	switch facts := r.facts; {
	case facts.WALLevel != "logical":
		return r.failure("POSTGRES_WAL_LEVEL", "keeps no logical log. Set its wal_level to logical, and restart it")
	case !facts.Plain || !facts.Logged:
		return r.notReplicable("its log does not have all changes of a view, an unlogged table, or a table with partitions or children")
	case !facts.Readable:
		return r.failure("POSTGRES_REPLICATION_DENIED", "does not let the connection's user read every column of the table %s, and the log has them all",
			datatype.QuoteName(r.relation.table.Name))
	case facts.RowSecurity:
		return r.notReplicable("row security binds the connection's user, but not the log")
	case facts.DeferrableKey:
		return r.notReplicable("its primary key is deferrable, so two rows may have the same for a while")
	case facts.Identity != "f" && (facts.Identity != "d" || facts.Toasted || !slices.ContainsFunc(facts.Attributes, func(a attribute) bool { return a.Key })):
		return r.notReplicable("its log would lack the keys or the long values of changed rows. There, run: ALTER TABLE %s REPLICA IDENTITY FULL", r.tableSQL())
	}
	return nil
}

func (r *Replication) notReplicable(reason string, args ...any) error {
	return r.failure("POSTGRES_TABLE_NOT_REPLICABLE", "cannot stream the table %s: %s", datatype.QuoteName(r.relation.table.Name), fmt.Sprintf(reason, args...))
}

// publications lists those that have all changes of the whole table, each with the ids of the table's part in it and of its last change.
// What later versions have added to the catalog is read through JSON.
func (r *Replication) publications(ctx context.Context, where string) (found [][]string, err error) {
	table := r.relation.table
	err = r.query(ctx, fmt.Sprintf(`SELECT p.pubname, coalesce(m.oid, p.oid) || ' ' || p.xmin::text FROM pg_catalog.pg_publication p
			JOIN pg_catalog.pg_publication_tables t ON t.pubname = p.pubname AND t.schemaname = %s AND t.tablename = %s
			LEFT JOIN pg_catalog.pg_publication_rel m ON m.prpubid = p.oid AND m.prrelid = %s
		WHERE pubinsert AND pubupdate AND pubdelete AND pubtruncate AND to_json(m)->>'prqual' IS NULL AND to_json(m)->>'prattrs' IS NULL AND %s
		ORDER BY 1`, r.text(table.Schema), r.text(table.Name), r.text(table.Origin.ID), where), func(row []string, _ bool) { found = append(found, row) })
	return found, err
}

// publish finds the publication to read: the named one, or any that will do, or else a new one with the slot's name.
func (r *Replication) publish(ctx context.Context, named, slot string) (publication, membership string, _ error) {
	where := "NOT starts_with(p.pubname, " + r.text(SlotPrefix) + ")"
	if named != "" {
		where = "p.pubname = " + r.text(named)
	}
	found, err := r.publications(ctx, where)
	if err == nil && found == nil && named == "" {
		err = r.lookUp(ctx, func(ctx context.Context) error {
			_, err := r.pool.Exec(ctx, "CREATE PUBLICATION "+r.quote(slot)+" FOR TABLE "+r.tableSQL())
			if sqlState(err) == insufficientPrivilege {
				return nil
			}
			return r.rejected(err)
		})
		if err == nil {
			found, err = r.publications(ctx, "p.pubname = "+r.text(slot))
		}
	}
	if err != nil {
		return "", "", err
	} else if found == nil {
		return "", "", r.failure("POSTGRES_PUBLICATION_MISSING", "has no such publication of all the table's rows, columns and changes. "+
			"There, have its owner run: CREATE PUBLICATION … FOR TABLE %s", r.tableSQL())
	}
	return found[0][0], found[0][1], nil
}

// ErrSlotAhead is the cause of an error about a slot that someone has advanced, perhaps another runner of the same flow.
var ErrSlotAhead = errors.New("the slot is ahead of the stream")

// checkUnbroken refuses to go on where the log has a gap, or lacks what has happened to the table.
func (r *Replication) checkUnbroken(ctx context.Context, at *logPosition) error {
	if at.Table != r.relation.table.Origin.ID {
		return format.SourceReplaced()
	}
	behind, err := r.names(ctx, fmt.Sprintf(`SELECT confirmed_flush_lsn <= '%s' FROM pg_catalog.pg_replication_slots
		WHERE slot_name = %s AND database = current_database() AND wal_status <> 'lost'`, at.LSN, r.text(at.Slot)))
	switch {
	case err != nil:
		return err
	case behind == nil:
		return format.StreamBroken("POSTGRES_SLOT_LOST", "the source has dropped the replication slot %s, or the log that it held", at.Slot)
	case behind[0] != "t":
		return format.StreamBroken("POSTGRES_SLOT_LOST", "the replication slot %s has been moved past changes that were not read", at.Slot).Because(ErrSlotAhead)
	}
	found, err := r.publications(ctx, "p.pubname = "+r.text(at.Publication))
	if err != nil {
		return err
	} else if found == nil || found[0][1] != at.Membership {
		return format.StreamBroken("POSTGRES_PUBLICATION_MISSING", "the publication %q has changed, or has not had all of the table, since it was last read", at.Publication)
	}
	for _, now := range r.facts.Attributes {
		i := slices.IndexFunc(at.Attributes, func(then attribute) bool { return then.Number == now.Number || then.Name == now.Name })
		switch {
		case i < 0 && (!now.Filled || now.Generated):
			at.Attributes = append(at.Attributes, now)
		case i < 0 || !at.Attributes[i].holdsAs(now):
			return columnChanged(now.Name)
		case at.File != r.facts.File && at.Attributes[i].Defined != now.Defined: // the only trace of TYPE … USING with the same type
			return rowsRewritten(now.Name)
		default:
			at.Attributes[i] = now
		}
	}
	at.File = r.facts.File
	return nil
}

// holdsAs reports whether a column's old values are still its values. A longer varchar changes none.
func (a attribute) holdsAs(now attribute) bool {
	renamed := slices.ContainsFunc(a.Labels, func(label string) bool { return !slices.Contains(now.Labels, label) })
	return !renamed && a.Number == now.Number && a.Name == now.Name && a.Generated == now.Generated && a.Key == now.Key && a.hasType(now.Type, now.Modifier)
}

func (a attribute) hasType(oid uint32, modifier int32) bool {
	isText := func(oid uint32) bool { return oid == pgtype.TextOID || oid == pgtype.VarcharOID }
	return a.Type == oid && a.Modifier == modifier || isText(a.Type) && isText(oid)
}

func columnChanged(name string) *errs.Error {
	return format.StreamBroken("STREAM_SCHEMA_CHANGED", "the column %s of its source has a new name, type, enum label, default or part in the key, of which the log tells nothing",
		datatype.QuoteName(name))
}

func rowsRewritten(column string) *errs.Error {
	return format.StreamBroken("STREAM_SCHEMA_CHANGED", "its source has added or altered the column %s and rewritten the rows, of which the log tells nothing",
		datatype.QuoteName(column))
}
