package e2e

import (
	"cmp"
	"html"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"tarn/tests/harness"
)

// visitor is a browser without scripts. It keeps cookies, which hold for every port of a host, and follows redirects.
type visitor struct {
	t      *testing.T
	url    string
	client *http.Client
}

type shownPage struct {
	t       *testing.T
	status  int
	header  http.Header
	address string
	body    string
}

func newVisitor(t *testing.T, serverURL string) visitor {
	jar, err := cookiejar.New(nil)
	harness.Must(t, err)
	return visitor{t, serverURL, &http.Client{Jar: jar}}
}

func signInAs(t *testing.T, user *harness.User) visitor {
	t.Helper()
	v := newVisitor(t, user.URL)
	v.post("/sign-in", "token", user.Token).shows(http.StatusOK, "Sign out")
	return v
}

func (v visitor) send(method, path string, header http.Header, body io.Reader) shownPage {
	v.t.Helper()
	request, err := http.NewRequestWithContext(v.t.Context(), method, v.url+"/explorer"+strings.TrimPrefix(path, "/explorer"), body)
	harness.Must(v.t, err)
	maps.Copy(request.Header, header)
	request.Header.Set("Content-Type", cmp.Or(header.Get("Content-Type"), "application/x-www-form-urlencoded"))
	response, err := v.client.Do(request)
	harness.Must(v.t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	harness.Must(v.t, err)
	return shownPage{v.t, response.StatusCode, response.Header, response.Request.URL.RequestURI(), string(content)}
}

func (v visitor) get(path string) shownPage {
	v.t.Helper()
	return v.send(http.MethodGet, path, nil, nil)
}

func (v visitor) post(path string, pairs ...string) shownPage {
	v.t.Helper()
	form := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		form.Add(pairs[i], pairs[i+1])
	}
	return v.send(http.MethodPost, path, nil, strings.NewReader(form.Encode()))
}

// shows checks the status, and that the page has each text.
func (p shownPage) shows(status int, texts ...string) shownPage {
	p.t.Helper()
	body := html.UnescapeString(p.body)
	for _, text := range append(texts, "") {
		if p.status != status || !strings.Contains(body, text) {
			p.t.Fatalf("%s: want %d with %q, got %d:\n%s", p.address, status, text, p.status, body[max(0, strings.Index(body, "<main")):])
		}
	}
	return p
}

// find returns what the pattern's group matches, each time.
func (p shownPage) find(pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(p.body, -1) {
		found = append(found, html.UnescapeString(match[1]))
	}
	return found
}

// gather is [shownPage.find] on a page and all that follow it.
func (v visitor) gather(path, pattern string) (found []string) {
	v.t.Helper()
	for next := []string{path}; next != nil; {
		page := v.get(next[0]).shows(http.StatusOK)
		found, next = append(found, page.find(pattern)...), page.find(`rel="next" href="([^"]*)"`)
	}
	return found
}

// searchResult matches the full name of each table that a search has found.
const searchResult = `<div>\s*<a href="/explorer/data/table/([^"]*)"`
