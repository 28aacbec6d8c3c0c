package deltasharing

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"strconv"

	"tarn/format/delta"
	"tarn/sharing"
	"tarn/storage"
)

const bufferBytes = 64 << 10

// lines is an answer on its way out, as a line of JSON for each action.
type lines struct {
	*sharing.Answer
	table, idScheme string
	// ends is set if the request needs the last line. One that did not ask for it would take it for a file.
	ends, promisesEnd bool
	versionsProtocols bool
}

type line struct {
	Protocol *protocol  `json:"protocol,omitempty"`
	Metadata *metadata  `json:"metaData,omitempty"`
	File     *file      `json:"file,omitempty"`
	Add      *file      `json:"add,omitempty"`
	Remove   *file      `json:"remove,omitempty"`
	CDF      *file      `json:"cdf,omitempty"`
	End      *streamEnd `json:"endStreamAction,omitempty"`
}

type protocol struct {
	MinReaderVersion int             `json:"minReaderVersion,omitempty"`
	Delta            *delta.Protocol `json:"deltaProtocol,omitempty"`
	Version          *int64          `json:"version,omitempty"`
}

// metadata has Delta's fields itself in the Parquet format, and wraps them in the other.
type metadata struct {
	*delta.Metadata
	Delta       *delta.Metadata `json:"deltaMetadata,omitempty"`
	Version     *int64          `json:"version,omitempty"`
	Size        *int64          `json:"size,omitempty"`
	NumFiles    *int64          `json:"numFiles,omitempty"`
	AccessModes []string        `json:"accessModes"`
}

// file has its contents itself in the Parquet format, and wraps them in the other.
type file struct {
	URL string `json:"url,omitempty"`
	ID  string `json:"id"`
	*contents
	VectorID  string             `json:"deletionVectorFileId,omitempty"`
	Version   *int64             `json:"version,omitempty"`
	Timestamp int64              `json:"timestamp,omitempty"`
	Expires   int64              `json:"expirationTimestamp"`
	Action    map[string]*action `json:"deltaSingleAction,omitempty"`
}

type contents struct {
	PartitionValues map[string]*string `json:"partitionValues"`
	Size            int64              `json:"size"`
	Stats           string             `json:"stats,omitempty"`
}

type action struct {
	Path string `json:"path"`
	contents
	Modified   *int64        `json:"modificationTime,omitempty"`
	Deleted    *int64        `json:"deletionTimestamp,omitempty"`
	Extended   bool          `json:"extendedFileMetadata,omitempty"`
	DataChange bool          `json:"dataChange"`
	Vector     *delta.Vector `json:"deletionVector,omitempty"`
}

type streamEnd struct {
	RefreshToken string `json:"refreshToken,omitempty"`
	NextPage     string `json:"nextPageToken,omitempty"`
	Expires      int64  `json:"minUrlExpirationTimestamp,omitempty"`
}

func (l *lines) VisitGetReceivedMetadataResponse(w http.ResponseWriter) error { return l.send(w) }
func (l *lines) VisitQueryReceivedTableResponse(w http.ResponseWriter) error  { return l.send(w) }
func (l *lines) VisitGetReceivedChangesResponse(w http.ResponseWriter) error  { return l.send(w) }

func (l *lines) send(w http.ResponseWriter) error {
	capabilities := "responseformat=parquet"
	if l.Delta {
		capabilities = "responseformat=delta"
	}
	if l.promisesEnd {
		capabilities += ";includeendstreamaction=true"
	}
	if l.idScheme != "" {
		w.Header().Set("fileidhash", l.idScheme)
	}
	w.Header().Set(capabilitiesHeader, capabilities)
	w.Header().Set(versionHeader, strconv.FormatInt(l.Version, 10))
	w.Header().Set("Content-Type", "application/x-ndjson; charset=utf-8")
	if err := l.write(w); err != nil {
		// A client must not take part of the files for all of them.
		slog.Warn("An answer to a recipient was cut off", "error", err)
		panic(http.ErrAbortHandler)
	}
	return nil
}

func (l *lines) write(w http.ResponseWriter) error {
	buffer := bufio.NewWriterSize(w, bufferBytes)
	out := json.NewEncoder(oneLine{buffer})
	out.SetEscapeHTML(false)
	// The first lines leave before any URL is signed.
	err := cmp.Or(out.Encode(l.protocol(l.Head)), out.Encode(l.metadata(l.Head)), buffer.Flush(), http.NewResponseController(w).Flush())
	for i := 0; err == nil && i < len(l.Entries); i++ {
		entry := &l.Entries[i]
		if entry.NewProtocol {
			err = out.Encode(l.protocol(sharing.Definition{Shape: entry.Definition.Shape, Version: &entry.Commit.Version}))
		}
		if entry.NewMetadata && err == nil {
			err = out.Encode(l.metadata(*entry.Definition))
		}
		if entry.Definition == nil {
			var encoded line
			if encoded, err = l.file(entry); err == nil {
				err = out.Encode(encoded)
			}
		}
	}
	if err == nil && (l.ends || l.promisesEnd) {
		end := &streamEnd{RefreshToken: l.RefreshToken, NextPage: l.NextPage}
		if len(l.Entries) > 0 {
			end.Expires = l.Links.Expires.UnixMilli()
		}
		err = out.Encode(line{End: end})
	}
	return cmp.Or(err, buffer.Flush())
}

// oneLine escapes the one character that Python's client takes for a line break and Go's JSON leaves as it is.
type oneLine struct{ io.Writer }

func (w oneLine) Write(encoded []byte) (_ int, err error) {
	escaped, nextLine := encoded, []byte("\u0085")
	if bytes.Contains(encoded, nextLine) {
		escaped = bytes.ReplaceAll(encoded, nextLine, []byte(`\u0085`))
	}
	_, err = w.Writer.Write(escaped)
	return len(encoded), err
}

func (l *lines) protocol(definition sharing.Definition) line {
	if !l.Delta {
		return line{Protocol: &protocol{MinReaderVersion: 1}}
	}
	told := &protocol{Delta: &definition.Protocol}
	if l.versionsProtocols {
		told.Version = definition.Version
	}
	return line{Protocol: told}
}

func (l *lines) metadata(definition sharing.Definition) line {
	told := &metadata{Version: definition.Version, Size: definition.Bytes, NumFiles: definition.Files, AccessModes: accessModes}
	if definition.Metadata.Name = l.table; l.Delta {
		told.Delta = &definition.Metadata
		return line{Metadata: told}
	}
	told.Metadata = &definition.Metadata
	if told.Configuration = map[string]string{}; definition.Feeds() {
		told.Configuration["enableChangeDataFeed"] = "true"
	}
	return line{Metadata: told}
}

// idOf is the same in both of the protocol's schemes.
func idOf(at storage.Location) string {
	sum := sha256.Sum256([]byte(at.Host() + at.Path()))
	return hex.EncodeToString(sum[:16])
}

func (l *lines) file(entry *sharing.Entry) (line, error) {
	url, err := l.Links.To(entry.Location)
	if err != nil {
		return line{}, err
	}
	told := &file{ID: idOf(entry.Location), Expires: l.Links.Expires.UnixMilli()}
	if entry.Commit != nil {
		told.Version, told.Timestamp = &entry.Commit.Version, max(0, entry.Commit.Time.UnixMilli())
	}
	held := contents{PartitionValues: l.partitionValues(entry), Size: entry.Size}
	if entry.Action != "remove" {
		held.Stats = delta.StatsOf(entry.File)
	}
	if l.Delta {
		return line{File: told}, l.wrap(told, entry, &action{Path: url, contents: held, DataChange: entry.Action != "cdc"})
	}
	switch told.URL, told.contents = url, &held; entry.Action {
	case "add":
		return line{Add: told}, nil
	case "remove":
		return line{Remove: told}, nil
	case "cdc":
		return line{CDF: told}, nil
	}
	return line{File: told}, nil
}

// partitionValues spells NULL as each format does.
func (l *lines) partitionValues(entry *sharing.Entry) map[string]*string {
	values := make(map[string]*string, len(entry.Partition))
	for i := 0; len(values) < len(entry.Partition); i++ {
		if column := &entry.Layout.Columns[i]; column.Partition {
			value := &entry.Partition[len(values)]
			if *value == "" && l.Delta {
				value = nil
			}
			values[column.Stored.Name] = value
		}
	}
	return values
}

func (l *lines) wrap(told *file, entry *sharing.Entry, logged *action) (err error) {
	kind := cmp.Or(entry.Action, "add")
	switch told.Action = map[string]*action{kind: logged}; kind {
	case "add":
		logged.Modified = new(max(0, entry.Modified.UnixMilli()))
	case "remove":
		logged.Deleted, logged.Extended = &told.Timestamp, true
	}
	vector, holder := delta.VectorOf(entry.File)
	if logged.Vector = vector; !holder.IsZero() {
		logged.Vector, told.VectorID = new(*vector), idOf(holder)
		logged.Vector.StorageType = "p"
		logged.Vector.PathOrInline, err = l.Links.To(holder)
	}
	return err
}
