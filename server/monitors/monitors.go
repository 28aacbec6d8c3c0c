// Package monitors serves Databricks' quality monitors API.
package monitors

import (
	"cmp"
	"context"
	"time"

	"github.com/go-chi/chi/v5"

	"tarn/catalog"
	"tarn/engine"
	"tarn/internal/errs"
	"tarn/metastore"
	"tarn/monitor"
	api "tarn/openapi/monitorsapi"
	"tarn/server/httpx"
)

const defaultRest = 60 // seconds

type handlers struct{ engine *engine.Engine }

// Mount adds the protocol's routes.
func Mount(router chi.Router, gate httpx.Gate, e *engine.Engine) {
	httpx.Generated(api.NewStrictHandlerWithOptions, api.HandlerWithOptions).Mount(router, gate, handlers{e})
}

// on runs an operation on the table that a path names.
func on[T any](ctx context.Context, dotted string, operation func(*metastore.Call, catalog.Name) (T, error)) (result T, _ error) {
	name, err := catalog.ParseName(catalog.Table, dotted)
	if err != nil {
		return result, err
	}
	return operation(httpx.Call(ctx), name)
}

func decode(table catalog.Name, s *api.MonitorSettings) (spec metastore.MonitorSpec, err error) {
	switch {
	case s.InferenceLog != nil:
		return spec, errs.Unsupportedf("A monitor of an inference_log")
	case len(s.CustomMetrics) > 0:
		return spec, errs.Unsupportedf("A monitor with custom_metrics")
	case len(s.Notifications) > 0:
		return spec, errs.Unsupportedf("A monitor with notifications")
	case s.DataClassificationConfig["enabled"] == true:
		return spec, errs.Unsupportedf("Data classification by a monitor, and not by tarn classify,")
	case s.Snapshot != nil && s.TimeSeries != nil:
		return spec, errs.BadValuef("Give either snapshot or time_series.")
	}
	spec.Slices = s.SlicingExprs
	if series := s.TimeSeries; series != nil {
		spec.TimestampColumn, spec.Granularities = series.TimestampCol, series.Granularities
	}
	if schedule := s.Schedule; schedule != nil {
		spec.Cron, spec.Zone, spec.Paused = schedule.QuartzCronExpression, cmp.Or(schedule.TimezoneID, "UTC"), schedule.PauseStatus == "PAUSED"
		if status := schedule.PauseStatus; spec.Cron == "" || !spec.Paused && status != "" && status != "UNPAUSED" && status != "UNSPECIFIED" {
			return spec, errs.BadValuef("A schedule needs a quartz_cron_expression, and its pause_status must be PAUSED or UNPAUSED.")
		}
	}
	if spec.OnChange = s.OnChange != nil; spec.OnChange {
		spec.Rest = time.Duration(*cmp.Or(s.OnChange.MinIntervalSeconds, new(int32(defaultRest)))) * time.Second
	}
	if spec.Output, err = catalog.ParseName(catalog.Schema, cmp.Or(s.OutputSchemaName, table.Parent().String())); err == nil && s.BaselineTableName != "" {
		spec.Baseline, err = catalog.ParseName(catalog.Table, s.BaselineTableName)
	}
	return spec, err
}

func encode(info metastore.MonitorInfo, err error) (encoded api.MonitorInfo, _ error) {
	if err != nil {
		return encoded, err
	}
	encoded = api.MonitorInfo{
		TableName: info.Table.FullName().String(), Status: "MONITOR_STATUS_ACTIVE", MonitorVersion: info.Version, Owner: info.OwnerName,
		ProfileMetricsTableName: info.ProfilesName.String(), DriftMetricsTableName: info.DriftsName.String(),
		BaselineTableName: info.BaselineName.String(), SlicingExprs: info.Slices, Snapshot: &map[string]any{},
	}
	if info.ProfilesName != nil {
		encoded.OutputSchemaName = info.ProfilesName.Parent().String()
	}
	if info.Last != nil {
		encoded.LatestMonitorFailureMsg = info.Last.Message
	}
	if info.TimestampColumn != "" {
		encoded.Snapshot, encoded.TimeSeries = nil, &api.MonitorTimeSeries{TimestampCol: info.TimestampColumn, Granularities: info.Granularities}
	}
	if info.Cron != "" {
		status := map[bool]string{true: "PAUSED", false: "UNPAUSED"}[info.Paused]
		encoded.Schedule = &api.MonitorSchedule{QuartzCronExpression: info.Cron, TimezoneID: info.Zone, PauseStatus: status}
	}
	if info.OnChange {
		encoded.OnChange = &api.MonitorOnChange{MinIntervalSeconds: new(int32(info.Rest.Seconds()))}
	}
	return encoded, nil
}

func encodeRefresh(r metastore.Refresh) api.MonitorRefresh {
	encoded := api.MonitorRefresh{RefreshID: r.ID, State: r.State, Trigger: r.Trigger, Message: r.Message, StartTimeMs: r.Started.UnixMilli()}
	if r.Ended != nil {
		encoded.EndTimeMs = r.Ended.UnixMilli()
	}
	return encoded
}

func (h handlers) save(ctx context.Context, dotted string, settings *api.MonitorSettings, create bool) (api.MonitorInfo, error) {
	return encode(on(ctx, dotted, func(call *metastore.Call, name catalog.Name) (metastore.MonitorInfo, error) {
		spec, err := decode(name, settings)
		if err != nil {
			return metastore.MonitorInfo{}, err
		}
		return monitor.Save(ctx, h.engine, call, name, spec, create)
	}))
}

func (h handlers) CreateMonitor(ctx context.Context, r api.CreateMonitorRequestObject) (api.CreateMonitorResponseObject, error) {
	info, err := h.save(ctx, r.FullName, r.Body, true)
	return api.CreateMonitor200JSONResponse(info), err
}

func (h handlers) UpdateMonitor(ctx context.Context, r api.UpdateMonitorRequestObject) (api.UpdateMonitorResponseObject, error) {
	info, err := h.save(ctx, r.FullName, r.Body, false)
	return api.UpdateMonitor200JSONResponse(info), err
}

func (handlers) GetMonitor(ctx context.Context, r api.GetMonitorRequestObject) (api.GetMonitorResponseObject, error) {
	info, err := encode(on(ctx, r.FullName, func(call *metastore.Call, name catalog.Name) (metastore.MonitorInfo, error) {
		return call.Monitor(ctx, name)
	}))
	return api.GetMonitor200JSONResponse(info), err
}

func (handlers) DeleteMonitor(ctx context.Context, r api.DeleteMonitorRequestObject) (api.DeleteMonitorResponseObject, error) {
	return on(ctx, r.FullName, func(call *metastore.Call, name catalog.Name) (api.DeleteMonitor200JSONResponse, error) {
		return api.DeleteMonitor200JSONResponse{}, call.DeleteMonitor(name, r.Params.Purge)
	})
}

func (handlers) RefreshMonitor(ctx context.Context, r api.RefreshMonitorRequestObject) (api.RefreshMonitorResponseObject, error) {
	refresh, err := on(ctx, r.FullName, (*metastore.Call).StartRefresh)
	return api.RefreshMonitor200JSONResponse(encodeRefresh(refresh)), err
}

func (handlers) ListMonitorRefreshes(ctx context.Context, r api.ListMonitorRefreshesRequestObject) (api.ListMonitorRefreshesResponseObject, error) {
	all, err := on(ctx, r.FullName, func(call *metastore.Call, name catalog.Name) ([]metastore.Refresh, error) {
		return call.Refreshes(ctx, name)
	})
	return api.ListMonitorRefreshes200JSONResponse{Refreshes: httpx.Map(all, encodeRefresh)}, err
}

func (handlers) GetMonitorRefresh(ctx context.Context, r api.GetMonitorRefreshRequestObject) (api.GetMonitorRefreshResponseObject, error) {
	refresh, err := on(ctx, r.FullName, func(call *metastore.Call, name catalog.Name) (metastore.Refresh, error) {
		return call.Refresh(ctx, name, r.RefreshID)
	})
	return api.GetMonitorRefresh200JSONResponse(encodeRefresh(refresh)), err
}

func (handlers) CancelMonitorRefresh(ctx context.Context, r api.CancelMonitorRefreshRequestObject) (api.CancelMonitorRefreshResponseObject, error) {
	return on(ctx, r.FullName, func(call *metastore.Call, name catalog.Name) (api.CancelMonitorRefresh200JSONResponse, error) {
		return api.CancelMonitorRefresh200JSONResponse{}, call.CancelRefresh(ctx, name, r.RefreshID)
	})
}
