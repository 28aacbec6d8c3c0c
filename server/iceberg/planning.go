package iceberg

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"github.com/go-chi/chi/v5"

	"tarn/catalog"
	"tarn/engine"
	"tarn/format/iceberg/planning"
	"tarn/internal/errs"
	"tarn/metastore"
	api "tarn/openapi/planningapi"
	"tarn/server/httpx"
	"tarn/storage/remote"
)

type planner struct{ engine *engine.Engine }

func mountPlanning(router chi.Router, gate httpx.Gate, e *engine.Engine) {
	httpx.Generated(api.NewStrictHandlerWithOptions, api.HandlerWithOptions).Mount(router, gate, planner{e})
}

func decodeScan(scan *api.IcebergScan) (planning.Request, error) {
	scan = cmp.Or(scan, &api.IcebergScan{})
	request := planning.Request{
		Snapshot: cmp.Or(scan.SnapshotID, scan.EndSnapshotID), After: scan.StartSnapshotID, UseSnapshotSchema: scan.UseSnapshotSchema,
		Select: scan.Select, StatsFields: scan.StatsFields, CaseSensitive: scan.CaseSensitive == nil || *scan.CaseSensitive,
	}
	if string(scan.Filter) != "null" {
		request.Filter = scan.Filter
	}
	if (scan.StartSnapshotID == nil) != (scan.EndSnapshotID == nil) || scan.SnapshotID != nil && scan.EndSnapshotID != nil {
		return request, errs.BadValuef("A scan names a snapshot-id, or both a start-snapshot-id and an end-snapshot-id, or none.")
	}
	return request, nil
}

// PlanIcebergScan always answers with a finished plan, since PyIceberg cannot wait for one.
func (p planner) PlanIcebergScan(ctx context.Context, r api.PlanIcebergScanRequestObject) (api.PlanIcebergScanResponseObject, error) {
	name := catalog.Name{r.Catalog, r.Namespace, r.Table}
	request, err := decodeScan(r.Body)
	if err != nil {
		return nil, err
	}
	plan, err := p.engine.PlanScan(ctx, httpx.Call(ctx), name, request)
	if err != nil {
		return nil, word(ctx, err, catalog.Table, name)
	}
	answer, err := encodePlan(ctx, plan)
	return api.PlanIcebergScan200JSONResponse(answer), err
}

func (planner) FetchIcebergPlan(ctx context.Context, r api.FetchIcebergPlanRequestObject) (api.FetchIcebergPlanResponseObject, error) {
	name := catalog.Name{r.Catalog, r.Namespace, r.Table}
	plan, err := httpx.Call(ctx).FindScanPlan(ctx, name, catalog.ID(r.PlanID))
	if err != nil || plan.Cancelled {
		return api.FetchIcebergPlan200JSONResponse{Status: "cancelled"}, wordPlan(ctx, err, name, noSuchPlan)
	}
	answer, err := encodePlan(ctx, plan)
	return api.FetchIcebergPlan200JSONResponse(answer), err
}

func (planner) CancelIcebergPlan(ctx context.Context, r api.CancelIcebergPlanRequestObject) (api.CancelIcebergPlanResponseObject, error) {
	name := catalog.Name{r.Catalog, r.Namespace, r.Table}
	return api.CancelIcebergPlan204Response{}, wordPlan(ctx, httpx.Call(ctx).CancelScanPlan(ctx, name, catalog.ID(r.PlanID)), name, noSuchPlan)
}

// planTask names a page's tasks by the paths that they lie between, so that no way of planning again can lose or repeat one.
func planTask(plan catalog.ID, after, last []byte) string {
	return string(plan) + "." + base64.RawURLEncoding.EncodeToString(after) + "." + base64.RawURLEncoding.EncodeToString(last)
}

// readPlanTask gives no plan for text that is none.
func readPlanTask(text string) (plan catalog.ID, after, last []byte) {
	id, paths, _ := strings.Cut(text, ".")
	from, to, whole := strings.Cut(paths, ".")
	after, afterErr := base64.RawURLEncoding.DecodeString(from)
	last, lastErr := base64.RawURLEncoding.DecodeString(to)
	if !whole || afterErr != nil || lastErr != nil {
		return "", nil, nil
	}
	return catalog.ID(id), after, last
}

func (planner) FetchIcebergTasks(ctx context.Context, r api.FetchIcebergTasksRequestObject) (api.FetchIcebergTasksResponseObject, error) {
	name := catalog.Name{r.Catalog, r.Namespace, r.Table}
	id, after, last := readPlanTask(r.Body.PlanTask)
	plan, err := httpx.Call(ctx).FindScanPlan(ctx, name, id)
	if err == nil && plan.Cancelled {
		err = errs.New(errs.NotFound, metastore.PlanClass, "The scan plan was cancelled.")
	}
	if err != nil {
		return nil, wordPlan(ctx, err, name, "NoSuchPlanTaskException")
	}
	start := countUpTo(plan.Tasks, after)
	answer, err := encodeTasks(ctx, plan, plan.Tasks[start:max(start, countUpTo(plan.Tasks, last))])
	return api.FetchIcebergTasks200JSONResponse(answer), err
}

// countUpTo counts the tasks whose paths are not after the given one.
func countUpTo(tasks []planning.Task, path []byte) int {
	count, _ := slices.BinarySearchFunc(tasks, string(path), func(task planning.Task, path string) int {
		return cmp.Or(cmp.Compare(task.Data.Path, path), -1)
	})
	return count
}

const noSuchPlan = "NoSuchPlanIdException"

func wordPlan(ctx context.Context, err error, name catalog.Name, kind string) error {
	if err != nil && errs.From(err).Class == metastore.PlanClass {
		return worded{error: err, kind: kind}
	}
	return word(ctx, err, catalog.Table, name)
}

func encodePlan(ctx context.Context, plan metastore.ScanPlan) (api.IcebergPlan, error) {
	var ends [][]byte
	for tasks := range slices.Chunk(plan.Tasks, metastore.PlanPage) {
		ends = append(ends, []byte(tasks[len(tasks)-1].Data.Path))
	}
	first := plan.Tasks
	if len(ends) > 1 {
		first = first[:countUpTo(first, ends[0])]
	}
	answer, err := encodeTasks(ctx, plan, first)
	answer.Status, answer.PlanID = "completed", string(plan.ID)
	for i := 1; i < len(ends); i++ {
		answer.PlanTasks = append(answer.PlanTasks, planTask(plan.ID, ends[i-1], ends[i]))
	}
	if err != nil || !plan.Table.Closed() { // what came with the table opens its own files
		return answer, err
	}
	held, err := accessTo(ctx, plan.Table, "vended-credentials")
	if err != nil || !held.vends {
		return answer, err
	}
	vended, err := httpx.Call(ctx).VendScanPlan(ctx, metastore.TableRef{ID: plan.Table.Object.ID}, plan.ID)
	if err == nil {
		credential := EncodeCredential(vended.Temporary, vended.Address)
		credential.Config[refreshProperties[remote.Cloud(held.Folder.Scheme())]] = held.endpoint("credentials")
		answer.StorageCredentials = []any{credential}
	} else if errs.From(err).Class == remote.CannotVendClass { // the client can still have its requests signed
		err = nil
	}
	return answer, err
}

// encodeTasks gives every task the filter. Without one, PyIceberg would count all of a file's rows as matches.
func encodeTasks(ctx context.Context, plan metastore.ScanPlan, tasks []planning.Task) (answer api.IcebergPlan, _ error) {
	residual, places := plan.Filter, map[*planning.File]int{}
	if residual == nil {
		residual = json.RawMessage("true")
	}
	spell := spellingFor(ctx, plan.Table)
	answer.FileScanTasks = []api.IcebergFileTask{}
	for _, task := range tasks {
		data, err := spell(task.Data)
		encoded := api.IcebergFileTask{DataFile: data, ResidualFilter: residual}
		if err != nil {
			return answer, err
		}
		for _, file := range task.Deletes {
			if _, listed := places[file]; !listed {
				deletes, _ := spell(*file) // only a data file's partition is read
				places[file], answer.DeleteFiles = len(places), append(answer.DeleteFiles, deletes)
			}
			encoded.DeleteFileReferences = append(encoded.DeleteFileReferences, places[file])
		}
		answer.FileScanTasks = append(answer.FileScanTasks, encoded)
	}
	return answer, nil
}
