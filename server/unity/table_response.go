package unity

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strconv"
	"sync"

	api "tarn/openapi/unityapi"
)

// Tables are the hottest answers, and their columns are encoded already. These responses splice them in,
// because encoding/json would scan them again, which takes a third of a request's time.
type (
	tableResponse     api.TableInfo
	tableListResponse api.TableList
)

// buffers spare a page of tables most of its garbage.
var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func writeTable(out *bytes.Buffer, table *api.TableInfo) {
	out.WriteString(`{"columns":`)
	out.Write(table.Columns)
	rest := out.Len()
	_ = json.NewEncoder(out).Encode(struct { // plain data always encodes
		*api.TableInfo
		Columns bool `json:"columns,omitempty"` // hides the real field
	}{TableInfo: table})
	out.Bytes()[rest] = ','     // was the opening brace
	out.Truncate(out.Len() - 1) // the newline
}

func (t tableResponse) VisitGetTableResponse(w http.ResponseWriter) error {
	return writeJSON(w, func(out *bytes.Buffer) { writeTable(out, (*api.TableInfo)(&t)) })
}

func (l tableListResponse) VisitListTablesResponse(w http.ResponseWriter) error {
	return writeJSON(w, func(out *bytes.Buffer) {
		size := 0
		for i := range l.Tables {
			size += len(l.Tables[i].Columns) + 1024
		}
		out.Grow(size)
		out.WriteString(`{"tables":[`)
		for i := range l.Tables {
			if i > 0 {
				out.WriteByte(',')
			}
			writeTable(out, &l.Tables[i])
		}
		if out.WriteByte(']'); l.NextPageToken != "" { // a token is plain ASCII
			out.WriteString(`,"next_page_token":` + strconv.Quote(l.NextPageToken))
		}
		out.WriteByte('}')
	})
}

func writeJSON(w http.ResponseWriter, encode func(*bytes.Buffer)) error {
	out := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(out)
	out.Reset()
	encode(out)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(out.Len()))
	_, _ = w.Write(out.Bytes()) // if this fails, the client has gone
	return nil
}
