package iceberg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"tarn/catalog"
	"tarn/format/iceberg/metadata"
	"tarn/internal/errs"
	"tarn/server/httpx"
)

// Iceberg's word for an error: by its class, or else by its code.
var (
	typesByClass = map[string]string{
		"CATALOG_NOT_FOUND": "NoSuchWarehouseException", "SCHEMA_NOT_FOUND": "NoSuchNamespaceException",
		"TABLE_OR_VIEW_NOT_FOUND": "NoSuchTableException", "STAGING_TABLE_NOT_FOUND": "NoSuchTableException",
	}
	typesByCode = map[errs.Code]string{
		errs.Invalid: "BadRequestException", errs.Unsupported: "BadRequestException", errs.TooLarge: "BadRequestException",
		errs.Unauthenticated: "NotAuthorizedException", errs.Denied: "ForbiddenException", errs.NotFound: "NotFoundException",
		errs.Exists: "AlreadyExistsException", errs.Conflict: "CommitFailedException", errs.OutcomeUnknown: "CommitStateUnknownException",
		errs.Unavailable: "ServiceUnavailableException", errs.Throttled: "TooManyRequestsException",
	}
	nouns = map[catalog.Kind]string{catalog.Schema: "Namespace", catalog.Table: "Table", catalog.View: "View"}
)

// worded is an error as Iceberg's own catalogs put it. Engines match its text. Zero fields follow from the cause.
type worded struct {
	error
	status        int
	kind, message string
}

func (w worded) Unwrap() error { return w.error }

func reject(w http.ResponseWriter, r *http.Request, err error) { fail(w, r, httpx.Malformed(err)) }

func fail(w http.ResponseWriter, r *http.Request, err error) {
	failure := httpx.Report(w, r, err)
	words, _ := errors.AsType[worded](err)
	if failure.Class == metadata.RequirementClass {
		words.message = failure.Message
	}
	status := cmp.Or(words.status, failure.Code.Status())
	httpx.WriteJSON(w, status, map[string]any{"error": map[string]any{
		"message": cmp.Or(words.message, failure.Error()), "code": status,
		"type": cmp.Or(words.kind, typesByClass[failure.Class], typesByCode[failure.Code], "InternalServerErrorException"),
	}})
}

// shown is a name as a client has it, without the catalog.
func shown(name catalog.Name) string {
	return fmt.Sprintf("%.600s", strings.ReplaceAll(strings.Join(name[1:], "."), levelSeparator, "."))
}

// word rewords the failure of an operation on a schema, table or view.
func word(ctx context.Context, err error, kind catalog.Kind, name catalog.Name) error {
	if err == nil {
		return nil
	}
	switch failure := errs.From(err); failure.Class {
	case "SCHEMA_NOT_FOUND":
		return worded{error: err, message: "Namespace does not exist: " + shown(name[:2])}
	case metadata.MalformedClass:
		if kind == catalog.View { // for a table, Java's client would not clean up after this type
			return worded{error: err, kind: "IllegalArgumentException"}
		}
	case "SCHEMA_NOT_EMPTY":
		return worded{err, http.StatusConflict, "NamespaceNotEmptyException", "Namespace " + shown(name) + " is not empty"}
	case "TABLE_OR_VIEW_NOT_FOUND":
		message := nouns[kind] + " does not exist: " + shown(name)
		if failure.Message != kind.NotFound(name).Message {
			message += ". " + failure.Message
		}
		return worded{error: err, kind: "NoSuch" + nouns[kind] + "Exception", message: message}
	case "SCHEMA_ALREADY_EXISTS", "TABLE_OR_VIEW_ALREADY_EXISTS":
		if holder := holderOf(ctx, kind, name); holder != kind {
			return worded{error: err, message: nouns[holder] + " with same name already exists: " + shown(name)}
		}
		return worded{error: err, message: nouns[kind] + " already exists: " + shown(name)}
	}
	return err
}

// holderOf tells whether a table or a view has a name, if the caller sees it.
func holderOf(ctx context.Context, kind catalog.Kind, name catalog.Name) catalog.Kind {
	if info, err := httpx.Call(ctx).Get(ctx, kind, name); err == nil {
		return info.Kind
	}
	return kind
}
