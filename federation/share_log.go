package federation

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"tarn/catalog/datatype"
	"tarn/storage"
)

// fields is a JSON object that is passed on with few changes.
type fields map[string]json.RawMessage

func (f fields) text(key string) (text string) {
	_ = json.Unmarshal(f[key], &text) // anything else counts as missing
	return text
}

// sharedLine is a line of an answer, in either format. The Delta format wraps each action of the log.
type sharedLine struct {
	Protocol, MetaData, File fields
	EndStreamAction          *struct{ ErrorMessage, NextPageToken string }
}

// sharedLog is a commit that makes a shared table. Each URL is replaced by a path that stays the same while signatures change.
type sharedLog struct {
	bytes.Buffer
	table *Table
	urls  map[storage.Location]string
}

func (l *sharedLog) add(line sharedLine) error {
	switch {
	case line.Protocol["deltaProtocol"] != nil:
		return l.write("protocol", line.Protocol["deltaProtocol"])
	case line.Protocol != nil:
		line.Protocol["minWriterVersion"] = []byte("2")
		return l.write("protocol", line.Protocol)
	case line.MetaData["deltaMetadata"] != nil:
		var wrapped fields
		if err := json.Unmarshal(line.MetaData["deltaMetadata"], &wrapped); err != nil {
			return err
		}
		return l.define(wrapped)
	case line.MetaData != nil:
		return l.define(line.MetaData)
	case line.File == nil:
		return nil
	case line.File["deltaSingleAction"] == nil:
		line.File["path"] = l.place(line.File.text("id"), line.File.text("url"))
		delete(line.File, "url")
		return l.write("add", line.File)
	}
	var action struct{ Add fields }
	var vector fields
	if err := json.Unmarshal(line.File["deltaSingleAction"], &action); err != nil || action.Add == nil {
		return errors.Join(err, errors.New("a file is not an add action"))
	}
	action.Add["path"] = l.place(line.File.text("id"), action.Add.text("path"))
	if json.Unmarshal(action.Add["deletionVector"], &vector) == nil && vector.text("storageType") == "p" {
		vector["pathOrInlineDv"] = l.place("vector "+line.File.text("id"), vector.text("pathOrInlineDv"))
		action.Add["deletionVector"], _ = json.Marshal(vector) // it was JSON before
	}
	return l.write("add", action.Add)
}

// define makes a STRING, which no query gets to read, of each column whose type Tarn lacks.
func (l *sharedLog) define(metadata fields) error {
	var schema struct {
		Type   string   `json:"type"`
		Fields []fields `json:"fields"`
	}
	if err := json.Unmarshal([]byte(metadata.text("schemaString")), &schema); err != nil {
		return err
	}
	for i, field := range schema.Fields {
		if field["type"] != nil && json.Unmarshal(field["type"], new(datatype.Type)) != nil {
			l.table.cannotRead(i, cmp.Or(field.text("type"), "of a nested field"))
			field["type"] = []byte(`"string"`)
		}
	}
	text, _ := json.Marshal(schema) // it was JSON before
	metadata["schemaString"], _ = json.Marshal(string(text))
	return l.write("metaData", metadata)
}

// place names a file by its id and its URL without the signature, so that a cached copy serves for no other.
func (l *sharedLog) place(id, address string) json.RawMessage {
	unsigned, _, _ := strings.Cut(address, "?")
	at := sharedRoot.Child(fmt.Sprintf("%x.parquet", sha256.Sum256([]byte(cmp.Or(id, address)+" "+unsigned))))
	l.urls[at] = address
	return []byte(strconv.Quote(at.String()))
}

func (l *sharedLog) write(action string, content any) error {
	return json.NewEncoder(l).Encode(map[string]any{action: content})
}
