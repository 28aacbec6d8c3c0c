package sharing

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/engine"
	"tarn/format"
	"tarn/format/delta"
	"tarn/internal/errs"
	"tarn/metastore"
)

// maxCopiedCommits bounds the work of one request, since each is copied by itself.
const maxCopiedCommits = 100

// Changes asks for what a range of versions added and removed.
type Changes struct {
	From catalog.Moment
	// To is nil for the latest version.
	To *catalog.Moment
	// Feed asks for the change feed. Without it the answer is data files, as a stream reads them.
	Feed bool
	// Metadata and Protocols ask for the first version's, and each change. Otherwise the last version's stands for all.
	Metadata, Protocols bool
}

// Changes lists the files of each commit, in order.
func (r Reader) Changes(ctx context.Context, asked Changes, page Page) (*Answer, error) {
	verb := "QueryTable"
	if asked.Feed {
		verb = "QueryTableChanges"
	}
	return r.read(ctx, verb, func(x *reading) (err error) {
		if x.log == nil {
			return metastore.NoHistory()
		}
		question := []any{asked, x.Client}
		var mark metastore.Bookmark
		if page.Token != "" {
			if mark, err = x.table.Resume(question, page.Token); err != nil {
				return err
			}
		}
		commits, err := x.log.Commits(ctx, asked.From, asked.To, asked.Feed)
		if err != nil {
			return err
		}
		if err := x.listChanges(ctx, asked, commits); err != nil {
			return err
		}
		// A copy that was made anew may have cut its rows into other files, and pages would then miss some.
		if page.Token != "" && mark.Copy != x.allCopies() {
			return metastore.StaleToken()
		}
		mark.Version, mark.Last, mark.Copy = commits[0].Version, commits[len(commits)-1].Version, x.allCopies()
		x.table.Note("ending_version", strconv.FormatInt(mark.Last, 10))
		return x.finish(ctx, question, mark, page.MaxFiles)
	})
}

func (x *reading) allCopies() catalog.ID {
	digest := sha256.New()
	for _, made := range x.copies {
		digest.Write([]byte(made.ID))
	}
	return catalog.ID(hex.EncodeToString(digest.Sum(nil)[:16]))
}

func (x *reading) listChanges(ctx context.Context, asked Changes, commits []delta.Changed) error {
	shapes, err := x.shapesOf(commits)
	if err != nil {
		return err
	}
	if x.withheld, err = x.log.WithheldIn(ctx, commits); err != nil {
		return err
	}
	last := len(commits) - 1
	// The format must do for every version.
	for _, shape := range shapes {
		if err := x.begin(shape); err != nil {
			return err
		} else if x.Delta {
			break
		}
	}
	x.Answer.Version = commits[0].Version
	var before delta.Shape
	for i, changed := range commits {
		told := last
		if asked.Metadata {
			told = i
		}
		shape, commit := shapes[told], &Commit{changed.Version, changed.Time}
		if shape.Protocol = shapes[last].Protocol; asked.Protocols {
			shape.Protocol = shapes[i].Protocol
		}
		entry := Entry{
			Commit: commit, Definition: &Definition{Shape: shape, Version: &commits[told].Version},
			NewProtocol: x.Delta && !reflect.DeepEqual(shape.Protocol, before.Protocol), NewMetadata: !reflect.DeepEqual(shape.Metadata, before.Metadata),
		}
		// Spark's stream forgets the versions that it has read, their metadata too, and then takes the feed to be off.
		entry.NewMetadata = entry.NewMetadata || x.Delta && asked.Feed && asked.Metadata
		if before = shape; i == 0 {
			x.Head = *entry.Definition
		} else if entry.NewProtocol || entry.NewMetadata {
			x.Entries = append(x.Entries, entry)
		}
		if err := cmp.Or(x.requireFeatures(shape), x.listCommit(ctx, asked, changed, commit, shape, commits[told].Snapshot)); err != nil {
			return err
		}
	}
	return nil
}

func (x *reading) shapesOf(commits []delta.Changed) (shapes []delta.Shape, err error) {
	shapes = make([]delta.Shape, len(commits))
	for i := 0; err == nil && i < len(commits); i++ {
		if i > 0 && commits[i].DefinedAs(commits[i-1].Snapshot) && reflect.DeepEqual(commits[i].Protocol, commits[i-1].Protocol) {
			shapes[i] = shapes[i-1]
		} else {
			shapes[i], err = x.shapeOf(commits[i].Snapshot)
		}
	}
	return shapes, err
}

// listCommit adds one commit's files, in the shape that the client has been told of, which is that of a version.
func (x *reading) listCommit(ctx context.Context, asked Changes, changed delta.Changed, commit *Commit, shape delta.Shape, told *delta.Snapshot) error {
	lacks := shape.Lacks
	if !shape.Thins() && slices.ContainsFunc(changed.Files, func(file delta.ChangedFile) bool { return file.Deleted != nil }) {
		lacks = "deletionVectors"
	}
	private := x.table.Loans != nil || slices.ContainsFunc(changed.Files, func(file delta.ChangedFile) bool { return x.withheld[file.Location] })
	switch {
	case lacks == "" && !private || changed.Files == nil:
		for _, file := range changed.Files {
			x.Entries = append(x.Entries, Entry{File: file.File, Action: file.Action, Layout: file.Layout, Commit: commit})
		}
		return nil
	case !asked.Feed && slices.ContainsFunc(changed.Files, func(file delta.ChangedFile) bool { return file.Action == "remove" }):
		// A copy is not the file that the client was once given.
		if private {
			return errs.Invalidf("SHARING_STREAM_UNSUPPORTED", "A stream cannot follow version %d, which removes rows. Read the change feed.", commit.Version)
		}
		return errLacks(lacks)
	case len(x.copies) == maxCopiedCommits:
		return errs.Limitf("These changes must be copied, so one request may span at most %d versions. Give an ending version.", maxCopiedCommits)
	}
	extract, action := x.extractOf(asked, changed, shape, told)
	made, err := x.copy(ctx, extract, "")
	for _, file := range made.Files {
		x.Entries = append(x.Entries, Entry{File: file, Action: action, Layout: shape.Layout, Commit: commit})
	}
	return err
}

// extractOf copies a commit's change feed, or else the files that it adds.
func (x *reading) extractOf(asked Changes, changed delta.Changed, shape delta.Shape, told *delta.Snapshot) (_ engine.Extract, action string) {
	files := make([]format.File, len(changed.Files))
	for i, file := range changed.Files {
		files[i] = file.File
	}
	extract := engine.Extract{Columns: shape.Layout.Columns, Keep: among(files)}
	if !asked.Feed {
		extract.SQL = fmt.Sprintf("%s VERSION AS OF %d", selectAll(x.table), changed.Version)
		return extract, "add"
	}
	extract.Columns = append(slices.Clip(extract.Columns), format.Column{Field: format.ChangeType, Stored: format.ChangeType})
	names, end := make([]string, len(extract.Columns)), changed.Version
	for i, column := range extract.Columns {
		names[i] = datatype.Backquote(column.Name)
	}
	if told.Metadata.SchemaString != changed.Metadata.SchemaString { // a feed has the columns of its last version
		end = told.Version
	}
	extract.SQL = fmt.Sprintf("SELECT %s FROM table_changes(:name, %d, %d) WHERE _commit_version = %[2]d", strings.Join(names, ", "), changed.Version, end)
	extract.Parameters = map[string]*analyze.Literal{"name": {DataType: datatype.String, Value: x.table.FullName().SQL()}}
	return extract, "cdc"
}
