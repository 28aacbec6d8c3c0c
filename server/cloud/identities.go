package cloud

import (
	"cmp"
	"slices"

	"tarn/internal/errs"
	"tarn/metastore"
	api "tarn/openapi/cloudapi"
	"tarn/storage/remote"
)

// Decode reads what a request sets in a credential.
func Decode(r *api.CredentialRequest) (metastore.CredentialChange, error) {
	change := metastore.CredentialChange{
		Endpoint: r.Endpoint, TokenEndpoint: r.TokenEndpoint, Region: r.Region, KMSKey: r.KmsKey, ReadOnly: r.ReadOnly,
		AllowUncheckedCopies: r.AllowUncheckedCopies,
	}
	if r.Purpose != "" && r.Purpose != purpose {
		return change, errs.Unsupportedf("A credential for the purpose %.40q", r.Purpose)
	}
	var given []remote.Identity
	var incomplete error
	add := func(identity remote.Identity, complaint string, required ...string) {
		if given = append(given, identity); slices.Contains(required, "") {
			incomplete = errs.BadValuef("%s.", complaint)
		}
	}
	role := cmp.Or(r.AwsIamRole, &api.AwsIamRole{})
	onAWS := remote.Identity{Cloud: remote.AWS, Role: role.RoleArn, ExternalID: role.ExternalID}
	if key := r.AwsAccessKey; key != nil {
		onAWS.Client, onAWS.Secret = key.AccessKeyID, remote.Secret(key.SecretAccessKey)
		add(onAWS, "aws_access_key needs access_key_id and secret_access_key", key.AccessKeyID, key.SecretAccessKey)
	} else if onAWS.Ambient = r.AwsIamRole != nil; onAWS.Ambient {
		given = append(given, onAWS)
	}
	if app := r.AzureServicePrincipal; app != nil {
		add(remote.Identity{Cloud: remote.Azure, Tenant: app.DirectoryID, Client: app.ApplicationID, Secret: remote.Secret(app.ClientSecret)},
			"azure_service_principal needs directory_id, application_id and client_secret", app.DirectoryID, app.ApplicationID, app.ClientSecret)
	}
	if managed := r.AzureManagedIdentity; managed != nil {
		given = append(given, remote.Identity{Cloud: remote.Azure, Ambient: true, Client: managed.ManagedIdentityID})
	}
	if key := r.AzureAccountKey; key != nil {
		add(remote.Identity{Cloud: remote.Azure, Secret: remote.Secret(key.AccountKey)}, "azure_account_key needs account_key", key.AccountKey)
	}
	if key := r.GcpServiceAccountKey; key != nil {
		add(remote.Identity{Cloud: remote.GCP, Client: key.Email, Secret: remote.Secret(key.PrivateKey)},
			"gcp_service_account_key needs email and private_key", key.Email, key.PrivateKey)
	}
	if r.DatabricksGcpServiceAccount != nil {
		given = append(given, remote.Identity{Cloud: remote.GCP, Ambient: true})
	}
	if len(given) > 1 {
		return change, errs.BadValuef("A credential has one identity. Only aws_access_key and aws_iam_role go together.")
	}
	if len(given) == 1 {
		change.Identity = &given[0]
	}
	return change, incomplete
}

// encodeIdentity is the reverse of [Decode], without secrets.
func encodeIdentity(identity remote.Identity, info *api.CredentialInfo) {
	switch cloud, ambient := identity.Cloud, identity.Ambient; {
	case cloud == remote.AWS:
		if identity.Role != "" || ambient {
			info.AwsIamRole = &api.AwsIamRole{RoleArn: identity.Role, ExternalID: identity.ExternalID}
		}
		if !ambient {
			info.AwsAccessKey = &api.AwsAccessKey{AccessKeyID: identity.Client}
		}
	case cloud == remote.Azure && ambient:
		info.AzureManagedIdentity = &api.AzureManagedIdentity{ManagedIdentityID: identity.Client}
	case cloud == remote.Azure && identity.Client == "":
		info.AzureAccountKey = &api.AzureAccountKey{}
	case cloud == remote.Azure:
		info.AzureServicePrincipal = &api.AzureServicePrincipal{DirectoryID: identity.Tenant, ApplicationID: identity.Client}
	case ambient:
		info.DatabricksGcpServiceAccount = &api.GcpServerAccount{}
	default:
		info.GcpServiceAccountKey = &api.GcpServiceAccountKey{Email: identity.Client}
	}
}
