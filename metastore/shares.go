package metastore

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"tarn/authz"
	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/internal/errs"
)

// ShareUpdate adds, replaces or removes one of a share's objects.
type ShareUpdate struct {
	// Action is ADD, UPDATE or REMOVE.
	Action string
	Kind   catalog.Kind
	Name   catalog.Name
	// Shared gives the terms. UPDATE keeps those that are zero, and REMOVE can find its object by As instead of Name.
	catalog.Shared
	// StatesHistory is set if History is meant even though it is false.
	StatesHistory bool
}

// SharedInfo is what a share's managers may know of an object in it.
type SharedInfo struct {
	catalog.Shared
	Kind catalog.Kind
	Name catalog.Name
	// Readable is false if the share's owner, and so its recipients, can no longer read it.
	Readable bool
}

// Status is as Databricks spells it.
func (s SharedInfo) Status() string {
	if s.Readable {
		return "ACTIVE"
	}
	return "PERMISSION_DENIED"
}

// HistoryStatus is as Databricks spells it.
func (s SharedInfo) HistoryStatus() string {
	if s.History {
		return "ENABLED"
	}
	return "DISABLED"
}

// AlterShare is [Call.Alter] that also changes what the share holds.
func (c *Call) AlterShare(ctx context.Context, name catalog.Name, alteration Alteration, updates ...ShareUpdate) (Info, error) {
	if len(updates) > catalog.MaxSharedObjects {
		return Info{}, errShareFull()
	}
	updates = slices.Clone(updates)
	for i := range updates {
		if err := c.bindPartitions(ctx, &updates[i]); err != nil {
			return Info{}, c.record(objectAction("update", catalog.Share, name, "data_object", updates[i].Name.String()), err)
		}
	}
	if len(updates) > 0 {
		alteration.amend = func(ctx context.Context, e *edit, share *catalog.Object, body *catalog.Body) (err error) {
			body.Shared = slices.DeleteFunc(slices.Clone(body.Shared), func(s catalog.Shared) bool { return e.snapshot.Securable(s.Object) == nil })
			for i := 0; err == nil && i < len(updates); i++ {
				update := updates[i]
				e.audited = append(e.audited, objectAction("update", catalog.Share, name, "action", update.Action, "data_object", update.Name.String(),
					"shared_as", update.As.String(), "history", strconv.FormatBool(update.History), "partitions", catalog.PartitionsSQL(update.Partitions)))
				body.Shared, err = c.m.updateShare(ctx, e, share, body.Shared, update)
			}
			return err
		}
	}
	return c.Alter(ctx, catalog.Share, name, alteration)
}

func errShareFull() error {
	return errs.Limitf("A share may hold at most %d objects.", catalog.MaxSharedObjects)
}

func (m *Metastore) updateShare(ctx context.Context, e *edit, share *catalog.Object, held []catalog.Shared, update ShareUpdate) ([]catalog.Shared, error) {
	if update.Action != "REMOVE" && !e.subject.Is(share.Owner) {
		return nil, errs.Deniedf("Recipients read with the rights of the share's owner, so only its owner may add to %s.", share.SQL())
	}
	switch update.Action {
	case "ADD":
	case "REMOVE", "UPDATE":
		i := e.findShared(held, update)
		if i < 0 {
			return nil, errs.New(errs.NotFound, "SHARED_OBJECT_NOT_FOUND", "The %s %s is not in the share.", update.Kind.Lower(), update.Name.SQL())
		}
		update.keep(held[i])
		if held = slices.Delete(held, i, i+1); update.Action == "REMOVE" {
			return held, nil
		}
	default:
		return nil, errs.BadValuef("An update's action is ADD, UPDATE or REMOVE, not %.50q.", update.Action)
	}
	added, err := m.prepareShared(ctx, e, share, update)
	if err != nil {
		return nil, err
	}
	// What was dropped waits for UNDROP only until its name is needed.
	held = slices.DeleteFunc(held, func(s catalog.Shared) bool { return s.Overlaps(added) && e.snapshot.Object(s.Object) == nil })
	if i := slices.IndexFunc(held, func(s catalog.Shared) bool { return s.Object == added.Object || s.Overlaps(added) }); i >= 0 {
		return nil, errs.New(errs.Exists, "SHARED_OBJECT_ALREADY_EXISTS", "The share already has this object or its name, as %s.", held[i].As.SQL())
	}
	if len(held) == catalog.MaxSharedObjects {
		return nil, errShareFull()
	}
	return append(held, added), nil
}

// keep fills in what an update leaves unsaid, so that it never shares more by omission.
func (u *ShareUpdate) keep(old catalog.Shared) {
	if u.As == nil {
		u.As = old.As
	}
	if u.Partitions == nil {
		u.Partitions = old.Partitions
	}
	if u.Comment, u.History = cmp.Or(u.Comment, old.Comment), u.History || old.History && !u.StatesHistory; u.History {
		u.StartVersion = cmp.Or(u.StartVersion, old.StartVersion)
	}
}

// findShared prefers the name that an object is shared as.
func (v *view) findShared(held []catalog.Shared, update ShareUpdate) int {
	if update.Action == "REMOVE" && len(update.As) == update.Kind.Depth()-1 {
		if i := slices.IndexFunc(held, func(s catalog.Shared) bool { return s.As.String() == update.As.String() }); i >= 0 {
			return i
		}
	}
	object := v.snapshot.Find(update.Kind, update.Name)
	return slices.IndexFunc(held, func(s catalog.Shared) bool { return object != nil && s.Object == object.ID })
}

func (m *Metastore) prepareShared(ctx context.Context, e *edit, share *catalog.Object, update ShareUpdate) (catalog.Shared, error) {
	shared := update.Shared
	object, err := e.find(update.Kind, update.Name)
	if err != nil {
		return shared, err
	}
	if update.Kind == catalog.View && object.Kind != catalog.View {
		return shared, errs.Invalidf("WRONG_COMMAND_FOR_OBJECT_TYPE", "%s is a table, not a view.", update.Name.SQL())
	}
	if err := cmp.Or(e.subject.RequireShareable(object), e.ownerOf(share).RequireShareable(object)); err != nil {
		return shared, err
	}
	if len(shared.Partitions) == 0 {
		shared.Partitions = nil
	}
	if shared.Object, shared.Added = object.ID, e.stamp(); shared.As == nil {
		shared.As = object.FullName()[1:]
	}
	if len(shared.As) != object.Kind.Depth()-1 {
		return shared, errs.Invalidf("INVALID_NAME", "A table or view is shared as schema.table, and a schema under one name, not as %s.", shared.As.SQL())
	}
	shared.As = slices.Clone(shared.As)
	for i, part := range shared.As {
		if shared.As[i] = catalog.Fold(part); err == nil {
			err = object.Kind.CheckName(part)
		}
	}
	if err != nil {
		return shared, err
	}
	body, err := m.body(ctx, object)
	if err != nil {
		return shared, err
	}
	return shared, cmp.Or((&catalog.Body{Comment: shared.Comment}).Check(), checkTerms(shared, Info{Object: object, Body: body}))
}

func (v *view) ownerOf(share *catalog.Object) *authz.Subject {
	return authz.For(v.snapshot, v.snapshot.Principal(share.Owner), v.now)
}

func checkTerms(shared catalog.Shared, object Info) error {
	isDelta := hasDeltaLog(object.Object)
	switch {
	case shared.History && !isDelta && object.Kind != catalog.Schema:
		return errs.Invalidf("DELTA_ONLY_OPERATION", "Only a Delta table can be shared with its history.")
	case len(shared.Partitions) > 0 && !isDelta:
		return errs.Invalidf("DELTA_ONLY_OPERATION", "Only a Delta table can be shared by partition. Share a view of the rows instead.")
	case shared.StartVersion != 0 && (!shared.History || !isDelta):
		return errs.BadValuef("A start version is for a table that is shared with its history.")
	case shared.StartVersion < 0 || !object.External && shared.StartVersion > object.Version:
		return errs.BadValuef("The table has no version %d to start from.", shared.StartVersion)
	case len(slices.Concat(shared.Partitions...)) > catalog.MaxSharedPartitions:
		return errs.Limitf("A table's shared partitions may name at most %d values.", catalog.MaxSharedPartitions)
	}
	var columns []datatype.Field
	for _, name := range object.PartitionBy {
		if i := datatype.FieldIndex(object.Columns, name); i >= 0 {
			columns = append(columns, object.Columns[i])
		}
	}
	_, err := partitionFilter(shared.Partitions, columns, nil)
	return err
}

// SharedIn lists, by the names that recipients see, what a share holds.
func (c *Call) SharedIn(share Info) (infos []SharedInfo) {
	owner := c.ownerOf(share.Object)
	for _, shared := range share.Shared {
		if object := c.snapshot.Object(shared.Object); object != nil {
			info := SharedInfo{shared, object.Kind, nil, owner.RequireShareable(object) == nil}
			if c.subject.Knows(object) { // it may have been renamed since
				info.Name = object.FullName()
			}
			infos = append(infos, info)
		}
	}
	slices.SortFunc(infos, func(a, b SharedInfo) int { return slices.Compare(a.As, b.As) })
	return infos
}
