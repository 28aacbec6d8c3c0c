// Package audit owns the append-only log of every access, change and denial.
//
// Each writer has a [Stream] of its own, in which every record is numbered and hashed together with the
// one before, so replicas never wait for each other. Changes append inside their own transaction; reads
// and denials share a commit through [Log.Record]. In the background, [Log.Keep] signs checkpoints, delivers
// the records, and moves old ones to Parquet. [Log.Verify] checks all of it.
package audit

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	maxTextBytes = 2048
	maxParams    = 32
)

// Origin is where a request came from.
type Origin struct {
	RequestID, SourceIP, UserAgent string
}

// Event is one thing that a principal did or was refused.
type Event struct {
	Origin
	Principal       string
	Service, Action string
	// Params alternates keys and values.
	Params []string
	Status int
	Error  string
}

// Record is an event in its place in a stream.
type Record struct {
	Event
	Stream   string
	Sequence int64
	Time     time.Time
	Hash     []byte
	// Seal is set on the last record of each commit. Unlike the hash, it cannot be made without the master key.
	Seal []byte
}

// objectParam names the object of an action. It is stored first, where an index finds it.
const objectParam = "full_name_arg"

// subject is the first parameter's value, which is the object if there is one.
func (e *Event) subject() string {
	if len(e.Params) < 2 {
		return ""
	}
	return e.Params[1]
}

// ID identifies the record among all streams.
func (r *Record) ID() string { return fmt.Sprintf("%s-%d", r.Stream, r.Sequence) }

// storable bounds and escapes e's text, so that Postgres cannot reject it and fail others' records.
func (e Event) storable() Event {
	for i := 2; i+1 < len(e.Params) && e.Params[0] != objectParam; i += 2 {
		if e.Params[i] == objectParam {
			e.Params = slices.Concat(e.Params[i:i+2], e.Params[:i], e.Params[i+2:])
		}
	}
	params := make([]string, min(len(e.Params), 2*maxParams))
	for i := range params {
		params[i] = storableText(e.Params[i])
		for before := 0; i%2 == 0 && before < i; before += 2 {
			if params[before] == params[i] { // readers get a map, which cannot hold a key twice
				params[i] += "_" + strconv.Itoa(i/2+1)
			}
		}
	}
	e.Params = params
	for _, text := range []*string{&e.RequestID, &e.SourceIP, &e.UserAgent, &e.Principal, &e.Error} {
		*text = storableText(*text)
	}
	return e
}

func storableText(text string) string {
	if len(text) > maxTextBytes {
		text = text[:maxTextBytes] + "…"
	}
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", `\0`)
}

// digest chains r to the hash before it. docs/audit.md specifies the encoding.
func (r *Record) digest(previous []byte) []byte {
	content := append(make([]byte, 0, 512), previous...)
	for _, number := range []int64{r.Sequence, r.Time.UnixMicro(), int64(r.Status)} {
		content = binary.BigEndian.AppendUint64(content, uint64(number))
	}
	fixed := []string{r.Stream, r.RequestID, r.SourceIP, r.UserAgent, r.Principal, r.Service, r.Action, r.Error}
	for _, texts := range [][]string{fixed, r.Params} {
		for _, text := range texts {
			content = append(binary.BigEndian.AppendUint32(content, uint32(len(text))), text...)
		}
	}
	sum := sha256.Sum256(content)
	return sum[:]
}
