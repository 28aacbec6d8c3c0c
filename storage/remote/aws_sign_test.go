package remote

import (
	"strings"
	"testing"

	"tarn/internal/errs"
	"tarn/storage"
)

// Signing for AWS itself sends nothing anywhere.
func TestSigningOnAWSKeepsToTheFolder(t *testing.T) {
	client, err := Connect(t.Context(), Credential{Identity: Identity{Cloud: AWS, Client: "id", Secret: "secret"}, Region: "eu-west-1"})
	if err != nil {
		t.Fatal(err)
	}
	folder, _ := storage.ParseLocation("s3://lake/t")
	const host, deletion = "https://lake.s3.eu-west-1.amazonaws.com", "<Delete><Object><Key>t/a</Key></Object></Delete>"
	for _, c := range []struct{ method, url, body, signed string }{
		{"GET", host + "/t/a%20b=c", "", host + "/t/a%20b%3Dc"},
		{"PUT", "https://s3.eu-west-1.amazonaws.com/lake/t/a?uploadId=1&partNumber=2", "", "https://s3.eu-west-1.amazonaws.com/lake/t/a?partNumber=2&uploadId=1"},
		{"POST", host + "/?delete", deletion, host + "/?delete="},
		{"POST", host + "/?delete", deletion + "<Delete/>", ""},
		{"POST", host + "/?delete", strings.Replace(deletion, "<Key>", "<Key>u/a</Key><Key>", 1), ""},
		{"GET", host + "/lake/t/a", "", ""},
		{"GET", host + "/t/a?versionId=1", "", ""},
		{"GET", "https://s3.eu-west-1.amazonaws.com/t/a", "", ""},
		{"GET", "https://other.s3.eu-west-1.amazonaws.com/t/a", "", ""},
		{"GET", "http://lake.s3.eu-west-1.amazonaws.com/t/a", "", ""},
	} {
		signed, err := client.Sign(t.Context(), Scope{Folder: folder, Write: true}, Request{Method: c.method, URL: c.url, Body: c.body})
		hashed := signed.Headers.Get("X-Amz-Content-Sha256") != unsignedPayload
		if signed.URL != c.signed || errs.Is(err, errs.Denied) != (c.signed == "") || err == nil && hashed != (c.body != "") {
			t.Errorf("%s %s: got %v, %v", c.method, c.url, signed, err)
		}
	}
}
