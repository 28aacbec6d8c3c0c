package metastore

import (
	"context"
	"log/slog"
	"strconv"
	"strings"

	"tarn/authz"
	"tarn/catalog"
	"tarn/catalog/store"
	"tarn/format/delta"
	"tarn/internal/errs"
)

// StagedCommit is a version that an outside engine has written into a table's folder, and proposes.
type StagedCommit struct {
	Version  int64
	FileName string
	FileSize int64
	// Redefines is set if the engine says that it changes the table's protocol or metadata.
	Redefines bool
}

// outsideCommit is a staged commit on its way to a decision.
type outsideCommit struct {
	StagedCommit
	table    *catalog.Object
	log      delta.Log
	proposal *delta.Proposal
	// after is before, unless the commit redefines the table.
	before, after *catalog.Body
	// keepsLess is set if the commit shortens a retention.
	keepsLess bool
}

// CommitStaged makes a staged commit a catalog-managed table's next version. From then on it is like one of
// Tarn's own: Postgres holds the bytes that were checked, and Tarn publishes them. Repeating it is harmless.
func (c *Call) CommitStaged(ctx context.Context, ref TableRef, staged StagedCommit) (Info, error) {
	attempted := c.actionOn("get", ref, "operation", "WRITE", "version", strconv.FormatInt(staged.Version, 10))
	commit := &outsideCommit{StagedCommit: staged}
	err := c.rehearse(attempted, func() (err error) {
		if commit.table, err = c.admitCommitter(ref); err != nil {
			return err
		}
		return commit.inspect(ctx, c)
	})
	if err != nil {
		return Info{}, err
	}
	if commit.Version <= commit.table.Version {
		return c.info(commit.table, commit.before), c.record(attempted, nil)
	}
	ref.ID = commit.table.ID
	err = c.change(attempted, func(_ context.Context, e *edit) error {
		table, err := c.m.admitOutside(&e.view, ref, authz.Writing)
		if err != nil {
			return err
		}
		return commit.decide(e, table)
	})
	if err != nil {
		return Info{}, err
	}
	info := c.info(commit.table, commit.after)
	err = c.m.publish(context.WithoutCancel(ctx), commit.log, ref.ID)
	if info.published = err == nil; !info.published { // the engine, or any reader, tries too
		slog.Warn("An outside commit could not be published yet", "table", ref.ID, "error", err)
	}
	return info, nil
}

func (c *Call) admitCommitter(ref TableRef) (*catalog.Object, error) {
	table, err := c.m.admitOutside(&c.view, ref, authz.Writing)
	if err == nil && table.External {
		return nil, errs.BadValuef("%s is external, so engines commit to its log directly.", table.FullName().SQL())
	}
	return table, err
}

// inspect does all storage I/O that precedes the decision. It passes a past version only if that is this commit.
func (o *outsideCommit) inspect(ctx context.Context, c *Call) (err error) {
	if o.Version < 1 || o.Version > o.table.Version+1 {
		return errs.BadValuef("The table's next version is %d, not %d.", o.table.Version+1, o.Version)
	}
	if o.before, err = c.m.body(ctx, o.table); err != nil {
		return err
	}
	if o.log, err = c.m.tableLog(ctx, c.snapshot, o.table.Securable); err != nil {
		return err
	}
	if o.proposal, err = o.log.Staged(ctx, o.Version, o.FileName); err != nil {
		return err
	}
	switch size := int64(len(o.proposal.Content)); {
	case size != o.FileSize:
		return errs.BadValuef("The staged commit has %d bytes, not %d.", size, o.FileSize)
	case o.Redefines && !o.proposal.Redefines():
		return errs.BadValuef("The request changes the table's definition, but the staged commit does not.")
	case o.Version <= o.table.Version:
		return o.requireRepeat(ctx, c.m)
	}
	base, err := c.m.tableSnapshot(ctx, o.log, o.table.Securable) // which also publishes it
	if err != nil {
		return err
	}
	if err := o.log.CheckFollows(ctx, base.Version, o.proposal); err != nil {
		return err
	}
	if err := o.log.CheckRestorable(ctx, base, o.table.Vacuumed.Before, o.proposal); err != nil {
		return err
	}
	if o.after = o.before; o.proposal.Redefines() {
		if o.after, err = proposedBody(o.proposal, base, o.table.ID); err != nil {
			return err
		}
		was, is := base.Metadata, delta.Metadata{Configuration: o.after.Properties}
		o.keepsLess = is.Retention() < was.Retention() || is.LogRetention() < was.LogRetention()
	}
	return c.m.checkNotDiverged(ctx, o.log, o.table.ID, o.Version)
}

func (o *outsideCommit) requireRepeat(ctx context.Context, m *Metastore) error {
	if err := m.publish(ctx, o.log, o.table.ID); err != nil {
		return err
	}
	repeats, err := o.log.Holds(ctx, o.Version, o.proposal)
	if err != nil || repeats {
		return err
	}
	return errs.New(errs.Conflict, "DELTA_CONCURRENT_WRITE", "Another writer committed version %d first. The latest is %d.", o.Version, o.table.Version)
}

func proposedBody(proposal *delta.Proposal, base *delta.Snapshot, table catalog.ID) (*catalog.Body, error) {
	found, err := proposal.Definition(base, string(table))
	if err != nil {
		return nil, err
	}
	body := &catalog.Body{Columns: found.Columns, PartitionBy: found.PartitionBy, Comment: found.Comment, Properties: found.Properties}
	return body, body.Check()
}

func (o *outsideCommit) decide(e *edit, table *catalog.Object) error {
	if table.Version != o.table.Version || table.Revision != o.table.Revision || table.Vacuumed != o.table.Vacuumed {
		return store.ErrSuperseded // the next attempt tells a repeat from a conflict
	}
	replaces := strings.Contains(o.proposal.Operation, "REPLACE TABLE")
	if replaces || o.keepsLess {
		if err := e.subject.RequireManager(table); err != nil {
			return err
		}
	}
	if replaces {
		if err := e.subject.RequireCreate(table.Container, catalog.Table); err != nil {
			return err
		}
	}
	table.Securable = table.Clone()
	table.Version, table.Updated = o.Version, e.stamp()
	o.table = table
	e.held = append(e.held, store.TableCommit{Table: table.ID, Version: o.Version, Content: o.proposal.Content})
	if o.proposal.Redefines() {
		return e.redefine(table, o.before, o.after)
	}
	e.draft.Put(table.Securable)
	return nil
}

// ReportPublished takes an engine's word that it has published a table up to a version. The word is not
// needed, and nothing is forgotten on it: Tarn lets go only of commits that it has found in the log itself.
func (c *Call) ReportPublished(ctx context.Context, ref TableRef, version int64) (Info, error) {
	return read(c, c.actionOn("publish", ref, "version", strconv.FormatInt(version, 10)), func() (Info, error) {
		table, err := c.admitCommitter(ref)
		if err != nil {
			return Info{}, err
		}
		if version < 0 || version > table.Version {
			return Info{}, errs.BadValuef("Version %d cannot have been published: the latest is %d.", version, table.Version)
		}
		body, err := c.m.body(ctx, table)
		return c.info(table, body), err
	})
}
