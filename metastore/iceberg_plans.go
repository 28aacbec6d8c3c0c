package metastore

import (
	"context"
	"encoding/json"
	"time"

	"github.com/maypok86/otter/v2"

	"tarn/authz"
	"tarn/catalog"
	"tarn/format"
	"tarn/format/iceberg/planning"
	"tarn/internal/errs"
	"tarn/internal/memo"
)

const (
	// PlanPage is how many tasks go into one answer.
	PlanPage = 1000
	// The tasks of longer plans are remembered for a while, so that each page does not plan again.
	cachedTasks, tasksKept = 500_000, 5 * time.Minute
	maxFilterBytes         = 1 << 20
)

func newPlannedTasks() memo.Cache[catalog.ID, []planning.Task] {
	return otter.Must(&otter.Options[catalog.ID, []planning.Task]{
		MaximumWeight: cachedTasks, Weigher: func(_ catalog.ID, tasks []planning.Task) uint32 { return uint32(len(tasks)) },
		ExpiryCalculator: otter.ExpiryAccessing[catalog.ID, []planning.Task](tasksKept),
	})
}

// ScanPlan is the files that a scan of a table must read.
type ScanPlan struct {
	ID    catalog.ID
	Table IcebergTable
	// Tasks are in the order of their paths. The reader must still apply Filter, if it is not nil.
	Tasks     []planning.Task
	Filter    json.RawMessage
	Cancelled bool
	// copy is the materialization that holds the rows, if one does.
	copy catalog.ID
}

// storedScan is what Postgres keeps of a plan.
type storedScan struct {
	planning.Scan
	Shelf   string
	Receipt Receipt
}

// Materializer runs a query as the call's caller, into copies on a shelf.
type Materializer func(query planning.Query, shelf string) (Materialization, error)

func planAction(verb string, name catalog.Name, id catalog.ID) action {
	return action{catalogService, verb, []string{"full_name_arg", name.String(), "plan_id", string(id)}}
}

// PlanScan finds the files that a scan needs. For a caller whom a row filter or mask binds, they are copies of what the caller may see.
func (c *Call) PlanScan(ctx context.Context, name catalog.Name, request planning.Request, materialize Materializer) (plan ScanPlan, err error) {
	plan.ID, plan.Filter = catalog.NewID(), request.Filter
	if request.Snapshot != nil && *request.Snapshot == 0 { // Delta's connector for Spark asks so for the current one
		request.Snapshot = nil
	}
	var scan storedScan
	plan.Table, err = read(c, planAction("planTableScan", name, plan.ID), func() (IcebergTable, error) {
		table, err := c.openIceberg(ctx, name, request.Snapshot)
		switch {
		case err != nil:
		case len(request.Filter) > maxFilterBytes:
			err = errs.Limitf("A scan's filter may be at most %d bytes long.", maxFilterBytes)
		case table.Closed() && (request.After != nil || request.Snapshot != nil && *request.Snapshot != planning.Present):
			err = errs.Deniedf("A scan of another snapshot is refused while a row filter or column mask on %s binds you. Load the table again.", name.SQL())
		default:
			scan.Scan, err = request.Resolve(table.Table)
		}
		return table, err
	})
	if err != nil {
		return plan, err
	}
	if scan.Shelf = plan.Table.shelf; plan.Table.Closed() {
		err = plan.copyRows(request, materialize)
		scan.Receipt = c.Receipt()
	} else {
		plan.Tasks, err = c.findTasks(ctx, plan, scan.Scan)
	}
	if err != nil {
		return plan, err
	}
	stored, err := json.Marshal(scan)
	if err == nil {
		_, err = c.m.exec(ctx, `INSERT INTO scan_plans VALUES ($1, $2, $3, $4, nullif($5, '')::uuid, now() + $6)`,
			plan.ID, c.Caller().ID, plan.Table.Object.ID, stored, plan.copy, c.m.config.Storage.CredentialLifetime)
	}
	return plan, err
}

func (p *ScanPlan) copyRows(request planning.Request, materialize Materializer) error {
	query, err := request.Query(p.Table.Object.FullName(), p.Table.CurrentSchema(), p.Table.columns)
	if err != nil {
		return err
	}
	made, err := materialize(query, p.Table.shelf)
	p.useCopy(made.ID, made.Files)
	return err
}

func (p *ScanPlan) useCopy(id catalog.ID, files []format.File) {
	p.copy, p.Tasks = id, planning.Closed{Table: p.Table.Table}.Tasks(files)
}

func (c *Call) findTasks(ctx context.Context, plan ScanPlan, scan planning.Scan) ([]planning.Task, error) {
	if tasks, ok := c.m.plannedTasks.GetIfPresent(plan.ID); ok {
		return tasks, nil
	}
	table := plan.Table.Object
	data, err := c.icebergFolder(ctx, c.m.locate(table.Securable))
	manifests := data
	if err == nil && isDelta(table) {
		manifests, err = c.icebergFolder(ctx, c.m.uniformFolder(table.Securable))
	}
	if err != nil {
		return nil, err
	}
	tasks, err := scan.Tasks(ctx, plan.Table.Table, manifests, data)
	if len(tasks) > PlanPage {
		c.m.plannedTasks.Set(plan.ID, tasks)
	}
	return tasks, err
}

// PlanClass is that of the error for a plan that is unknown, another's, or has expired.
const PlanClass = "SCAN_PLAN_NOT_FOUND"

func errNoPlan() error {
	return errs.New(errs.NotFound, PlanClass, "The table has no such scan plan of yours, or no longer. Plan the scan again.")
}

// storedPlan returns one of the caller's plans of a table, and extends its life. The scan is nil if it was cancelled.
func (c *Call) storedPlan(ctx context.Context, permit authz.VendPermit, id catalog.ID) (scan *storedScan, copyID catalog.ID, _ error) {
	terms, err := permit.Terms()
	var stored []byte
	var found bool
	if err == nil && isID(string(id)) {
		found, err = c.m.queryRow(ctx, `UPDATE scan_plans SET expires_at = now() + $4
			WHERE id = $1 AND author = $2 AND table_id = $3 AND expires_at > now() RETURNING scan, coalesce(copy::text, '')`,
			[]any{id, c.Caller().ID, terms.Object.ID, c.m.config.Storage.CredentialLifetime}, &stored, &copyID)
	}
	if err == nil && !found {
		err = errNoPlan()
	}
	if err != nil || stored == nil {
		return nil, copyID, err
	}
	if err := json.Unmarshal(stored, &scan); err != nil {
		return nil, "", err
	}
	if scan.Shelf != terms.Shelf {
		return nil, "", authz.ErrTermsChanged
	}
	return scan, copyID, c.Recheck(scan.Receipt)
}

// FindScanPlan returns one of the caller's plans again, if the caller could still make it.
func (c *Call) FindScanPlan(ctx context.Context, name catalog.Name, id catalog.ID) (ScanPlan, error) {
	return read(c, planAction("getScanPlan", name, id), func() (plan ScanPlan, _ error) {
		permit, err := c.permitIceberg(ctx, TableRef{Name: name}, authz.Reading)
		if err != nil {
			return plan, err
		}
		scan, copyID, err := c.storedPlan(ctx, permit, id)
		if plan.ID, plan.Cancelled = id, scan == nil; err != nil || plan.Cancelled {
			return plan, err
		}
		if plan.Table, err = c.openIceberg(ctx, name, scan.Snapshot); err != nil {
			return plan, err
		}
		if plan.Filter = scan.Filter; !plan.Table.Closed() {
			plan.Tasks, err = c.findTasks(ctx, plan, scan.Scan)
			return plan, err
		}
		made, err := c.KeepMaterialization(ctx, copyID)
		if plan.useCopy(copyID, made.Files); errs.Is(err, errs.NotFound) {
			err = errNoPlan()
		}
		return plan, err
	})
}

// CancelScanPlan ends the giving of a plan's tasks. Its copies stay, since Java's client cancels before it reads them.
func (c *Call) CancelScanPlan(ctx context.Context, name catalog.Name, id catalog.ID) error {
	_, err := read(c, planAction("cancelScanPlan", name, id), func() (bool, error) {
		permit, err := c.permitIceberg(ctx, TableRef{Name: name}, authz.Reading)
		if err == nil {
			_, _, err = c.storedPlan(ctx, permit, id)
		}
		if err != nil {
			return false, err
		}
		c.m.plannedTasks.Invalidate(id)
		return c.m.exec(ctx, `UPDATE scan_plans SET scan = NULL WHERE id = $1`, id)
	})
	return err
}

// VendScanPlan issues a credential for a plan's files. If they are copies, it reaches only those, and extends their life.
func (c *Call) VendScanPlan(ctx context.Context, ref TableRef, id catalog.ID) (IcebergAccess, error) {
	attempted := c.accessAction(ref, authz.Reading)
	attempted.params = append(attempted.params, "plan_id", string(id))
	return read(c, attempted, func() (access IcebergAccess, _ error) {
		permit, err := c.permitIceberg(ctx, ref, authz.Reading)
		if err != nil {
			return access, err
		}
		_, copyID, err := c.storedPlan(ctx, permit, id)
		if err != nil {
			return access, err
		}
		terms, _ := permit.Terms() // it was just issued
		folder := c.m.folderOf(terms)
		if copyID != "" {
			made, err := c.KeepMaterialization(ctx, copyID)
			if folder = made.Folder; err != nil {
				return access, err
			} else if !c.m.folderOf(terms).Contains(folder) {
				return access, authz.ErrTermsChanged
			}
		}
		return c.accessTo(ctx, permit, folder)
	})
}
