package explorer

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"html/template"
	"io/fs"
	"net/http"
	"strings"
	"sync"

	"github.com/go-chi/chi/v5"

	"tarn/internal/errs"
	"tarn/server/httpx"
)

//go:embed templates static
var files embed.FS

// templates are parsed at the first page, since every command of the program would pay for it at its start.
var templates = sync.OnceValue(parseTemplates)

func parseTemplates() *template.Template {
	set := template.New("").Funcs(templateFunctions)
	include := func(p partial) (template.HTML, error) {
		var out strings.Builder
		err := set.ExecuteTemplate(&out, p.Template, p.Data)
		return template.HTML(out.String()), err
	}
	return template.Must(set.Funcs(template.FuncMap{"include": include}).ParseFS(files, "templates/*.html"))
}

// partial is a template with its data. As a response, it is a fragment for the page's script.
type partial struct {
	Template string
	Data     any
}

func (p partial) send(v *visit) { v.render(http.StatusOK, p) }

// page is a whole document.
type page struct {
	Title string
	// Section is the entry of the navigation bar that the page belongs to.
	Section string
	Tree    []branch
	Body    partial
	// Query fills the search box.
	Query  string
	status int
}

type frame struct {
	page
	User, Theme, Notice string
	Problem             *errs.Error
}

func (p page) send(v *visit) {
	f := frame{page: p, Theme: v.cookie(themeCookie), Notice: v.takeNotice(), Problem: v.problem}
	if v.Call != nil {
		f.User = v.Call.Caller().Name
	}
	if v.problem != nil {
		p.status = v.problem.Code.Status()
	}
	if v.wantsFragment() {
		v.render(cmp.Or(p.status, http.StatusOK), p.Body)
		return
	}
	v.render(cmp.Or(p.status, http.StatusOK), partial{"frame", f})
}

func (v *visit) render(status int, p partial) {
	var out bytes.Buffer
	if err := templates().ExecuteTemplate(&out, p.Template, p.Data); err != nil {
		http.Error(v.w, v.report(err).Error(), http.StatusInternalServerError)
		return
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_, _ = out.WriteTo(v.w) // if this fails, the client has gone
}

func (v *visit) report(err error) *errs.Error { return httpx.Report(v.w, v.r, err) }

type failureView struct {
	*errs.Error
	Heading, RequestID string
}

var failureHeadings = map[errs.Code]string{
	errs.NotFound: "Not found", errs.Denied: "You do not have access", errs.Unavailable: "Tarn is unavailable for the moment",
	errs.Internal: "Something went wrong", errs.Throttled: "Too many requests",
}

func (v *visit) failure(err error) failureView {
	failure := v.report(err)
	return failureView{failure, cmp.Or(failureHeadings[failure.Code], "That did not work"), v.Origin.RequestID}
}

func (v *visit) failurePage(err error) page {
	view := v.failure(err)
	p := page{Title: view.Heading, Body: partial{"failure-page", view}, status: view.Code.Status()}
	if v.problem = nil; v.wantsFragment() {
		p.Body = partial{"problem", view.Error}
	}
	return p
}

// orFailure is a part of a page, or why it cannot be shown. A conflict is left to start the call again.
func (v *visit) orFailure(part partial, err error) (partial, error) {
	if err != nil && !errs.Is(err, errs.Conflict) {
		return partial{"failure", v.failure(err)}, nil
	}
	return part, err
}

// staticVersion is in the address of each static file, so that browsers can keep them for good.
var staticVersion = sync.OnceValue(func() string {
	hash := sha256.New()
	names, _ := fs.Glob(files, "static/*") // embedded files always read
	for _, name := range names {
		content, _ := fs.ReadFile(files, name)
		hash.Write(content)
	}
	return hex.EncodeToString(hash.Sum(nil)[:6])
})

func serveStatic(w http.ResponseWriter, r *http.Request) {
	if chi.URLParam(r, "version") == staticVersion() { // during an upgrade, another replica's page may be asking
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, files, "static/"+chi.URLParam(r, "file"))
}
