package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/service/sts"
)

const (
	shortestSession = 15 * time.Minute
	// A session starts when STS answers, by its own clock.
	sessionMargin = time.Minute
	// maxPolicyLength is AWS's own.
	maxPolicyLength = 2048
)

var (
	policyEscapes    = strings.NewReplacer("*", "${*}", "?", "${?}", "$", "${$}")
	notInSessionName = regexp.MustCompile(`[^\w+=,.@-]`)
)

type statement struct {
	Effect    string
	Action    []string
	Resource  []string
	Condition map[string]map[string][]string `json:",omitempty"`
}

func (d *awsDriver) vend(ctx context.Context, scope Scope) (Temporary, error) {
	switch {
	case d.Role == "":
		return Temporary{}, cannotVend("its storage credential names no role to assume")
	case d.Endpoint != "" && strings.ContainsAny(scope.Folder.Path(), `*?$[\`):
		return Temporary{}, cannotVend(`its path holds one of * ? $ [ \, which only AWS itself is known to take literally in a policy`)
	}
	session := time.Until(scope.Expires)
	if !scope.permits(scope.Expires.Add(sessionMargin)) {
		session -= sessionMargin
	}
	session = max(session, shortestSession)
	cutShort := !scope.permits(time.Now().Add(session + sessionMargin/2))
	policy := d.sessionPolicy(scope, cutShort)
	if len(policy) > maxPolicyLength && d.isAWS() {
		return Temporary{}, cannotVend("its path is too long for a session policy")
	}
	name := "tarn-" + notInSessionName.ReplaceAllString(scope.Holder, "_")
	assumed, err := d.sts.AssumeRole(ctx, &sts.AssumeRoleInput{
		RoleArn: &d.Role, ExternalId: optional(d.ExternalID), RoleSessionName: new(name[:min(len(name), 64)]),
		DurationSeconds: new(int32(session.Round(time.Second).Seconds())),
		Policy:          &policy,
	})
	if err != nil {
		return Temporary{}, err
	}
	keys := assumed.Credentials
	if keys == nil {
		return Temporary{}, errors.New("STS answered without credentials")
	}
	temporary := Temporary{
		AccessKeyID: valueOf(keys.AccessKeyId), SecretKey: Secret(valueOf(keys.SecretAccessKey)), Token: Secret(valueOf(keys.SessionToken)),
		Expires: scope.Expires,
	}
	if keys.Expiration != nil && keys.Expiration.Before(scope.Expires) {
		temporary.Expires = *keys.Expiration
	}
	return temporary, nil
}

// sessionPolicy narrows the role to one folder. With cutShort it also ends before the session does.
func (d *awsDriver) sessionPolicy(scope Scope, cutShort bool) string {
	bucket := "arn:aws:s3:::" + scope.Folder.Host()
	if d.Endpoint == "" || strings.HasPrefix(d.Role, "arn:aws-") {
		bucket = "arn:" + rolePattern.FindStringSubmatch(d.Role)[1] + ":s3:::" + scope.Folder.Host()
	}
	inside := policyEscapes.Replace(prefixOf(scope.Folder)) + "*"
	objects, keys := []string{"s3:GetObject"}, []string{"kms:Decrypt"}
	if scope.Write {
		objects = append(objects, "s3:PutObject", "s3:DeleteObject", "s3:AbortMultipartUpload", "s3:ListMultipartUploadParts")
		if d.Endpoint != "" { // SeaweedFS has an action for each step of an upload in parts, whose names other stores may not know
			objects = append(objects, "s3:*Upload*")
		}
		keys = append(keys, "kms:GenerateDataKey")
	}
	resources := []string{bucket + "/" + inside}
	if scope.Folder.Path() != "" { // the path may be one file, and Hadoop first asks whether a folder is
		resources = append(resources, bucket+policyEscapes.Replace(scope.Folder.Path()))
	}
	type conditions = map[string]map[string][]string
	statements := []statement{
		{"Allow", objects, resources, conditions{}},
		// Without the slash, the prefix would also list siblings whose names start alike.
		{"Allow", []string{"s3:ListBucket"}, []string{bucket}, conditions{"StringLike": {"s3:prefix": {inside}}}},
	}
	if d.Endpoint != "" { // SeaweedFS takes the listed prefix, not the bucket, for the resource
		statements = append(statements, statement{"Allow", []string{"s3:ListBucket"}, []string{bucket + "/" + inside}, conditions{}})
	}
	if also := scope.AlsoReads; !also.IsZero() {
		other := strings.TrimSuffix(bucket, scope.Folder.Host()) + also.Host() + "/" + policyEscapes.Replace(prefixOf(also)) + "*"
		statements = append(statements, statement{"Allow", []string{"s3:GetObject"}, []string{other}, conditions{}})
	}
	if d.Endpoint == "" || d.KMSKey != "" { // a bucket may have a default key that the credential does not name
		statements = append(statements, statement{"Allow", keys, []string{"*"}, conditions{"StringLike": {"kms:ViaService": {"s3.*"}}}})
	}
	for _, allowed := range statements {
		if cutShort {
			allowed.Condition["DateLessThan"] = map[string][]string{"aws:CurrentTime": {scope.Expires.UTC().Format(time.RFC3339)}}
		}
	}
	policy, _ := json.Marshal(map[string]any{"Version": "2012-10-17", "Statement": statements}) // strings always encode
	return inASCII(string(policy))
}

// inASCII escapes the rest of a JSON text, since STS refuses a policy with any character beyond Latin-1.
func inASCII(text string) string {
	var escaped strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit < utf8.RuneSelf {
			escaped.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.String()
}
