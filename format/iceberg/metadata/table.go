// Package metadata owns the metadata documents of Iceberg tables and views: how a commit turns one into the next,
// and which locations one may name. It does no I/O.
package metadata

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/apache/iceberg-go/table"

	"tarn/internal/errs"
)

// MaxBytes bounds a metadata document.
const MaxBytes = 128 << 20

var errTooLong = errs.Limitf("Iceberg metadata may be at most %d bytes long. Expire some snapshots.", MaxBytes)

// Document is metadata as clients get it. It never changes.
type Document struct {
	// File holds a copy, for engines that are given a path. It is empty until the metadata is committed.
	File string
	JSON []byte
}

// Table is one state of a table.
type Table struct {
	table.Metadata
	Document
	// Digest changes with the JSON.
	Digest func() string
	// Referenced is the JSON with only the snapshots that a branch or tag names.
	Referenced func() ([]byte, error)

	// lists are the parts of the JSON that hold the history.
	lists func() [2][]byte
	// inside counts the first snapshots, whose files are known to be inside the table's location.
	inside atomic.Int64
}

// MalformedClass marks metadata that is not valid.
const MalformedClass = "ICEBERG_INVALID_METADATA"

// Malformed is the error for metadata, or an update of it, that Iceberg's rules forbid.
func Malformed(cause error) error {
	return errs.Invalidf(MalformedClass, "The Iceberg metadata is not valid: %.500s.", strings.TrimSuffix(cause.Error(), "."))
}

// guarded runs iceberg-go on what a client sent. It takes some fields for granted, and panics without them.
func guarded[T any](work func() (T, error)) (result T, err error) {
	defer func() {
		if recover() != nil {
			err = errs.Invalidf(MalformedClass, "The Iceberg metadata is not valid: a part that it needs is missing or null.")
		}
	}()
	return work()
}

// ParseTable reads a table's metadata.
func ParseTable(document Document) (*Table, error) {
	parsed, err := guarded(func() (table.Metadata, error) {
		parsed, err := table.ParseMetadataBytes(document.JSON)
		if err != nil {
			return nil, Malformed(err)
		}
		return parsed, nil
	})
	if err != nil {
		return nil, err
	}
	return newTable(parsed, document), nil
}

func newTable(parsed table.Metadata, document Document) *Table {
	t := &Table{Metadata: parsed, Document: document}
	t.lists = sync.OnceValue(func() [2][]byte { return findLists(t.JSON) })
	t.Referenced = sync.OnceValues(t.referenced)
	t.Digest = sync.OnceValue(func() string {
		digest := sha256.Sum256(t.JSON)
		return hex.EncodeToString(digest[:16])
	})
	return t
}

// EncodeTable reads back what it writes, since the builder accepts some metadata that no reader does.
func EncodeTable(built table.Metadata) (*Table, error) {
	content, err := encode(built)
	if err != nil {
		return nil, err
	}
	return ParseTable(Document{JSON: content})
}

// ParseForeign reads a file that Tarn did not write, and encodes it anew, so that clients get exactly what is checked.
func ParseForeign(content []byte) (*Table, error) {
	return guarded(func() (*Table, error) {
		parsed, err := ParseTable(Document{JSON: content})
		if err != nil {
			return nil, err
		}
		return EncodeTable(parsed.Metadata)
	})
}

func encode(built any) ([]byte, error) {
	content, err := json.Marshal(built)
	switch {
	case err != nil:
		return nil, Malformed(err)
	case len(content) > MaxBytes:
		return nil, errTooLong
	}
	return content, nil
}

func (t *Table) referenced() ([]byte, error) {
	snapshots := t.Recent().Snapshots()
	var fields map[string]json.RawMessage
	err := json.NewDecoder(bytes.NewReader(t.JSON)).Decode(&fields)
	if err != nil || len(snapshots) == 0 {
		delete(fields, "snapshots")
	} else {
		fields["snapshots"], err = json.Marshal(snapshots)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}
