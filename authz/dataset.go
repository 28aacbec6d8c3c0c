package authz

import (
	"cmp"

	"tarn/catalog"
	"tarn/internal/errs"
)

// keeps reports whether the subject stands for the pipeline that writes a table.
func (s *Subject) keeps(table *catalog.Object) bool {
	return table.Dataset != nil && table.Dataset.Pipeline == s.Pipeline
}

// RequireNoDataset refuses to change a table behind its pipeline's back.
func (s *Subject) RequireNoDataset(table *catalog.Object) error {
	if table.Dataset == nil {
		return nil
	}
	return s.Refuse(table, "%s is a %s, so only its pipeline writes it. Change its definition, or run REFRESH.", table.FullName().SQL(), table.Noun())
}

// RequireUpkeep refuses unless the subject may rearrange a table's files, or delete its old ones. Nobody has MODIFY on a
// pipeline's table, so there it is for managers.
func (s *Subject) RequireUpkeep(table *catalog.Object) error {
	if table.Dataset == nil || table.Dataset.Private {
		return s.RequireWrite(table)
	}
	return cmp.Or(s.Require(table, catalog.Select), s.RequireManager(table))
}

// RequireKeep refuses unless the subject stands for a table's pipeline, and may refresh and read the table.
func (s *Subject) RequireKeep(table *catalog.Object) error {
	switch {
	case s.keeps(table) && table.Dataset.Private:
		return s.Require(table, catalog.Select)
	case s.keeps(table):
		return s.Require(table, catalog.Refresh, catalog.Select)
	case !s.Knows(table):
		return catalog.Table.AlreadyExists(table.FullName())
	}
	what := "is an ordinary " + table.Noun()
	if table.Dataset.IsStandalone() {
		what = "was declared by a statement of its own"
	} else if table.Dataset != nil {
		what = "belongs to the pipeline " + string(table.Dataset.Pipeline)
	}
	return errs.New(errs.Exists, "TABLE_OR_VIEW_ALREADY_EXISTS", "%s already exists, and %s. Drop it, or choose another name.", table.FullName().SQL(), what)
}

// ReadKept issues a permit for a pipeline to read the stored rows of its own table, in order to change them.
func (s *Subject) ReadKept(table *catalog.Object) (ReadPermit, error) {
	if err := s.RequireKeep(table); err != nil {
		return ReadPermit{}, err
	}
	return ReadPermit{s.claim(table, catalog.Select), table, s}, nil
}

// RequireRefresh refuses unless the subject may start a table's refresh. A full one of a streaming table can lose
// rows that its source no longer has, so it also needs a manager.
func (s *Subject) RequireRefresh(table *catalog.Object, full bool) error {
	if table.Dataset == nil {
		return cmp.Or(s.RequireSeen(table), error(errs.Invalidf("WRONG_COMMAND_FOR_OBJECT_TYPE",
			"%s is neither a streaming table nor a materialized view.", table.FullName().SQL())))
	}
	if err := s.Require(table, catalog.Refresh); err != nil || !full || table.Dataset.Type != catalog.StreamingTable {
		return err
	}
	return s.RequireManager(table)
}

// requireStorable keeps a pipeline from storing masked values, or some of a table's rows, as if they were the real ones.
// Nor may its queries read a journal, which holds what a mask on its table would hide.
func (s *Subject) requireStorable(source *catalog.Object) error {
	switch {
	case s.Caller().Pipeline == "":
		return nil
	case source.IsJournal():
		return errPrivate(source)
	}
	return s.RequireUnprotected(source, "Reading a source in a pipeline")
}

// ReadEvents returns the pipeline whose event log the subject may read through an object: a pipeline, or one of its tables.
func (s *Subject) ReadEvents(object *catalog.Object) (catalog.ID, Claim, error) {
	switch {
	case object.Dataset.IsStandalone() && s.Manages(object):
		return object.Dataset.Pipeline, s.sight(object), s.RequireManager(object)
	case object.Dataset.IsStandalone() || object.Dataset == nil && object.Kind != catalog.Pipeline:
		if err := s.RequireRefresh(object, false); err != nil {
			return "", Claim{}, err
		}
		return object.Dataset.Pipeline, s.claim(object, catalog.Refresh), nil
	case object.Dataset != nil:
		pipeline := s.snapshot.Find(catalog.Pipeline, catalog.Name{string(object.Dataset.Pipeline)})
		if pipeline == nil || !s.Knows(pipeline) {
			return "", Claim{}, s.Refuse(object, "The event log of %s is for those who may view its pipeline.", object.FullName().SQL())
		}
		object = pipeline
	}
	return catalog.ID(object.Name), s.sight(object), s.RequireOnWorkflow(object, catalog.CanView)
}

// sight is the claim of having looked at an object. Inside a view, the claim on that view stands for it.
func (s *Subject) sight(object *catalog.Object) Claim {
	return Claim{Object: cmp.Or(s.through, object.ID)}
}

func errPrivate(table *catalog.Object) error {
	return errs.Deniedf("%s is private to its pipeline.", table.FullName().SQL())
}
