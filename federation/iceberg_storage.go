package federation

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/smithy-go/encoding/httpbinding"

	"tarn/format/iceberg"
	"tarn/storage"
	"tarn/storage/remote"
)

// vended is how an Iceberg catalog opens a table's files to its client.
type vended struct {
	Config      map[string]string
	Credentials []struct {
		Prefix string
		Config map[string]string
	} `json:"storage-credentials"`
}

// settings are the table's, with those of the longest prefix of a file.
func (v vended) settings(at storage.Location) map[string]string {
	settings, longest := map[string]string{}, -1
	var best map[string]string
	for _, credential := range v.Credentials {
		prefix, err := iceberg.ParsePath(credential.Prefix) // which spells a scheme one way, unless it is no more than that
		if (err == nil && prefix.Contains(at) || strings.HasPrefix(iceberg.Path(at), credential.Prefix)) && len(credential.Prefix) > longest {
			best, longest = credential.Config, len(credential.Prefix)
		}
	}
	maps.Copy(settings, v.Config)
	maps.Copy(settings, best)
	return settings
}

// requests makes plain GETs. The clouds' SDKs would go around the guard, and could fall back on the server's own identity.
func (v vended) requests(w *web) func(context.Context, storage.Location) (*http.Request, error) {
	return func(ctx context.Context, at storage.Location) (*http.Request, error) {
		settings, key := v.settings(at), httpbinding.EscapePath(at.Path(), false)
		region := cmp.Or(settings["s3.region"], settings["client.region"], "us-east-1")
		var address, secret string
		switch remote.Cloud(at.Scheme()) {
		case remote.AWS:
			endpoint := strings.TrimSuffix(cmp.Or(settings["s3.endpoint"], "https://s3."+region+".amazonaws.com"), "/")
			address, secret = endpoint+"/"+at.Host()+key, settings["s3.secret-access-key"]
			if settings["s3.path-style-access"] == "false" || settings["s3.endpoint"] == "" && !strings.Contains(at.Host(), ".") {
				address = strings.Replace(endpoint, "://", "://"+at.Host()+".", 1) + key
			}
		case remote.GCP:
			endpoint := strings.TrimSuffix(cmp.Or(settings["gcs.service.host"], "https://storage.googleapis.com"), "/")
			address, secret = endpoint+"/"+at.Host()+key, settings["gcs.oauth2.token"]
		case remote.Azure:
			container, host, _ := strings.Cut(at.Host(), "@")
			account, _, _ := strings.Cut(host, ".")
			secret = cmp.Or(settings["adls.sas-token."+host], settings["adls.sas-token."+account], settings["adls.sas-token"])
			address = "https://" + host + "/" + container + key + "?" + strings.TrimPrefix(secret, "?")
		default:
			return nil, forbidden("a file on Tarn's machine")
		}
		if secret == "" {
			return nil, w.failure("FOREIGN_SOURCE_ERROR", "vends no credentials for the table's files, which Tarn opens in no other way")
		}
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		switch {
		case err != nil:
			return nil, w.malformed(nil) // the cause may quote the secret
		case remote.Cloud(at.Scheme()) == remote.GCP:
			request.Header.Set("Authorization", "Bearer "+secret)
		case remote.Cloud(at.Scheme()) == remote.AWS:
			const unsigned = "UNSIGNED-PAYLOAD"
			request.Header.Set("X-Amz-Content-Sha256", unsigned)
			keys := aws.Credentials{AccessKeyID: settings["s3.access-key-id"], SecretAccessKey: secret, SessionToken: settings["s3.session-token"]}
			err = v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true }).SignHTTP(ctx, keys, request, unsigned, "s3", region, time.Now())
		}
		return request, err
	}
}
