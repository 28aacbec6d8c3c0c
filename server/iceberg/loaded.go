package iceberg

import (
	"encoding/json"
	"net/http"
	"strconv"

	"tarn/format/iceberg/metadata"
	api "tarn/openapi/icebergapi"
)

// loaded answers with a table's or a view's metadata. That can be megabytes long, so its bytes are sent as they are kept.
type loaded struct {
	api.IcebergLoaded
	document []byte
	etag     string
}

func loadedOf(document metadata.Document) loaded {
	return loaded{IcebergLoaded: api.IcebergLoaded{MetadataLocation: document.File, Config: map[string]string{}}, document: document.JSON}
}

func (l loaded) write(w http.ResponseWriter) error {
	rest, err := json.Marshal(l.IcebergLoaded)
	if err != nil {
		return err
	}
	const start = `{"metadata":`
	if rest = rest[1:]; len(rest) > 1 {
		rest = append([]byte{','}, rest...)
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(start)+len(l.document)+len(rest)))
	if l.etag != "" {
		w.Header().Set("ETag", l.etag)
	}
	for _, part := range [][]byte{[]byte(start), l.document, rest} {
		_, _ = w.Write(part) // if this fails, the client has gone
	}
	return nil
}

func (l loaded) VisitCreateIcebergTableResponse(w http.ResponseWriter) error     { return l.write(w) }
func (l loaded) VisitRegisterIcebergTableResponse(w http.ResponseWriter) error   { return l.write(w) }
func (l loaded) VisitLoadIcebergTableResponse(w http.ResponseWriter) error       { return l.write(w) }
func (l loaded) VisitCommitIcebergTableResponse(w http.ResponseWriter) error     { return l.write(w) }
func (l loaded) VisitUnregisterIcebergTableResponse(w http.ResponseWriter) error { return l.write(w) }
func (l loaded) VisitCreateIcebergViewResponse(w http.ResponseWriter) error      { return l.write(w) }
func (l loaded) VisitRegisterIcebergViewResponse(w http.ResponseWriter) error    { return l.write(w) }
func (l loaded) VisitLoadIcebergViewResponse(w http.ResponseWriter) error        { return l.write(w) }
func (l loaded) VisitCommitIcebergViewResponse(w http.ResponseWriter) error      { return l.write(w) }
