package httpx

import (
	"io"
	"net/http"
	"time"
)

// ServeFile answers with a user's file, or the range of it that was asked for, and closes it.
func ServeFile(w http.ResponseWriter, r *http.Request, modified time.Time, content io.ReadSeekCloser) {
	defer content.Close()
	// A browser must never render a user's file as a page of this server.
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	http.ServeContent(w, r, "", modified, content)
}
