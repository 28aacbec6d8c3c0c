package e2e

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"tarn/internal/postgres/pgtest"
	"tarn/tests/harness"
)

func TestANewAdminTokenEndsALockout(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	other := server.Admin.NewUser("other")
	server.Admin.Call("PUT", "/api/tarn/v1/groups/metastore%20admins/members/other", nil, nil)
	_, err := other.CLI("user", "update", "admin", "--disabled")
	harness.Must(t, err)
	server.Admin.Fails("SELECT 1", "disabled")

	harness.Must(t, server.Stop(syscall.SIGTERM))
	server.Flags = append(server.Flags, "--new-admin-token")
	harness.Must(t, server.Start(t.Context()))
	harness.AdminOf(t, server.Process).Expect("SELECT current_user(), is_member('metastore admins')", "admin | true")
}

// writeCertificate writes one for loopback, and its key, into a file. It returns a client that trusts only that one.
func writeCertificate(t *testing.T, path string) *http.Client {
	public, private, err := ed25519.GenerateKey(nil)
	harness.Must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	harness.Must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	harness.Must(t, err)
	content := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	harness.Must(t, os.WriteFile(path, content, 0o600))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(content)
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
}

func TestHTTPSFollowsARenewedCertificate(t *testing.T) {
	t.Parallel()
	address, file := flightAddress(t), t.TempDir()+"/tls.pem"
	first := writeCertificate(t, file)
	server := exec.CommandContext(t.Context(), harness.Binary(), "serve", "--data-dir", t.TempDir(), "--database-url", pgtest.NewDatabase(t),
		"--listen", address, "--tls-cert", file, "--tls-key", file)
	harness.Must(t, server.Start())
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://"+address+"/readyz", nil)
	harness.Must(t, err)
	answers := func(client *http.Client) bool {
		response, err := client.Do(request)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	}
	harness.Eventually(t, "the server answers over TLS", func() bool { return answers(first) })
	harness.Must(t, os.WriteFile(file, []byte("half written"), 0o600))
	time.Sleep(time.Second) // after which the files are read again
	same(t, "answers with a broken file", answers(first), true)
	second := writeCertificate(t, file)
	harness.Eventually(t, "it has the new certificate", func() bool { return answers(second) })
	harness.Must(t, server.Process.Signal(syscall.SIGTERM))
	harness.Must(t, server.Wait())
}
