package explorer

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"tarn/catalog"
	"tarn/catalog/metrics"
	"tarn/internal/errs"
	"tarn/metastore"
)

// A column has drifted if a tenth of its values lie elsewhere, and chance does not explain that.
const driftedShare, driftedChance = 0.1, 0.05

type monitorView struct {
	*object
	Monitor metastore.MonitorInfo
	// Waiting is the refresh that has yet to end, if any.
	Waiting *metastore.Refresh
	// Whole is the latest profile of the table, and Growth its change.
	Whole    *metrics.Profile
	Growth   *metrics.Drift
	Profiled []profiledColumn
	Drifted  int
	Chosen   string

	TablePlots, ColumnPlots []plot
}

// profiledColumn is a column's latest profile, and its drift since the one before and from the baseline.
type profiledColumn struct {
	*metrics.Profile
	Since, FromBaseline drift
	Address             string
}

// drift is nil inside where there was nothing to compare with.
type drift struct{ *metrics.Drift }

// Shown is the distance, or empty.
func (d drift) Shown() string {
	if d.Drift == nil || d.Distance() == nil {
		return ""
	}
	return strconv.FormatFloat(*d.Distance(), 'f', 2, 64)
}

// Large reports whether to call it drift.
func (d drift) Large() bool {
	return d.Shown() != "" && *d.Distance() >= driftedShare && cmp.Or(d.KolmogorovSmirnov, d.ChiSquared).P < driftedChance
}

// figure is a number for a reader, or empty.
func figure(number *float64) string {
	if number == nil {
		return ""
	}
	if size := max(*number, -*number); size >= 1e15 || size < 0.01 {
		return strconv.FormatFloat(*number, 'g', 3, 64)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(*number, 'f', 2, 64), 64) // it was just written
	return humanize.Commaf(rounded)
}

// NullShare is in percent.
func (c profiledColumn) NullShare() string { return figure(c.PercentNull()) }

// DistinctValues is empty for a type whose values are not counted.
func (c profiledColumn) DistinctValues() string { return figure(floating(c.Distinct)) }

// Values sums up what the column holds.
func (c profiledColumn) Values() string {
	day := func(at *int64) string { return time.UnixMicro(*at).UTC().Format("2 Jan 2006") }
	switch {
	case c.Quantiles != nil:
		return figure(c.Quantile(0)) + " to " + figure(c.Quantile(metrics.Steps)) + ", median " + figure(c.Quantile(metrics.Steps/2))
	case c.Earliest != nil:
		return day(c.Earliest) + " to " + day(c.Latest)
	case c.Items != nil && c.Items[0].Count > 1:
		return "Most often “" + shorten(40, c.Items[0].Value) + "”, " + figure(new(100*float64(c.Items[0].Count)/float64(c.Count))) + "%"
	case c.MinLength != nil:
		return "Length " + figure(floating(c.MinLength)) + " to " + figure(floating(c.MaxLength))
	}
	return ""
}

// Rows is the table's count.
func (m monitorView) Rows() string { return humanize.Comma(m.Whole.Count) }

// Added is the change in that count, with its sign.
func (m monitorView) Added() string {
	if m.Growth.Count < 0 {
		return humanize.Comma(m.Growth.Count)
	}
	return "+" + humanize.Comma(m.Growth.Count)
}

// Modified is when the rows last changed, as of the last refresh. It is zero if that is not known.
func (m monitorView) Modified() (at time.Time) {
	if m.Whole.Modified != nil {
		at = time.UnixMicro(*m.Whole.Modified)
	}
	return at
}

func monitorTab(v *visit, o *object) (_ partial, err error) {
	view := monitorView{object: o, Chosen: v.r.Form.Get("column")}
	if view.Monitor, err = v.Call.Monitor(v.ctx, o.FullName()); errs.Is(err, errs.NotFound) {
		return partial{"no-monitor", o}, nil
	} else if err != nil {
		return partial{}, err
	}
	refreshes, err := v.Call.Refreshes(v.ctx, o.FullName())
	if err != nil {
		return partial{}, err
	}
	if len(refreshes) > 0 && refreshes[0].Ended == nil {
		view.Waiting = &refreshes[0]
	}
	profiles, drifts, err := v.Call.MonitorMetrics(v.ctx, o.FullName(), view.Chosen)
	if view.summarize(profiles, drifts); err == nil && view.Chosen == "" && len(view.Profiled) > 0 {
		view.Chosen = view.Profiled[max(0, slices.IndexFunc(view.Profiled, func(c profiledColumn) bool { return c.Since.Large() }))].Column
		profiles, drifts, err = v.Call.MonitorMetrics(v.ctx, o.FullName(), view.Chosen)
	}
	view.TablePlots, view.ColumnPlots = tablePlots(profiles), columnPlots(view.Chosen, profiles, drifts)
	return partial{"monitor", view}, err
}

// summarize takes the last refresh that profiled columns. Both lists are oldest first.
func (m *monitorView) summarize(profiles []*metrics.Profile, drifts []*metrics.Drift) {
	for _, p := range profiles {
		switch {
		case p.Window != metrics.Window{}:
		case p.Column == "":
			m.Whole = p
		case len(m.Profiled) > 0 && m.Profiled[0].Refresh != p.Refresh:
			m.Profiled = nil
			fallthrough
		default:
			m.Profiled = append(m.Profiled, profiledColumn{Profile: p, Address: withQuery(m.Address+"/monitor", "column", p.Column) + "#column"})
		}
	}
	at := map[string]*profiledColumn{}
	for i, column := range m.Profiled {
		at[column.Column] = &m.Profiled[i]
	}
	for _, d := range drifts {
		switch column := at[d.Column]; {
		case d.Window != metrics.Window{}:
		case d.Column == "" && d.Kind == metrics.Consecutive:
			m.Growth = d
		case column == nil || column.Refresh != d.Refresh:
		case d.Kind == metrics.Baseline:
			column.FromBaseline = drift{d}
		default:
			if column.Since = (drift{d}); column.Since.Large() {
				m.Drifted++
			}
		}
	}
}

func refreshMonitor(v *visit) (redirect, error) {
	_, name, err := v.securable()
	if err != nil {
		return redirect{}, err
	}
	if len(name) != catalog.Table.Depth() {
		return redirect{}, errs.BadValuef("Only a table has a monitor.")
	}
	_, err = v.Call.StartRefresh(name)
	return redirect{address(catalog.Table, name) + "/monitor", "A refresh has been started."}, err
}
