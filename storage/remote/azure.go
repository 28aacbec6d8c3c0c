package remote

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/sas"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/service"

	"tarn/internal/errs"
)

// folderFlag is the metadata by which the Blob API tells a folder from an empty file.
const folderFlag = "hdi_isfolder"

// A location's host decides where the token is sent, so it must be Azure's own.
var azureHost = regexp.MustCompile(`^([^@]+)@([a-z0-9]+)\.dfs\.(core\.(?:windows\.net|usgovcloudapi\.net|chinacloudapi\.cn))$`)

type azureDriver struct {
	Credential
	options azcore.ClientOptions
	// tokens is nil for an account key.
	tokens azcore.TokenCredential
}

func connectAzure(_ context.Context, credential Credential) (_ driver, err error) {
	d := &azureDriver{Credential: credential}
	d.options.Transport, d.options.Telemetry.Disabled = &http.Client{Transport: transport}, true
	signIn := d.options
	signIn.Cloud.ActiveDirectoryAuthorityHost = credential.TokenEndpoint
	ownAuthority := credential.TokenEndpoint != "" // which Microsoft's own would not vouch for
	switch {
	case credential.Ambient && credential.Client != "":
		// In a Kubernetes pod with a federated token, no metadata service knows the identity.
		if d.tokens, err = azidentity.NewWorkloadIdentityCredential(&azidentity.WorkloadIdentityCredentialOptions{
			ClientOptions: signIn, ClientID: credential.Client, DisableInstanceDiscovery: ownAuthority,
		}); err == nil && !strings.HasPrefix(credential.Client, "/") {
			break
		}
		var id azidentity.ManagedIDKind = azidentity.ClientID(credential.Client)
		if strings.HasPrefix(credential.Client, "/") {
			id = azidentity.ResourceID(credential.Client)
		}
		d.tokens, err = azidentity.NewManagedIdentityCredential(&azidentity.ManagedIdentityCredentialOptions{ClientOptions: signIn, ID: id})
	case credential.Ambient:
		d.tokens, err = azidentity.NewDefaultAzureCredential(&azidentity.DefaultAzureCredentialOptions{
			ClientOptions: signIn, DisableInstanceDiscovery: ownAuthority,
		})
	case credential.Client != "":
		d.tokens, err = azidentity.NewClientSecretCredential(credential.Tenant, credential.Client, string(credential.Secret),
			&azidentity.ClientSecretCredentialOptions{ClientOptions: signIn, DisableInstanceDiscovery: ownAuthority})
	default:
		_, err = service.NewSharedKeyCredential("", string(credential.Secret))
	}
	return d, err
}

// account returns the client of a bucket's account, and the container's name.
func (d *azureDriver) account(bucket string) (client *service.Client, name string, err error) {
	parts := azureHost.FindStringSubmatch(bucket)
	if parts == nil {
		return nil, "", errs.Invalidf("INVALID_PATH", "An Azure location starts with abfss://CONTAINER@ACCOUNT.dfs.core.windows.net.")
	}
	address, options := "https://"+parts[2]+".blob."+parts[3], &service.ClientOptions{ClientOptions: d.options}
	if d.Endpoint != "" {
		options.PerCallPolicies = []policy.Policy{azureEndpoint(strings.TrimSuffix(d.Endpoint, "/") + "/" + parts[2])}
	}
	if d.tokens != nil {
		client, err = service.NewClient(address, d.tokens, options)
		return client, parts[1], err
	}
	key, err := service.NewSharedKeyCredential(parts[2], string(d.Secret))
	if err == nil {
		client, err = service.NewClientWithSharedKeyCredential(address, key, options)
	}
	return client, parts[1], err
}

// azureEndpoint sends an account's requests elsewhere. The client keeps Azure's address, because the SDK
// signs a SAS for the account that it finds in the host.
type azureEndpoint string

func (endpoint azureEndpoint) Do(request *policy.Request) (*http.Response, error) {
	if err := redirect(request.Raw(), string(endpoint)); err != nil {
		return nil, err
	}
	return request.Next()
}

func (d *azureDriver) blob(bucket, key string) (*blockblob.Client, error) {
	account, name, err := d.account(bucket)
	if err != nil {
		return nil, err
	}
	return account.NewContainerClient(name).NewBlockBlobClient(strings.TrimSuffix(key, "/")), nil
}

// azureMetadata ignores the case of names, which HTTP's headers do not keep.
func azureMetadata(metadata map[string]*string, name string) string {
	for key, value := range metadata {
		if strings.EqualFold(key, name) {
			return valueOf(value)
		}
	}
	return ""
}

func azureKey(name string, metadata map[string]*string) string {
	if azureMetadata(metadata, folderFlag) == "true" {
		return name + "/"
	}
	return name
}

func (d *azureDriver) head(ctx context.Context, bucket, key string) (object, error) {
	client, err := d.blob(bucket, key)
	if err != nil {
		return object{}, err
	}
	found, err := client.GetProperties(ctx, nil)
	return object{
		key: azureKey(key, found.Metadata), size: valueOf(found.ContentLength), modified: valueOf(found.LastModified),
		upload: azureMetadata(found.Metadata, uploadKey),
	}, err
}

func (d *azureDriver) get(ctx context.Context, bucket, key, version string, offset int64) (io.ReadCloser, object, error) {
	client, err := d.blob(bucket, key)
	if err != nil {
		return nil, object{}, err
	}
	found, err := client.DownloadStream(ctx, &blob.DownloadStreamOptions{
		Range:            blob.HTTPRange{Offset: offset},
		AccessConditions: &blob.AccessConditions{ModifiedAccessConditions: &blob.ModifiedAccessConditions{IfMatch: optional(azcore.ETag(version))}},
	})
	return found.Body, object{key: key, size: valueOf(found.ContentLength), version: string(valueOf(found.ETag))}, err
}

func (d *azureDriver) list(ctx context.Context, bucket, prefix, _ string, deep bool, pageSize int32, visit func(object) bool) error {
	account, name, err := d.account(bucket)
	if err != nil {
		return err
	}
	visitAll := func(items []*container.BlobItem) bool {
		for _, item := range items {
			properties := valueOf(item.Properties)
			if !visit(object{key: azureKey(valueOf(item.Name), item.Metadata), size: valueOf(properties.ContentLength), modified: valueOf(properties.LastModified)}) {
				return false
			}
		}
		return true
	}
	client, include := account.NewContainerClient(name), container.ListBlobsInclude{Metadata: true}
	if deep {
		for pages := client.NewListBlobsFlatPager(&container.ListBlobsFlatOptions{Prefix: &prefix, MaxResults: &pageSize, Include: include}); pages.More(); {
			if page, err := pages.NextPage(ctx); err != nil || !visitAll(valueOf(page.Segment).BlobItems) {
				return err
			}
		}
		return nil
	}
	for pages := client.NewListBlobsHierarchyPager("/", &container.ListBlobsHierarchyOptions{Prefix: &prefix, MaxResults: &pageSize, Include: include}); pages.More(); {
		page, err := pages.NextPage(ctx)
		if err != nil || !visitAll(valueOf(page.Segment).BlobItems) {
			return err
		}
		for _, folder := range valueOf(page.Segment).BlobPrefixes {
			if !visit(object{key: valueOf(folder.Name)}) {
				return nil
			}
		}
	}
	return nil
}

func (d *azureDriver) put(ctx context.Context, bucket, key string, content io.Reader, upload string) error {
	client, err := d.blob(bucket, key)
	if err != nil {
		return err
	}
	options := &blockblob.UploadStreamOptions{BlockSize: partBytes, Concurrency: partsInFlight}
	if upload != "" {
		options.Metadata = map[string]*string{uploadKey: &upload}
		options.AccessConditions = &blob.AccessConditions{ModifiedAccessConditions: &blob.ModifiedAccessConditions{IfNoneMatch: new(azcore.ETagAny)}}
	}
	if strings.HasSuffix(key, "/") {
		options.Metadata = map[string]*string{folderFlag: new("true")}
	}
	if d.KMSKey != "" {
		options.CPKScopeInfo = &blob.CPKScopeInfo{EncryptionScope: &d.KMSKey}
	}
	_, err = client.UploadStream(ctx, content, options)
	return err
}

func (d *azureDriver) remove(ctx context.Context, bucket, key string) error {
	client, err := d.blob(bucket, key)
	if err == nil {
		_, err = client.Delete(ctx, nil)
	}
	return err
}

// vend signs a SAS for a directory, which only an account with a hierarchical namespace honours.
func (d *azureDriver) vend(ctx context.Context, scope Scope) (Temporary, error) {
	if d.tokens == nil {
		return Temporary{}, cannotVend("a user-delegation SAS needs a service principal or a managed identity, not an account key")
	}
	account, name, err := d.account(scope.Folder.Host())
	if err != nil {
		return Temporary{}, err
	}
	sign, err := d.signer(ctx, account, scope.Folder.Host(), scope.Expires)
	if err != nil {
		return Temporary{}, err
	}
	values := sas.BlobSignatureValues{
		Protocol: sas.ProtocolHTTPS, ContainerName: name, Directory: keyOf(scope.Folder),
		Permissions: "rl", EncryptionScope: d.KMSKey,
	}
	if scope.Write {
		values.Permissions = "racwdlm"
	}
	signed, err := sign(values)
	return Temporary{Token: Secret(signed.Encode()), Expires: signed.ExpiryTime()}, err
}

// signer makes signatures that last until a moment, with no further I/O.
func (d *azureDriver) signer(
	ctx context.Context, account *service.Client, bucket string, until time.Time,
) (func(sas.BlobSignatureValues) (sas.QueryParameters, error), error) {
	// They start in the past, for clocks that differ.
	start, end := time.Now().UTC().Add(-15*time.Minute), until.UTC().Truncate(time.Second)
	var shared *service.SharedKeyCredential
	var delegated *service.UserDelegationCredential
	var err error
	if d.tokens == nil {
		shared, err = service.NewSharedKeyCredential(azureHost.FindStringSubmatch(bucket)[2], string(d.Secret))
	} else {
		delegated, err = account.GetUserDelegationCredential(ctx,
			service.KeyInfo{Start: new(start.Format(sas.TimeFormat)), Expiry: new(end.Format(sas.TimeFormat))}, nil)
	}
	return func(values sas.BlobSignatureValues) (sas.QueryParameters, error) {
		if values.StartTime, values.ExpiryTime = start, end; shared != nil {
			return values.SignWithSharedKey(shared)
		}
		return values.SignWithUserDelegation(delegated)
	}, err
}

func (*azureDriver) answer(err error) (status int, code string) {
	if response, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return response.StatusCode, cmp.Or(response.ErrorCode, http.StatusText(response.StatusCode))
	}
	if refusal, ok := errors.AsType[*azidentity.AuthenticationFailedError](err); ok && refusal.RawResponse != nil &&
		refusal.RawResponse.StatusCode < http.StatusInternalServerError {
		return http.StatusUnauthorized, "Entra did not sign it in"
	}
	return 0, ""
}

func (*azureDriver) permission(op operation) string {
	return [...]string{
		reading: "the role Storage Blob Data Reader", listing: "the role Storage Blob Data Reader",
		writing: "the role Storage Blob Data Contributor", deleting: "the role Storage Blob Data Contributor",
		vending: "the role Storage Blob Delegator on the account",
	}[op]
}
