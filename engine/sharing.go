package engine

import (
	"context"
	"slices"
	"strings"
	"time"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
	"tarn/metastore"
)

func init() {
	for _, kind := range []catalog.Kind{catalog.Share, catalog.Recipient} {
		listing := listings[kind]
		listing.columns = slices.Concat(datatype.FieldsOf(datatype.String, kind.Lower()), datatype.FieldsOf(datatype.Timestamp, "created_at"),
			datatype.FieldsOf(datatype.String, "created_by", "comment"))
		listing.row = func(i metastore.Info) []any {
			return []any{i.Name, i.Created.At, i.Created.By, datatype.NullIfEmpty(i.Comment)}
		}
		listings[kind] = listing
	}
}

func (x *execution) sharingCommand(ctx context.Context, command syntax.SharingCommand) error {
	name, err := x.nameOf(command.Target())
	if err != nil {
		return err
	}
	switch command := command.(type) {
	case *syntax.CreateRecipient:
		_, err := x.call.CreateRecipient(name, &catalog.Body{Comment: command.Comment, Properties: command.Properties}, "", metastore.RecipientTerms{})
		return ignoreIf(command.IfNotExists, err, errs.Exists)
	case *syntax.AlterShare:
		return x.alterShare(ctx, name, command)
	case *syntax.ShowShared:
		return x.showShared(ctx, name)
	case *syntax.DescribeRecipient:
		return x.describeRecipient(ctx, name)
	}
	grants, err := x.call.RecipientGrants(name)
	if err != nil {
		return err
	}
	rows := make([][]any, len(grants))
	for i, grant := range grants {
		rows[i] = []any{grant.On.Name, grant.Privilege.String()}
	}
	return x.reply(datatype.FieldsOf(datatype.String, "share", "privilege"), rows...)
}

func (x *execution) alterShare(ctx context.Context, share catalog.Name, alter *syntax.AlterShare) (err error) {
	update := metastore.ShareUpdate{Action: alter.Verb, Kind: alter.Object.Kind, Shared: alter.Terms, StatesHistory: alter.StatesHistory}
	if update.Name, err = x.nameOf(alter.Object); err != nil {
		return err
	}
	switch alter.Verb {
	case "ALTER":
		update.Action = "UPDATE"
	case "REMOVE":
		update.As = alter.Object.Name.Parts
	}
	_, err = x.call.AlterShare(ctx, share, metastore.Alteration{}, update)
	return err
}

func (x *execution) showShared(ctx context.Context, name catalog.Name) error {
	share, err := x.call.Get(ctx, catalog.Share, name)
	if err != nil {
		return err
	}
	var rows [][]any
	for _, s := range x.call.SharedIn(share) {
		rows = append(rows, []any{
			s.As.String(), string(s.Kind), datatype.NullIfEmpty(s.Name.String()), s.Added.At, s.Added.By, datatype.NullIfEmpty(s.Comment),
			datatype.NullIfEmpty(catalog.PartitionsSQL(s.Partitions)), s.HistoryStatus(), s.Status(),
		})
	}
	return x.reply(slices.Concat(datatype.FieldsOf(datatype.String, "name", "type", "shared_object"), datatype.FieldsOf(datatype.Timestamp, "added_at"),
		datatype.FieldsOf(datatype.String, "added_by", "comment", "partitions", "history_sharing", "status")), rows...)
}

func (x *execution) describeRecipient(ctx context.Context, name catalog.Name) error {
	recipient, err := x.call.Get(ctx, catalog.Recipient, name)
	if err != nil {
		return err
	}
	var addresses []string
	for _, allowed := range recipient.Admission.Addresses {
		addresses = append(addresses, allowed.String())
	}
	rows := append(details(recipient), []any{"Allowed Addresses", strings.Join(addresses, ", ")})
	for _, token := range recipient.Admission.Tokens {
		rows = append(rows, []any{"Token Expires", token.Expires.Format(time.RFC3339)}, []any{"Activation Link", x.call.ActivationLink(recipient, token)})
	}
	return x.replyDetails(slices.DeleteFunc(rows, isBlank))
}
