//go:build long

package e2e

import (
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"tarn/internal/client"
	"tarn/tests/harness"
)

func fetchAs(t *testing.T, user *harness.User, method, path, body string) fetched {
	t.Helper()
	return fetch(t, method, user.URL+path, body, "Authorization", "Bearer "+user.Token)
}

// expectShed repeats a request until it gets the status.
func expectShed(t *testing.T, status int, text string, request func() fetched) {
	t.Helper()
	var answer fetched
	harness.Eventually(t, fmt.Sprint("a request gets ", status, " ", text), func() bool { answer = request(); return answer.status == status })
	if answer.expect(t, status, text); answer.header.Get("Retry-After") == "" {
		t.Errorf("%s has no Retry-After", answer.body)
	}
}

// stall starts a request and then neither sends nor reads.
func stall(t *testing.T, user *harness.User, line string, bodyBytes int) net.Conn {
	t.Helper()
	connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(user.URL, "http://"))
	harness.Must(t, err)
	t.Cleanup(func() { connection.Close() })
	_, err = fmt.Fprintf(connection, "%s HTTP/1.1\r\nHost: tarn\r\nAuthorization: Bearer %s\r\nContent-Type: application/x-www-form-urlencoded\r\n"+
		"Content-Length: %d\r\n\r\n", line, user.Token, bodyBytes)
	harness.Must(t, err)
	return connection
}

func TestEveryProtocolSaysWhenToTryAgain(t *testing.T) {
	t.Parallel()
	address, server := flightAddress(t), harness.Serve(t)
	ana, guest := server.Admin.NewUser("ana"), newRecipient(t, server.Admin, "guest", "")
	browser, proxy := signInAs(t, ana), harness.NewDatabaseProxy(t, server.Database)
	replica := server.Replica(t, "--database-url", proxy.URL, "--flight-listen", address, "--request-rate", "1")
	ana, guest.Endpoint, browser.url = ana.At(replica), replica.URL+"/delta-sharing", replica.URL
	flights := dialFlight(t, address)

	get := func(path string) func() fetched { return func() fetched { return fetchAs(t, ana, "GET", path, "") } }
	protocols := []struct {
		request func() fetched
		texts   [2]string
	}{
		{get(client.Unity + "/catalogs"), [2]string{`"error_code":"REQUEST_LIMIT_EXCEEDED"`, `"error_code":"TEMPORARILY_UNAVAILABLE"`}},
		{get(client.Iceberg + "/v1/config"), [2]string{`"type":"TooManyRequestsException"`, `"type":"ServiceUnavailableException"`}},
		{get("/api/2.0/preview/scim/v2/Me"), [2]string{`"status":"429"`, `"status":"503"`}},
		{func() fetched { return guest.send("/shares", "") }, [2]string{`"errorCode":"REQUEST_LIMIT_EXCEEDED"`, `"errorCode":"TEMPORARILY_UNAVAILABLE"`}},
		{func() fetched {
			answer := fetchAs(t, ana, "POST", "/sql/1.0/warehouses/w", thriftOpenSession(100))
			answer.body = []byte(answer.header.Get("X-Thriftserver-Error-Message"))
			return answer
		}, [2]string{"[TOO_MANY_REQUESTS]", "[DATABASE_UNAVAILABLE]"}},
		{func() fetched {
			return fetch(t, "POST", ana.URL+"/oidc/v1/token", tokenExchange+ana.Token, "Content-Type", "application/x-www-form-urlencoded")
		}, [2]string{`"error":"temporarily_unavailable"`, `"error":"temporarily_unavailable"`}},
		{func() fetched { return browser.get("/").fetched() }, [2]string{"Too many requests", "unavailable for the moment"}},
	}
	// First the caller is past its rate, and then Postgres is away.
	for i, code := range []codes.Code{codes.ResourceExhausted, codes.Unavailable} {
		proxy.SetDown(code == codes.Unavailable)
		for _, protocol := range protocols {
			expectShed(t, []int{http.StatusTooManyRequests, http.StatusServiceUnavailable}[i], protocol.texts[i], protocol.request)
		}
		harness.Eventually(t, "Flight says "+code.String(), func() bool {
			var trailer metadata.MD
			_, err := flights.GetCatalogs(asBearer(t, ana), grpc.Trailer(&trailer))
			return status.Code(err) == code && trailer.Get("retry-after") != nil
		})
	}
	proxy.SetDown(false)
	server.Admin.Expect("SELECT DISTINCT user_identity.email FROM system.access.audit WHERE action_name = 'shedRequest' ORDER BY 1", "ana\nrecipient:guest")
}

func TestAPrincipalCannotFillTheQueueOfStatements(t *testing.T) {
	t.Parallel()
	admin := harness.Serve(t).Admin
	endless := `{"warehouse_id": "w", "wait_timeout": "0s", "statement": "SELECT sum(id) FROM range(100000000000000) --` + strings.Repeat("x", 15<<20) + `"}`
	submit := func() fetched { return fetchAs(t, admin, "POST", "/api/2.0/sql/statements", endless) }
	ana := admin.NewUser("ana")
	expectShed(t, http.StatusTooManyRequests, "unfinished statements", submit)
	ana.Expect("SELECT 1", "1")
}

func TestAFullServerSheds(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t, "--max-requests", "4")
	var users []*harness.User
	for i := range 5 {
		users = append(users, server.Admin.NewUser(fmt.Sprint("u", i)))
	}
	list := func(user *harness.User) func() fetched {
		return func() fetched { return fetchAs(t, user, "GET", client.Unity+"/catalogs", "") }
	}

	// Two changes wait for the version lock, which leaves no room for a third, but does for reads.
	lock, err := connectTo(t, server).Begin(t.Context())
	harness.Must(t, err)
	_, err = lock.Exec(t.Context(), `SELECT FROM catalog_head FOR UPDATE`)
	harness.Must(t, err)
	answers := make(chan fetched)
	for _, user := range users[:3] {
		go func() { answers <- fetchAs(t, user, "POST", client.Tarn+"/tokens", "{}") }()
	}
	expectShed(t, http.StatusServiceUnavailable, "2 changes are waiting", func() fetched { return <-answers })
	list(users[3])().expect(t, http.StatusOK, "catalogs")
	harness.Must(t, lock.Rollback(t.Context()))
	for range 2 {
		harness.Must(t, (<-answers).err())
	}

	for range 10 { // strangers take no seats
		stall(t, users[0].WithToken("none"), "POST /oidc/v1/token", 10)
	}
	var stalled []net.Conn
	for _, user := range users[:4] {
		list(users[4])().expect(t, http.StatusOK, "catalogs")
		expectShed(t, http.StatusTooManyRequests, "1 requests under way", func() fetched {
			stalled = append(stalled, stall(t, user, "POST "+client.Unity+"/catalogs", 10))
			return list(user)()
		})
	}
	expectShed(t, http.StatusServiceUnavailable, "[SERVER_OVERLOADED]", list(users[4]))
	for _, connection := range stalled {
		connection.Close()
	}
	harness.Eventually(t, "the seats are free", func() bool { return list(users[0])().status == http.StatusOK })
}

func TestSlowClientsLoseTheirSeats(t *testing.T) {
	t.Parallel()
	address := flightAddress(t)
	server := harness.Serve(t, "--flight-listen", address)
	admin := server.Admin
	admin.SQL("CREATE CATALOG c; CREATE SCHEMA c.s; CREATE VOLUME c.s.v; GRANT ALL PRIVILEGES ON CATALOG c TO `account users`")
	const file = "/api/2.0/fs/files/Volumes/c/s/v/large"
	admin.Call("PUT", file, strings.NewReader(strings.Repeat("x", 32<<20)), nil)
	sender, reader, flier := admin.NewUser("sender"), admin.NewUser("reader"), admin.NewUser("flier")
	server.Flags = append(server.Flags, "--max-requests", "4", "--client-timeout", "2s")
	harness.Must(t, server.Stop(syscall.SIGTERM))
	harness.Must(t, server.Start(t.Context()))

	stranger, upload, download := stall(t, admin.WithToken("none"), "POST /oidc/v1/token", 10), stall(t, sender, "PUT "+file+"2", 10), stall(t, reader, "GET "+file, 0)
	_, err := download.Read(make([]byte, 1))
	harness.Must(t, err)
	link, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	harness.Must(t, err)
	defer link.Close()
	// Neither call sends its message, and the stranger is refused without it.
	for user, want := range map[*harness.User]codes.Code{flier.WithToken("none"): codes.Unauthenticated, flier: codes.Canceled} {
		call, err := link.NewStream(asBearer(t, user), &grpc.StreamDesc{ClientStreams: true}, "/arrow.flight.protocol.FlightService/GetFlightInfo")
		harness.Must(t, err)
		expectStatus(t, call.RecvMsg(&flight.FlightInfo{}), want, "")
	}
	for connection, want := range map[net.Conn]string{stranger: "timeout", upload: ""} {
		if answer, _ := io.ReadAll(connection); !strings.HasPrefix(string(answer), "HTTP/1.1 4") || !strings.Contains(string(answer), want) {
			t.Errorf("a client that sent nothing got %s", answer)
		}
	}
	for _, user := range []*harness.User{sender, reader, flier} {
		harness.Eventually(t, "the seat is free", func() bool { return fetchAs(t, user, "GET", client.Unity+"/catalogs", "").status == http.StatusOK })
	}
}

func TestFloodsOfBadTokensAreCountedAndLockNobodyOut(t *testing.T) {
	t.Parallel()
	issuer, forger, address := newMockIssuer(t), newMockIssuer(t), flightAddress(t)
	config := harness.TempFile(t, "oidc.yaml", fmt.Sprintf("issuers: [{url: %q, audiences: [tarn], create_users: true}]", issuer.URL))
	server := harness.Serve(t, "--flight-listen", address, "--oidc-config", config, "--trusted-proxy", "127.0.0.1", "--drain-delay", "0s")
	admin, flights := server.Admin, dialFlight(t, address)
	vouched, forged := admin.WithToken(issuer.token("ana", nil)), forger.token("ana", jwtClaims{"iss": issuer.URL})
	vouched.SQL("SELECT 1")

	const bad, form, rounds = "Bearer tarn_0123456789", "application/x-www-form-urlencoded", 150
	attempts := []struct {
		method, path, body string
		headers            []string
	}{
		{"GET", client.Unity + "/catalogs", "", []string{"Authorization", bad}},
		{"GET", client.Iceberg + "/v1/config", "", []string{"Authorization", "Bearer " + forged}},
		{"POST", "/sql/1.0/warehouses/w", "", []string{"Authorization", bad}},
		{"GET", "/delta-sharing/shares", "", []string{"Authorization", bad}},
		{"GET", "/delta-sharing/files/f?ticket=x", "", nil},
		{"POST", "/oidc/v1/token", "grant_type=client_credentials", []string{"Authorization", "Basic " + base64.StdEncoding.EncodeToString([]byte("a:b"))}},
		{"POST", "/explorer/sign-in", "token=x", nil},
		{"GET", "/explorer/callback?code=x", "", nil},
	}
	var flood sync.WaitGroup
	for round := range rounds {
		flood.Go(func() {
			from := fmt.Sprint("2001:db8::", round)
			for _, a := range attempts {
				answer := fetch(t, a.method, server.URL+a.path, a.body,
					slices.Concat(a.headers, []string{"X-Forwarded-For", from, "Content-Type", form, "User-Agent", strings.Repeat("x", 5000)})...)
				if answer.status != http.StatusUnauthorized && answer.status != http.StatusForbidden {
					t.Errorf("%s: %d %.200s", a.path, answer.status, answer.body)
				}
			}
			_, err := flights.GetCatalogs(metadata.AppendToOutgoingContext(t.Context(), "authorization", bad, "x-forwarded-for", from))
			expectStatus(t, err, codes.Unauthenticated, "")
			if good := []*harness.User{admin, vouched}[round%2]; good.Do(t.Context(), "GET", client.Unity+"/catalogs", nil, nil) != nil {
				t.Error("a good token was refused")
			}
		})
	}
	flood.Wait()
	if asked := issuer.requests.Load(); asked >= rounds {
		t.Errorf("the provider was asked %d times", asked)
	}
	http.DefaultClient.CloseIdleConnections()
	harness.Must(t, server.Stop(syscall.SIGTERM))
	harness.Must(t, server.Start(t.Context()))
	admin.Expect(`SELECT sum(coalesce(int(request_params['count']), 1)), count(*) < 300, max(length(user_agent))
		FROM system.access.audit WHERE action_name = 'tokenLogin'`, fmt.Sprint(rounds*(len(attempts)+1), " | true | 200"))
}
