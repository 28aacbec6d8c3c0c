package metastore

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"tarn/audit"
	"tarn/authz"
	"tarn/catalog"
	"tarn/catalog/store"
	"tarn/internal/errs"
)

const (
	maxRestarts      = 8
	executeStatement = "executeStatement"
)

// The services that audit records name.
const (
	catalogService  = "unityCatalog"
	accountsService = "accounts"
	sqlService      = "databrickssql"
)

// view is the catalog as one authenticated caller meets it at one moment.
type view struct {
	snapshot *catalog.Snapshot
	subject  *authz.Subject
	now      time.Time
}

// Call is one request's passage through the door. It is not safe for concurrent use.
type Call struct {
	view
	m       *Metastore
	request Request
	// unrecorded events become durable with the call's next change, or at the end of Run.
	unrecorded []audit.Event
	changed    bool
	// lastStep, if set, is done in the transaction of a change that has passed all else. It may still refuse it.
	lastStep func(context.Context, pgx.Tx) error
	// permits are checked again when the call writes what it read.
	permits []authz.Claim
	// trace is the lineage of the statement with the id statementID, until that is recorded.
	trace       *trace
	statementID string
	// sharedRead is the table whose files a recipient is being given.
	sharedRead *catalog.Object
	// entered are the views and functions that the call is inside, outermost first.
	entered    []*catalog.Object
	expansions int
	discovered discovered
	// rails belongs to the subject guarded, and is made anew for each later one.
	rails   *guard
	guarded *authz.Subject
}

// guard binds the call's current view to its snapshot's guardrails.
func (c *Call) guard() *guard {
	if c.guarded != c.subject.Caller() {
		c.guarded, c.rails = c.subject, c.m.newGuard(c.view, c.request.SourceIP)
	}
	return c.rails
}

// Fork returns a call for the same request and snapshot, for work that may outlive c.
func (c *Call) Fork() *Call {
	fork := &Call{view: view{c.snapshot, authz.For(c.snapshot, c.Caller(), c.now), c.now}, m: c.m, request: c.request}
	fork.guard()
	return fork
}

// Caller is the principal behind the call.
func (c *Call) Caller() *catalog.Principal { return c.subject.Caller().Principal }

// CallerGroups returns the folded names of the caller's groups, through any nesting.
func (c *Call) CallerGroups() (names []string) {
	for id := range c.subject.Caller().Groups() {
		names = append(names, catalog.Fold(c.snapshot.PrincipalName(id)))
	}
	return names
}

// Run runs work, which calls operations, and then makes their audit records durable. Nothing that work
// learned may leave the process unless Run returns nil or work's own error. If the call's snapshot is
// superseded before work has changed anything, work runs again on a newer one.
func (c *Call) Run(work func() error) error {
	err := c.persevere(work)
	if err == nil && c.sharedRead != nil {
		return c.confirm(nil, c.recordSharedRead)
	}
	return c.confirm(err, c.m.log.Record)
}

func (c *Call) persevere(work func() error) error {
	err := c.attempt(work)
	for restarts := 0; errors.Is(err, store.ErrSuperseded) && !c.changed && restarts < maxRestarts+c.discovered.restarts; restarts++ {
		c.unrecorded, c.permits, c.trace, c.sharedRead, c.expansions = nil, nil, nil, nil, 0
		if err = c.refresh(); err == nil {
			err = c.attempt(work)
		}
	}
	return err
}

// confirm makes the call's audit records durable through record, and then passes the call's outcome on.
func (c *Call) confirm(err error, record func(...audit.Event) error) error {
	if len(c.unrecorded) > 0 {
		events := c.unrecorded
		c.unrecorded = nil
		if auditErr := record(events...); auditErr != nil && !errs.Is(err, errs.OutcomeUnknown) {
			return c.unconfirmed(err, auditErr)
		}
	}
	return err
}

// unconfirmed takes the place of an outcome that could not be audited. After a plain "unavailable", a client would repeat a change.
func (c *Call) unconfirmed(outcome, auditErr error) error {
	switch {
	case !c.changed:
		return auditErr
	case outcome == nil:
		return errs.New(errs.OutcomeUnknown, "COMMIT_NOT_CONFIRMED",
			"The change is committed, but the database was lost right after. Do not repeat it.").Because(auditErr)
	}
	return errs.New(errs.OutcomeUnknown, "COMMIT_OUTCOME_UNKNOWN",
		"The operation failed and the database was lost, so a part of it may have been done. Check before you retry.").Because(auditErr)
}

func (c *Call) attempt(work func() error) error {
	returned := false
	err := errs.Guard(func() error {
		g := c.guard()
		err := work()
		if returned = true; err == nil && g != nil && !c.changed {
			return g.failure // a listing has left out what a failing guardrail could not judge
		}
		return err
	})
	if !returned { // a panic has skipped the record of whatever was under way
		return c.record(action{service: catalogService, name: "abortRequest"}, err)
	}
	return err
}

// action is what an audit record says was attempted.
type action struct {
	service, name string
	params        []string
}

// objectAction is a verb on a securable, such as getTable.
func objectAction(verb string, kind catalog.Kind, name catalog.Name, params ...string) action {
	return action{catalogService, verb + kind.Spec().Noun, append([]string{"full_name_arg", name.String()}, params...)}
}

func (a action) event(origin audit.Origin, principal string, outcome error) audit.Event {
	event := audit.Event{
		Origin: origin, Principal: principal, Service: a.service, Action: a.name, Params: a.params, Status: http.StatusOK,
	}
	if outcome != nil {
		failure := errs.From(outcome)
		event.Status, event.Error = failure.Code.Status(), failure.Error()
		if failure.Concealed {
			event.Status = http.StatusForbidden
		}
	}
	return event
}

// note audits an action that has had no effect yet, and passes its outcome on, or a guardrail's denial.
func (c *Call) note(attempted action, outcome error) error {
	if outcome == nil {
		outcome = c.guard().admit(attempted)
	}
	return c.record(attempted, outcome)
}

// record queues the audit record of an action that guardrails have judged, and passes its outcome on.
func (c *Call) record(attempted action, outcome error) error {
	c.unrecorded = append(c.unrecorded, attempted.event(c.request.Origin, c.Actor(), outcome))
	return outcome
}

// read runs an operation that changes nothing in the catalog, under the guardrails, and audits it.
func read[T any](c *Call, attempted action, operation func() (T, error)) (result T, _ error) {
	if err := c.discover(attempted); err != nil {
		return result, err
	}
	err := c.guard().during(attempted, func() error {
		return errs.Guard(func() (err error) {
			result, err = operation()
			return err
		})
	})
	return result, c.record(attempted, err)
}

// rehearse authorizes, under the guardrails, what must touch storage before it can be a change. It audits
// only a refusal, since the change decides again.
func (c *Call) rehearse(attempted action, authorize func() error) error {
	if err := c.discover(attempted); err != nil {
		return err
	}
	if err := c.guard().during(attempted, authorize); err != nil {
		return c.record(attempted, err)
	}
	return nil
}

// AdmitStatement asks the guardrails about a step in the life of a SQL statement, before it is taken. What
// the statement reads and changes is asked about as it comes.
func (c *Call) AdmitStatement(name string) error {
	return c.guard().during(action{service: sqlService, name: name}, func() error { return nil })
}

// NoteStatement audits a step in the life of a SQL statement.
func (c *Call) NoteStatement(name, statementID string, outcome error) {
	_ = c.record(action{sqlService, name, []string{"statement_id", statementID}}, withoutMessage(outcome))
}

// withoutMessage keeps only the class of a failure whose message may quote data.
func withoutMessage(outcome error) error {
	if outcome == nil {
		return nil
	}
	failure := *errs.From(outcome)
	failure.Message = "The statement failed."
	return &failure
}

func (v *view) stamp() catalog.Stamp {
	return catalog.Stamp{At: v.now.UTC().Truncate(time.Millisecond), By: v.subject.Principal.Name}
}

// find returns an object that the caller may see.
func (v *view) find(kind catalog.Kind, name catalog.Name) (*catalog.Object, error) {
	object := v.snapshot.Find(kind, name)
	if object == nil {
		return nil, kind.NotFound(name)
	}
	return object, v.subject.RequireSeen(object)
}

// findManaged returns an object that the caller manages.
func (v *view) findManaged(kind catalog.Kind, name catalog.Name) (*catalog.Object, error) {
	object, err := v.find(kind, name)
	if err != nil {
		return nil, err
	}
	return object, v.subject.RequireManager(object)
}

func (m *Metastore) body(ctx context.Context, object *catalog.Object) (*catalog.Body, error) {
	bodies, err := m.bodies(ctx, object)
	if err != nil {
		return nil, err
	}
	return bodies[0], nil
}

func (m *Metastore) bodies(ctx context.Context, objects ...*catalog.Object) ([]*catalog.Body, error) {
	revisions := make([]catalog.ID, len(objects))
	for i, object := range objects {
		revisions[i] = object.Revision
	}
	bodies, err := m.store.Bodies(ctx, revisions...)
	if err != nil {
		return nil, err
	}
	for i, object := range objects {
		if table := systemTableOf(object); table != nil {
			bodies[i] = &table.body
		}
	}
	return bodies, nil
}
