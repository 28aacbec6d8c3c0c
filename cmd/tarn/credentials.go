package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	"github.com/spf13/cobra"

	"tarn/internal/client"
	"tarn/openapi/cloudapi"
)

const credentialsPath = client.Unity + "/credentials"

func credentialCommand() *cobra.Command {
	return group("credential", "Manage the credentials that open cloud storage",
		clientCommand("list", "List the storage credentials that you see", cobra.NoArgs, func(ctx context.Context, c console, _ []string) error {
			var list cloudapi.CredentialList
			if err := c.Do(ctx, http.MethodGet, credentialsPath, nil, &list); err != nil {
				return err
			}
			return showCredentials(c, list.Credentials, list.Credentials...)
		}),
		clientCommand("get NAME", "Describe a storage credential, without its secret", cobra.ExactArgs(1), func(ctx context.Context, c console, args []string) error {
			return callCredential(ctx, c, http.MethodGet, client.Path(credentialsPath, args[0]), nil)
		}),
		saveCredentialCommand(false), saveCredentialCommand(true),
		clientCommand("delete NAME", "Drop a storage credential that no location uses", cobra.ExactArgs(1), func(ctx context.Context, c console, args []string) error {
			return c.Do(ctx, http.MethodDelete, client.Path(credentialsPath, args[0]), nil, nil)
		}),
	)
}

// saveCredentialCommand takes secrets only from a file, since arguments are visible to the machine's other users.
func saveCredentialCommand(update bool) *cobra.Command {
	var request cloudapi.CredentialRequest
	var file, role, comment string
	var readOnly bool
	var cmd *cobra.Command
	use, short := "create NAME", "Create a storage credential"
	if update {
		use, short = "update NAME", "Change a storage credential; a new endpoint clears its secret"
	}
	cmd = clientCommand(use, short, cobra.ExactArgs(1), func(ctx context.Context, c console, args []string) error {
		if file != "" {
			if err := readCredentialFile(file, &request); err != nil {
				return err
			}
		}
		if role != "" {
			request.AwsIamRole = cmp.Or(request.AwsIamRole, &cloudapi.AwsIamRole{})
			request.AwsIamRole.RoleArn = role
		}
		if cmd.Flags().Changed("comment") {
			request.Comment = &comment
		}
		if cmd.Flags().Changed("read-only") {
			request.ReadOnly = &readOnly
		}
		if update {
			return callCredential(ctx, c, http.MethodPatch, client.Path(credentialsPath, args[0]), request)
		}
		request.Name = args[0]
		return callCredential(ctx, c, http.MethodPost, credentialsPath, request)
	})
	cmd.Example = `  tarn credential ` + cmd.Name() + ` lake --role-arn arn:aws:iam::123456789012:role/lake
  tarn credential ` + cmd.Name() + ` lake --file - <<'EOF'
  {"aws_access_key": {"access_key_id": "...", "secret_access_key": "..."}, "endpoint": "https://s3.example.com"}
  EOF`
	cmd.Flags().StringVar(&file, "file", "", "JSON with the identity, and any endpoint, token_endpoint, region and kms_key; - is standard input")
	cmd.Flags().StringVar(&role, "role-arn", "", "AWS role to assume, with the file's key or else as the server itself")
	cmd.Flags().StringVar(&comment, "comment", "", "what the credential is for")
	cmd.Flags().BoolVar(&readOnly, "read-only", false, "refuse to write or vend for writing")
	if update {
		cmd.Flags().StringVar(&request.NewName, "new-name", "", "rename it")
		cmd.Flags().StringVar(&request.Owner, "owner", "", "give it to a user or group")
	}
	return cmd
}

// readCredentialFile refuses unknown fields: a misspelled key would otherwise leave the server's own identity in use.
func readCredentialFile(path string, request *cloudapi.CredentialRequest) error {
	content, err := readInput(path)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(content, []byte("\ufeff"))))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(request); err != nil {
		return fmt.Errorf("%s is not a credential in JSON: %w", path, err)
	}
	return nil
}

func callCredential(ctx context.Context, c console, method, path string, request any) error {
	var info cloudapi.CredentialInfo
	if err := c.Do(ctx, method, path, request, &info); err != nil {
		return err
	}
	return showCredentials(c, info, info)
}

func showCredentials(c console, answer any, infos ...cloudapi.CredentialInfo) error {
	rows := make([][]string, len(infos))
	for i, info := range infos {
		role := cmp.Or(info.AwsIamRole, &cloudapi.AwsIamRole{})
		rows[i] = []string{info.Name, describeIdentity(info), role.RoleArn, role.ExternalID, info.Endpoint, strconv.FormatBool(info.ReadOnly), info.Owner, info.Comment}
	}
	return c.show(answer, []string{"name", "identity", "role", "external_id", "endpoint", "read_only", "owner", "comment"}, rows...)
}

func describeIdentity(info cloudapi.CredentialInfo) string {
	switch {
	case info.AwsAccessKey != nil:
		return "AWS key " + info.AwsAccessKey.AccessKeyID
	case info.AzureServicePrincipal != nil:
		return "Azure application " + info.AzureServicePrincipal.ApplicationID
	case info.AzureAccountKey != nil:
		return "Azure account key"
	case info.GcpServiceAccountKey != nil:
		return info.GcpServiceAccountKey.Email
	case info.AwsIamRole != nil:
		return "the server's, on AWS"
	case info.AzureManagedIdentity != nil:
		return "the server's, on Azure"
	default:
		return "the server's, on GCP"
	}
}
