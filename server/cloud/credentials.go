package cloud

import (
	"context"
	"encoding/base64"

	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/metastore"
	api "tarn/openapi/cloudapi"
	"tarn/server/httpx"
)

const purpose = "STORAGE"

func encode(info metastore.Info, err error) (api.CredentialInfo, error) {
	if err != nil {
		return api.CredentialInfo{}, err
	}
	settings, err := metastore.Settings(info.Body)
	encoded := api.CredentialInfo{
		ID: string(info.ID), Name: info.Name, FullName: info.Name, MetastoreID: string(info.Parent), Purpose: purpose,
		Comment: info.Comment, Owner: info.OwnerName, ReadOnly: settings.ReadOnly, AllowUncheckedCopies: settings.AllowUncheckedCopies,
		Endpoint: settings.Endpoint, TokenEndpoint: settings.TokenEndpoint, Region: settings.Region, KmsKey: settings.KMSKey,
		CreatedAt: info.Created.At.UnixMilli(), CreatedBy: info.Created.By, UpdatedAt: info.Updated.At.UnixMilli(), UpdatedBy: info.Updated.By,
	}
	encodeIdentity(settings.Identity, &encoded)
	return encoded, err
}

func create(ctx context.Context, r *api.CredentialRequest) (api.CredentialInfo, error) {
	change, err := Decode(r)
	if err != nil {
		return api.CredentialInfo{}, err
	}
	var comment string
	if r.Comment != nil {
		comment = *r.Comment
	}
	return encode(httpx.Call(ctx).CreateCredential(r.Name, comment, change))
}

func get(ctx context.Context, name string) (api.CredentialInfo, error) {
	return encode(httpx.Call(ctx).Get(ctx, catalog.StorageCredential, catalog.Name{name}))
}

func list(ctx context.Context, wanted string, limit int, token string) (items []api.CredentialInfo, next string, _ error) {
	after, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil || limit < 0 {
		return nil, "", errs.BadValuef("max_results cannot be negative, and the page_token must be one that this server gave.")
	}
	listing, err := httpx.Call(ctx).List(ctx, catalog.StorageCredential, nil, metastore.Page{After: string(after), Limit: limit})
	if wanted != "" && wanted != purpose {
		listing = metastore.Listing{}
	}
	items = make([]api.CredentialInfo, len(listing.Items))
	for i, info := range listing.Items {
		items[i], err = encode(info, err)
	}
	if err == nil && listing.More {
		next = base64.RawURLEncoding.EncodeToString([]byte(items[len(items)-1].Name))
	}
	return items, next, err
}

func update(ctx context.Context, name string, r *api.CredentialRequest) (api.CredentialInfo, error) {
	change, err := Decode(r)
	if err != nil {
		return api.CredentialInfo{}, err
	}
	alteration := metastore.Alteration{Owner: r.Owner, Comment: r.Comment}
	if r.NewName != "" {
		alteration.Name = catalog.Name{r.NewName}
	}
	return encode(httpx.Call(ctx).AlterCredential(name, alteration, change))
}

func drop(ctx context.Context, name string, force bool) error {
	return httpx.Call(ctx).Drop(catalog.StorageCredential, catalog.Name{name}, force)
}

func (handlers) CreateCredential(ctx context.Context, r api.CreateCredentialRequestObject) (api.CreateCredentialResponseObject, error) {
	info, err := create(ctx, r.Body)
	return api.CreateCredential200JSONResponse(info), err
}

func (handlers) GetCredential(ctx context.Context, r api.GetCredentialRequestObject) (api.GetCredentialResponseObject, error) {
	info, err := get(ctx, r.Name)
	return api.GetCredential200JSONResponse(info), err
}

func (handlers) UpdateCredential(ctx context.Context, r api.UpdateCredentialRequestObject) (api.UpdateCredentialResponseObject, error) {
	info, err := update(ctx, r.Name, r.Body)
	return api.UpdateCredential200JSONResponse(info), err
}

func (handlers) ListCredentials(ctx context.Context, r api.ListCredentialsRequestObject) (api.ListCredentialsResponseObject, error) {
	items, next, err := list(ctx, r.Params.Purpose, r.Params.MaxResults, r.Params.PageToken)
	return api.ListCredentials200JSONResponse{Credentials: items, NextPageToken: next}, err
}

func (handlers) DeleteCredential(ctx context.Context, r api.DeleteCredentialRequestObject) (api.DeleteCredentialResponseObject, error) {
	return api.DeleteCredential200JSONResponse{}, drop(ctx, r.Name, r.Params.Force)
}

func (handlers) CreateStorageCredential(ctx context.Context, r api.CreateStorageCredentialRequestObject) (api.CreateStorageCredentialResponseObject, error) {
	info, err := create(ctx, r.Body)
	return api.CreateStorageCredential200JSONResponse(info), err
}

func (handlers) GetStorageCredential(ctx context.Context, r api.GetStorageCredentialRequestObject) (api.GetStorageCredentialResponseObject, error) {
	info, err := get(ctx, r.Name)
	return api.GetStorageCredential200JSONResponse(info), err
}

func (handlers) UpdateStorageCredential(ctx context.Context, r api.UpdateStorageCredentialRequestObject) (api.UpdateStorageCredentialResponseObject, error) {
	info, err := update(ctx, r.Name, r.Body)
	return api.UpdateStorageCredential200JSONResponse(info), err
}

func (handlers) ListStorageCredentials(ctx context.Context, r api.ListStorageCredentialsRequestObject) (api.ListStorageCredentialsResponseObject, error) {
	items, next, err := list(ctx, r.Params.Purpose, r.Params.MaxResults, r.Params.PageToken)
	return api.ListStorageCredentials200JSONResponse{StorageCredentials: items, NextPageToken: next}, err
}

func (handlers) DeleteStorageCredential(ctx context.Context, r api.DeleteStorageCredentialRequestObject) (api.DeleteStorageCredentialResponseObject, error) {
	return api.DeleteStorageCredential200JSONResponse{}, drop(ctx, r.Name, r.Params.Force)
}
