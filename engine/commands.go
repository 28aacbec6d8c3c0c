package engine

import (
	"cmp"
	"context"
	"time"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/scalar"
	"tarn/dialect/syntax"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/metastore"
)

// nameOf completes the name of an object that exists. A temporary view hides the table of its name here too.
func (x *execution) nameOf(securable syntax.Securable) (catalog.Name, error) {
	if securable.Name == nil {
		return nil, nil
	}
	if _, temporary := x.temporaryView(securable.Name); temporary && securable.Kind.Namespace() == catalog.Table {
		return nil, errs.Invalidf("EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE", "%s is a temporary view, which can only be read, redefined and dropped.",
			datatype.QuoteName(securable.Name.Parts[0]))
	}
	return x.Namespace.Qualify(securable.Kind, securable.Name.Parts)
}

func (x *execution) create(ctx context.Context, create *syntax.Create) error {
	name, err := x.Namespace.Qualify(create.Kind, create.Name.Parts)
	if err != nil {
		return err
	}
	placement, err := metastore.ParsePlacement(create.Location, create.Credential, cmp.Or(create.Format, metastore.DeltaFormat))
	if err != nil {
		return err
	}
	body := &catalog.Body{
		Comment: create.Comment, Properties: create.Properties, Columns: create.Columns, PartitionBy: create.PartitionBy, Options: create.Options,
	}
	if create.ClusterBy != nil {
		body.Properties = format.WithClustering(body.Properties, create.ClusterBy)
	}
	switch placed := create.Location != ""; {
	case create.External && !placed:
		return errs.BadValuef("An external %s needs a LOCATION.", create.Kind.Lower())
	case create.Kind != catalog.Table:
		_, err = x.call.CreateAt(create.Kind, name, body, placement)
	case !placed || create.Format == format.Iceberg || create.Query != nil || create.OrReplace || create.ClusterBy != nil || create.Attachments != nil || create.Keys != nil || !create.Rules.IsZero():
		if placed && placement.Format != format.Delta && placement.Format != format.Iceberg {
			return errs.Unsupportedf("Creating an external table in the format %s with rows, rules, clustering, a filter, a mask or OR REPLACE", placement.Format)
		}
		err = x.createTable(ctx, name, create, body)
	default:
		_, err = x.call.CreateExternalTable(ctx, name, *body, placement, true)
	}
	return ignoreIf(create.IfNotExists, err, errs.Exists)
}

// ignoreIf is for IF EXISTS and IF NOT EXISTS.
func ignoreIf(asked bool, err error, code errs.Code) error {
	if asked {
		return errs.Ignore(err, code)
	}
	return err
}

func (x *execution) drop(drop *syntax.Drop) error {
	if _, temporary := x.temporaryView(drop.Name); temporary && drop.Kind.Namespace() == catalog.Table {
		x.dropTemporaryView(drop.Name.Parts[0])
		return nil
	}
	name, err := x.nameOf(drop.Securable)
	if err != nil {
		return err
	}
	if drop.Purge {
		err = x.call.Purge(name)
	} else {
		err = x.call.Drop(drop.Kind, name, drop.Cascade)
	}
	return ignoreIf(drop.IfExists, err, errs.NotFound)
}

func (x *execution) undrop(undrop *syntax.Undrop) error {
	name, err := x.nameOf(undrop.Securable)
	if err != nil {
		return err
	}
	return x.call.Undrop(name)
}

func (x *execution) alter(ctx context.Context, alter *syntax.Alter) error {
	name, err := x.nameOf(alter.Securable)
	if err != nil {
		return err
	}
	if alter.Tags {
		return x.call.UpdateTags(alter.Kind, name, metastore.TagChange{Column: alter.Column, Set: alter.Set, Unset: alter.Unset})
	}
	alteration := metastore.Alteration{Owner: alter.Owner, Column: alter.Column, Comment: alter.Comment, SetProperties: alter.Set, UnsetProperties: alter.Unset}
	if alteration.Placement, err = metastore.ParsePlacement(alter.Location, alter.Credential, ""); err != nil {
		return err
	}
	if alter.RenameTo != nil {
		// A partial new name stays beside the old one.
		if alteration.Name, err = within(name).Qualify(alter.Kind, alter.RenameTo.Parts); err != nil {
			return err
		}
	}
	_, err = x.call.Alter(ctx, alter.Kind, name, alteration)
	return err
}

// within is the namespace that a full name lies in, or is.
func within(name catalog.Name) analyze.Namespace {
	name = name.Child(analyze.DefaultNamespace.Schema)
	return analyze.Namespace{Catalog: catalog.Fold(name[0]), Schema: catalog.Fold(name[1])}
}

func (x *execution) grant(grant *syntax.Grant) error {
	name, err := x.nameOf(grant.On)
	if err != nil {
		return err
	}
	var expires time.Time
	if grant.Until != "" {
		micros, err := scalar.Parse(grant.Until, datatype.Timestamp)
		if err != nil {
			return errs.BadValuef("UNTIL takes a timestamp, such as '2030-01-31 18:00:00', not %.100q.", grant.Until)
		}
		expires = time.UnixMicro(micros.(int64)).UTC()
	}
	changes := make([]metastore.GrantChange, len(grant.Principals))
	for i, principal := range grant.Principals {
		if changes[i].Principal = principal; grant.Revoke {
			changes[i].Remove = grant.Privileges
		} else {
			changes[i].Add, changes[i].Expires = grant.Privileges, expires
		}
	}
	if grant.AllTables {
		return x.call.UpdateGrantsOnTables(name, changes)
	}
	_, err = x.call.UpdateGrants(grant.On.Kind, name, changes)
	return err
}

func (x *execution) use(ctx context.Context, use *syntax.Use) error {
	name, err := x.nameOf(use.Securable)
	if err != nil {
		return err
	}
	if _, err := x.call.Get(ctx, use.Kind, name); err != nil {
		return err
	}
	x.Namespace = within(name)
	return nil
}
