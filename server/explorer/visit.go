package explorer

import (
	"context"
	"encoding/base64"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"tarn/internal/errs"
	"tarn/server/httpx"
)

// visit is one request. Its Call is nil until it has entered.
type visit struct {
	*explorer
	*httpx.Exchange
	ctx context.Context
	r   *http.Request
	w   http.ResponseWriter
	// problem is why the form that was posted has failed.
	problem *errs.Error
}

type handler func(*visit) (response, error)

type response interface{ send(*visit) }

func (x *explorer) serve(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := &visit{explorer: x, Exchange: httpx.NewExchange(w, r), ctx: r.Context(), r: r, w: w}
		defer v.Seat.Leave()
		answer, err := handle(v)
		if err != nil {
			answer = v.failurePage(err)
		}
		answer.send(v)
	}
}

func (x *explorer) public(handle handler) http.HandlerFunc {
	return x.serve(func(v *visit) (response, error) {
		if err := v.readForm(); err != nil {
			return nil, err
		}
		return handle(v)
	})
}

func (x *explorer) signedIn(handle handler) http.HandlerFunc {
	return x.serve(func(v *visit) (answer response, err error) {
		if v.Call, err = v.enter(); errs.Is(err, errs.Unauthenticated) {
			return v.askToSignIn(err)
		} else if err != nil {
			return nil, err
		}
		if v.Seat, err = v.Call.Occupy(); err != nil {
			return nil, err
		}
		if err := v.readForm(); err != nil {
			return nil, err
		}
		err = v.Call.Run(func() (err error) {
			answer, err = handle(v)
			return err
		})
		return answer, err
	})
}

// readForm leaves an upload to be streamed.
func (v *visit) readForm() error {
	content := httpx.Opaque
	if v.isUpload() {
		content = httpx.File
	}
	if err := v.LimitBody(v.w, v.r, content); err != nil {
		return err
	}
	if err := v.r.ParseForm(); err != nil {
		return httpx.Malformed(err)
	}
	return nil
}

func (v *visit) isUpload() bool {
	mediaType, _, _ := mime.ParseMediaType(v.r.Header.Get("Content-Type")) // none is no upload
	return mediaType == "multipart/form-data"
}

// wantsFragment reports whether the page's script asked, and will put the answer into the page.
func (v *visit) wantsFragment() bool { return v.r.Header.Get("X-Fragment") != "" }

// field is a value from the form or the query.
func (v *visit) field(name string) string { return strings.TrimSpace(v.r.Form.Get(name)) }

// offset is how many items come before this page of a list.
func (v *visit) offset() int {
	skip, _ := strconv.ParseUint(v.field("skip"), 10, 30) // nonsense is the first page, or past the last
	return int(skip)
}

// nextPage is the address of the page after this one, if there is more.
func (v *visit) nextPage(more bool, size int) string {
	if !more {
		return ""
	}
	return v.here("skip", strconv.Itoa(v.offset()+size))
}

// pageOf cuts the page that was asked for from a whole list.
func pageOf[T any](v *visit, all []T) (items []T, next string) {
	all = all[min(v.offset(), len(all)):]
	return all[:min(pageSize, len(all))], v.nextPage(len(all) > pageSize, pageSize)
}

// time is a field in UTC, or zero if it is empty.
func (v *visit) time(name, layout string) (time.Time, error) {
	parsed, err := time.Parse(layout, v.field(name))
	if err != nil && v.field(name) != "" {
		return parsed, errs.BadValuef("Write the field %q in the form %s.", name, layout)
	}
	return parsed, nil
}

// segment is a part of the path.
func (v *visit) segment(name string) string {
	text := chi.URLParam(v.r, name)
	if v.r.URL.RawPath != "" { // then chi has matched the escaped path
		text, _ = url.PathUnescape(text) // net/http has checked it
	}
	return text
}

// here is the visit's own address, with some fields of its query set or, if empty, removed.
func (v *visit) here(pairs ...string) string {
	query := v.r.URL.Query()
	for i := 0; i < len(pairs); i += 2 {
		if query.Set(pairs[i], pairs[i+1]); pairs[i+1] == "" {
			query.Del(pairs[i])
		}
	}
	return strings.TrimSuffix(v.r.URL.EscapedPath()+"?"+query.Encode(), "?")
}

// form makes a change and redirects, so that a reload does not repeat it. A refusal is shown above the form's
// page, with what was typed.
func form(change func(*visit) (redirect, error), show handler) handler {
	return func(v *visit) (response, error) {
		next, err := change(v)
		if err == nil || !isRefusal(err) || v.wantsFragment() {
			return next, err
		}
		v.problem = errs.From(err)
		return show(v)
	}
}

// isRefusal tells what the user can mend from what must end or restart the call.
func isRefusal(err error) bool {
	switch errs.From(err).Code {
	case errs.Invalid, errs.Denied, errs.NotFound, errs.Exists, errs.Unsupported, errs.TooLarge:
		return true
	}
	return false
}

// redirect leads on, and the next page shows its notice.
type redirect struct{ to, notice string }

func (r redirect) send(v *visit) {
	if r.notice != "" {
		v.setCookie(noticeCookie, base64.RawURLEncoding.EncodeToString([]byte(shorten(400, r.notice))), time.Minute)
	}
	http.Redirect(v.w, v.r, r.to, http.StatusSeeOther)
}

func (v *visit) takeNotice() string {
	notice, _ := base64.RawURLEncoding.DecodeString(v.cookie(noticeCookie)) // a damaged one is cut short
	v.dropCookie(noticeCookie)
	return string(notice)
}

// download is a file, which a browser must save and never show as a page of this server.
type download struct {
	name  string
	write func() error
}

func (d download) send(v *visit) {
	v.w.Header().Set("Content-Type", "application/octet-stream")
	v.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": d.name}))
	if err := d.write(); err != nil {
		_ = httpx.Report(v.w, v.r, err)
		panic(http.ErrAbortHandler) // so that a part is not taken for the whole
	}
}
