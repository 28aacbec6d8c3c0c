package explorer

import (
	"bufio"
	"cmp"
	"errors"
	"slices"
	"strconv"
	"time"

	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/engine/result"
	"tarn/engine/statement"
	"tarn/internal/errs"
	"tarn/internal/spreadsheet"
	"tarn/metastore"
	"tarn/openapi/sqlapi"
	"tarn/server/httpx"
)

const (
	// originTag marks the Explorer's statements in the query history.
	originTag     = "explorer"
	recentQueries = 20
)

var rowLimits = []int{1000, 100_000, 1_000_000}

type editorView struct {
	Text      string
	RowLimits []int
	Recent    []metastore.HistoryEntry
}

// editorPage takes text from its address, but never runs it unasked.
func editorPage(v *visit) (response, error) {
	view := editorView{Text: v.r.Form.Get("q"), RowLimits: rowLimits}
	history, _, err := v.Call.QueryHistory(v.ctx, metastore.HistoryFilter{Authors: []string{string(v.Call.Caller().ID)}}, metastore.Page{Limit: 200})
	for _, entry := range history {
		repeated := slices.ContainsFunc(view.Recent, func(later metastore.HistoryEntry) bool { return later.Text == entry.Text })
		if entry.Tags[originTag] != "page" && !repeated && len(view.Recent) < recentQueries {
			view.Recent = append(view.Recent, entry)
		}
	}
	return page{Title: "SQL editor", Section: "sql", Body: partial{"editor", view}}, errs.Ignore(err, errs.Denied)
}

// outcomeView is what became of a script: its last statement's rows, or the failure that stopped it.
type outcomeView struct {
	Session string
	// Text is the last statement that ran. Done of Statements have succeeded.
	Text             string
	Done, Statements int
	Elapsed          time.Duration
	Grid             *grid
	Failure          *errs.Error
}

// runScript gives each statement a call of its own, so that it meets the catalog as the one before has left it.
func runScript(v *visit) (_ response, err error) {
	script, _ := syntax.Split(v.r.PostForm.Get("sql"))
	if script == nil {
		return nil, errs.BadValuef("There is no statement to run.")
	}
	limit, _ := strconv.Atoi(v.field("limit")) // anything else is the lowest
	request := statement.Request{
		Tags: map[string]string{originTag: "editor"}, Result: result.Options{RowLimit: int64(rowLimits[max(0, slices.Index(rowLimits, limit))])},
	}
	if request.SessionID, err = v.sqlSession(); err != nil {
		return nil, err
	}
	view, start := outcomeView{Session: request.SessionID, Statements: len(script)}, time.Now()
	var last *statement.Statement
	for _, request.SQL = range script {
		if last, err = v.runAfresh(request); err != nil {
			view.Failure = errs.From(err)
			return partial{"outcome", view}, nil // the statements before it stay done, so the call must not start again
		}
		view.Done, view.Text = view.Done+1, request.SQL
	}
	view.Elapsed = time.Since(start).Round(time.Millisecond)
	view.Grid, err = v.gridOf(last)
	return partial{"outcome", view}, err
}

func (v *visit) runAfresh(request statement.Request) (s *statement.Statement, _ error) {
	call, err := v.enter()
	if err != nil {
		return nil, err
	}
	err = call.Run(func() (err error) {
		s, err = v.run(call, request)
		return err
	})
	return s, err
}

// sqlSession is the editor's, or a new one at its first run.
func (v *visit) sqlSession() (string, error) {
	if id := v.field("session"); id != "" {
		return id, nil
	}
	return v.runner.OpenSession(v.ctx, v.Call, statement.SessionIn(analyze.Namespace{}))
}

// keptResult is authorized again, so a revoke also closes a chart or a download.
func (v *visit) keptResult(action string) (*statement.Statement, error) {
	s, err := v.runner.Find(v.ctx, v.Call, v.segment("id"), action)
	if err == nil && (s.State != statement.Succeeded || s.Format != result.JSON) {
		err = errs.New(errs.NotFound, "RESULT_NOT_FOUND", "The statement has no result to show. Run it again.")
	}
	return s, err
}

func downloadResult(v *visit) (response, error) {
	s, err := v.keptResult("downloadStatementResult")
	if err != nil {
		return nil, err
	}
	columns := httpx.Map(s.Columns, func(column datatype.Field) sqlapi.ResultColumn {
		return sqlapi.ResultColumn{Name: column.Name, TypeName: column.Type.Kind.APIName()}
	})
	rows := func(visit func([][]*string) error) error {
		for index := range s.Chunks {
			rows, err := v.chunk(s, index)
			if err = cmp.Or(err, visit(rows)); err != nil {
				return err
			}
		}
		return nil
	}
	return download{"result.csv", func() error {
		out := bufio.NewWriter(v.w)
		return errors.Join(spreadsheet.CSV{GuardFormulas: true}.Write(out, columns, rows), out.Flush())
	}}, nil
}
