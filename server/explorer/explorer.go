// Package explorer serves the Catalog Explorer: pages for people, rendered here from embedded templates.
//
// Like every protocol it decodes, calls the metastore or the statement runner, and encodes. A [handler] runs inside
// its visit's call, and its [response] is sent only once the audit records are durable.
package explorer

import (
	"net/http"

	"github.com/go-chi/chi/v5"

	"tarn/engine/statement"
	"tarn/internal/errs"
	"tarn/metastore"
	"tarn/pipeline"
	"tarn/pipeline/job"
)

const root = "/explorer"

// Nothing loads from another host, and nothing inline runs or styles.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types fragment"

type explorer struct {
	metastore *metastore.Metastore
	runner    *statement.Runner
	pipelines *pipeline.Service
	jobs      job.Service
}

// Mount adds the pages, and leads the server's root to them.
func Mount(router chi.Router, m *metastore.Metastore, runner *statement.Runner, pipelines *pipeline.Service) {
	x := &explorer{m, runner, pipelines, job.In(m)}
	router.Method(http.MethodGet, "/", http.RedirectHandler(root+"/", http.StatusFound))
	router.Route(root, func(r chi.Router) {
		r.Use(protectContent, x.refuseForgeries())
		r.NotFound(x.signedIn(noPage))
		r.MethodNotAllowed(x.signedIn(noPage))
		r.Get("/static/{version}/{file}", serveStatic)

		r.Get("/sign-in", x.public(signInPage))
		r.Post("/sign-in", x.public(signInWithToken))
		r.Get("/sign-in/provider", x.public(signInWithProvider))
		r.Get("/callback", x.public(returnFromProvider))
		r.Post("/sign-out", x.signedIn(signOut))

		r.Get("/", x.signedIn(homePage))
		r.Get("/search", x.signedIn(searchPage))
		r.Get("/exposure", x.signedIn(exposurePage))
		r.Get("/storage", x.signedIn(storagePage))
		r.Get("/sharing", x.signedIn(sharingPage))
		r.Get("/workflows", x.signedIn(workflowsPage))
		r.Get("/runs/{id}", x.signedIn(runPage))
		r.Get("/audit", x.signedIn(auditPage))
		r.Route("/data/{kind}/{name}", func(r chi.Router) {
			r.Get("/", x.signedIn(objectPage))
			r.Get("/{tab}", x.signedIn(objectPage))
			r.Post("/", x.signedIn(form(changeTag, objectPage)))
			r.Post("/{tab:permissions}", x.signedIn(form(changeGrants, objectPage)))
			r.Post("/{tab:monitor}", x.signedIn(form(refreshMonitor, objectPage)))
			r.Post("/{tab:files}", x.signedIn(form(changeFiles, objectPage)))
			r.Post("/run", x.signedIn(form(actOnWorkflow, objectPage)))
			r.Get("/files/download", x.signedIn(downloadFile))
		})

		r.Get("/sql", x.signedIn(editorPage))
		r.Post("/sql", x.signedIn(runScript))
		r.Post("/sql/profile", x.signedIn(profileStatement))
		r.Get("/sql/results/{id}/chart", x.signedIn(chartResult))
		r.Get("/sql/results/{id}/csv", x.signedIn(downloadResult))

		r.Get("/people", x.signedIn(peoplePage))
		r.Get("/people/{kind}", x.signedIn(peoplePage))
		r.Post("/people/{kind}", x.signedIn(form(createPrincipal, peoplePage)))
		r.Get("/people/{kind}/{id}", x.signedIn(principalPage))
		r.Post("/people/{kind}/{id}", x.signedIn(form(changePrincipal, principalPage)))
	})
}

func noPage(*visit) (response, error) {
	return nil, errs.New(errs.NotFound, "PAGE_NOT_FOUND", "There is no such page.")
}

func protectContent(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store") // a revoke also closes what the Back button would show
		next.ServeHTTP(w, r)
	})
}

// refuseForgeries stops a POST that a page of another origin made the browser send. No GET changes anything.
func (x *explorer) refuseForgeries() func(http.Handler) http.Handler {
	protection := http.NewCrossOriginProtection()
	protection.SetDenyHandler(x.public(func(*visit) (response, error) {
		return nil, errs.New(errs.Denied, "CROSS_ORIGIN_REQUEST", "Another site sent this request, so nothing was done.")
	}))
	return protection.Handler
}
