package iceberg

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/url"
	"strconv"
	"strings"
	"time"

	"tarn/catalog"
	icebergformat "tarn/format/iceberg"
	"tarn/internal/errs"
	"tarn/metastore"
	api "tarn/openapi/icebergapi"
	"tarn/server/httpx"
	"tarn/storage"
	"tarn/storage/remote"
)

// access is what a client that loads a table asks for, and can be given, to reach its files.
type access struct {
	table metastore.IcebergTable
	metastore.IcebergStorage
	vends, signs bool
}

func accessTo(ctx context.Context, table metastore.IcebergTable, delegation string) (a access, err error) {
	a.table = table
	if a.IcebergStorage, err = httpx.Call(ctx).IcebergStorage(ctx, table); err != nil || a.Folder.Scheme() == "file" {
		return a, err
	}
	a.vends = strings.Contains(delegation, "vended-credentials")
	a.signs = strings.Contains(delegation, "remote-signing") && a.Signs
	return a, nil
}

// etag changes with all that is in the answer but the keys. For those it changes while the client's are still good.
func (a access) etag(snapshots string) string {
	var period time.Time
	if a.vends {
		period = time.Now().Truncate(a.Lifetime / 2).UTC()
	}
	parts := fmt.Sprint(a.table.Digest(), a.table.File, a.table.Object.ID, a.table.Config, snapshots, a.IcebergStorage, a.vends, a.signs, period)
	return fmt.Sprintf(`"%.16x"`, sha256.Sum256([]byte(parts)))
}

// grant prefers a credential to signing. If the store can give none, the client may still have its own.
func (a access) grant(ctx context.Context, answer *loaded) error {
	maps.Copy(answer.Config, a.table.Config)
	maps.Copy(answer.Config, AddressConfig(a.Folder, a.Address))
	if a.vends {
		vended, err := httpx.Call(ctx).VendIceberg(ctx, metastore.TableRef{ID: a.table.Object.ID})
		if err == nil {
			credential := EncodeCredential(vended.Temporary, a.Address)
			answer.StorageCredentials = []api.IcebergCredential{credential}
			maps.Copy(answer.Config, credential.Config) // older clients look only here
			answer.Config[refreshProperties[remote.Cloud(a.Folder.Scheme())]] = a.endpoint("credentials")
			return nil
		}
		if errs.From(err).Class != remote.CannotVendClass {
			return err
		}
	}
	if a.signs {
		base, endpoint := httpx.From(ctx).BaseURL+root, a.endpoint("sign")
		answer.RemoteSigningConfig = map[string]map[string]string{"properties": {}}
		maps.Copy(answer.Config, map[string]string{
			"s3.remote-signing-enabled": "true", "signer.uri": base, "signer.endpoint": endpoint,
			"s3.signer": "S3V4RestSigner", "s3.signer.uri": base, "s3.signer.endpoint": endpoint,
			"py-io-impl": "pyiceberg.io.fsspec.FsspecFileIO", // PyIceberg's default one cannot have requests signed
		})
	}
	return nil
}

// endpoint is relative to the catalog's URI.
func (a access) endpoint(verb string) string {
	name := httpx.Map(a.table.Object.FullName(), url.PathEscape)
	return fmt.Sprintf("v1/catalogs/%s/namespaces/%s/tables/%s/%s?tableId=%s", name[0], name[1], name[2], verb, a.table.Object.ID)
}

var refreshProperties = map[remote.Cloud]string{
	remote.AWS: "client.refresh-credentials-endpoint", remote.Azure: "adls.refresh-credentials-endpoint", remote.GCP: "gcs.oauth2.refresh-credentials-endpoint",
}

// AddressConfig tells a client where the store around a folder answers.
func AddressConfig(folder storage.Location, address remote.Address) map[string]string {
	config := map[string]string{}
	cloud := remote.Cloud(folder.Scheme())
	if cloud == remote.AWS {
		config["client.region"], config["s3.region"] = address.Region, address.Region
	}
	switch {
	case address.Endpoint == "":
	case cloud == remote.AWS:
		config["s3.endpoint"], config["s3.path-style-access"] = address.Endpoint, "true"
	case cloud == remote.GCP:
		config["gcs.service.host"] = address.Endpoint
	}
	return config
}

// EncodeCredential spells a temporary credential as Iceberg's clients read it.
func EncodeCredential(temporary remote.Temporary, address remote.Address) api.IcebergCredential {
	config := AddressConfig(temporary.Folder, address)
	token, expires := string(temporary.Token), strconv.FormatInt(temporary.Expires.UnixMilli(), 10)
	switch remote.Cloud(temporary.Folder.Scheme()) {
	case remote.AWS:
		config["s3.access-key-id"], config["s3.secret-access-key"] = temporary.AccessKeyID, string(temporary.SecretKey)
		config["s3.session-token"], config["s3.session-token-expires-at-ms"] = token, expires
	case remote.Azure:
		_, account, _ := strings.Cut(temporary.Folder.Host(), "@")
		config["adls.sas-token."+account], config["adls.sas-token-expires-at-ms."+account] = token, expires
	case remote.GCP:
		config["gcs.oauth2.token"], config["gcs.oauth2.token-expires-at"] = token, expires
	}
	return api.IcebergCredential{Prefix: icebergformat.Path(temporary.Folder), Config: config}
}

func (handlers) VendIcebergTable(ctx context.Context, r api.VendIcebergTableRequestObject) (api.VendIcebergTableResponseObject, error) {
	ref := metastore.TableRef{Name: catalog.Name{r.Catalog, r.Namespace, r.Table}, ID: catalog.ID(r.Params.TableID)}
	var vended metastore.IcebergAccess
	var err error
	if r.Params.PlanID == "" {
		vended, err = httpx.Call(ctx).VendIceberg(ctx, ref)
	} else {
		vended, err = httpx.Call(ctx).VendScanPlan(ctx, ref, catalog.ID(r.Params.PlanID))
	}
	credentials := []api.IcebergCredential{EncodeCredential(vended.Temporary, vended.Address)}
	return api.VendIcebergTable200JSONResponse{StorageCredentials: credentials}, wordPlan(ctx, err, ref.Name, noSuchPlan)
}

func (handlers) SignIcebergRequest(ctx context.Context, r api.SignIcebergRequestRequestObject) (api.SignIcebergRequestResponseObject, error) {
	if provider := remote.Cloud(r.Body.Provider); cmp.Or(provider, remote.AWS) != remote.AWS {
		return nil, errs.Unsupportedf("Remote signing for the provider %.50q", provider)
	}
	ref := metastore.TableRef{Name: catalog.Name{r.Catalog, r.Namespace, r.Table}, ID: catalog.ID(r.Params.TableID)}
	request := remote.Request{Method: r.Body.Method, URL: r.Body.URI, Body: r.Body.Body, Headers: r.Body.Headers}
	signed, err := httpx.Call(ctx).SignIceberg(ctx, ref, request)
	return api.SignIcebergRequest200JSONResponse{URI: signed.URL, Headers: signed.Headers}, word(ctx, err, catalog.Table, ref.Name)
}
