package httpx

import (
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"tarn/internal/errs"
	"tarn/internal/load"
)

const (
	// MaxBody bounds a request body that is not a file. It leaves room for the longest statement, escaped.
	MaxBody = 32 << 20
	// maxStrangerBody is for a request that has shown no token. It leaves room for the longest one.
	maxStrangerBody = 128 << 10
	// maxJSONValues bounds what a body decodes to, since two bytes can become a whole struct.
	maxJSONValues = 1_000_000
	// A client must send this much within its seat's patience.
	progressBytes = 1 << 20
)

// Content is what a request's body holds.
type Content int

// A File is streamed. The others are held in memory.
const (
	Opaque Content = iota
	JSON
	File
)

// LimitBody puts the limits on r's body. Without a call, it keeps the server's short deadline for reading.
func (x *Exchange) LimitBody(w http.ResponseWriter, r *http.Request, content Content) error {
	if r.Body == http.NoBody {
		return nil
	}
	if x.Call == nil {
		r.Body = http.MaxBytesReader(w, r.Body, maxStrangerBody)
		return nil
	}
	r.Body = &patientBody{ReadCloser: r.Body, connection: http.NewResponseController(w), patience: x.Seat.Patience()}
	if content == File {
		return nil
	}
	if content == JSON && r.Header.Get("Content-Encoding") == "gzip" {
		plain, err := gzip.NewReader(http.MaxBytesReader(w, r.Body, MaxBody))
		if err != nil {
			return Malformed(err)
		}
		r.Body = plain
	}
	// This reader is outermost, since ParseForm would otherwise put a lower limit of its own.
	r.Body = http.MaxBytesReader(w, &heldBody{ReadCloser: r.Body, seat: &x.Seat, isJSON: content == JSON}, MaxBody)
	return nil
}

// refusedBody is an error in reading that is no fault of the body's syntax.
type refusedBody struct{ error }

func (r refusedBody) Unwrap() error { return r.error }

// patientBody moves the deadline for as long as the client makes progress.
type patientBody struct {
	io.ReadCloser
	connection *http.ResponseController
	patience   time.Duration
	// due is how many bytes are yet to come before the deadline.
	due int
	// Past the end, a deadline would cancel the request.
	ended bool
}

func (b *patientBody) Read(into []byte) (int, error) {
	if b.due <= 0 && !b.ended {
		b.due = progressBytes
		_ = b.connection.SetReadDeadline(time.Now().Add(b.patience)) // if this fails, so does the read
	}
	n, err := b.ReadCloser.Read(into)
	if b.due, b.ended = b.due-n, err != nil; errors.Is(err, os.ErrDeadlineExceeded) {
		err = refusedBody{errs.Invalidf("REQUEST_TIMED_OUT", "The request's body came too slowly. Each MiB of it may take %s.", b.patience)}
	}
	return n, err
}

// heldBody counts what is read into memory.
type heldBody struct {
	io.ReadCloser
	seat   *load.Seat
	isJSON bool
	values valueCounter
}

func (b *heldBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	if b.isJSON && b.values.add(into[:n]) > maxJSONValues {
		return 0, refusedBody{errs.Limitf("A request may hold at most %d JSON values.", maxJSONValues)}
	}
	if full := b.seat.Hold(n); full != nil {
		return 0, refusedBody{full}
	}
	return n, err
}

// valueCounter counts the items of arrays and objects, by the commas and brackets that lead them.
type valueCounter struct {
	count           int
	quoted, escaped bool
}

func (c *valueCounter) add(text []byte) (total int) {
	for _, char := range text {
		switch {
		case c.escaped:
			c.escaped = false
		case char == '"':
			c.quoted = !c.quoted
		case c.quoted:
			c.escaped = char == '\\'
		case char == ',' || char == '[' || char == '{':
			c.count++
		}
	}
	return c.count
}
