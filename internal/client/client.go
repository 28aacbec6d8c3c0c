// Package client calls Tarn's REST API, for the CLI and for tests.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// The prefixes of the APIs.
const (
	Unity     = "/api/2.1/unity-catalog"
	Tarn      = "/api/tarn/v1"
	Jobs      = "/api/2.2/jobs"
	Pipelines = "/api/2.0/pipelines"
	Workspace = "/api/2.0/workspace"
	Iceberg   = Unity + "/iceberg-rest"
)

// Client is one principal's access to one server.
type Client struct{ URL, Token string }

// Error is the server's refusal of a request or, with the status 200, the failure of a statement.
type Error struct {
	Status  int    `json:"-"`
	Code    string `json:"error_code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// Path appends escaped segments to a prefix.
func Path(prefix string, segments ...string) string {
	for _, segment := range segments {
		prefix += "/" + url.PathEscape(segment)
	}
	return prefix
}

// Do sends in, as JSON unless it is an [io.Reader], and decodes the reply into out. Either may be nil.
func (c *Client) Do(ctx context.Context, method, path string, in, out any) error {
	response, err := c.Send(ctx, method, path, in)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil || out == nil {
		return err
	}
	return json.Unmarshal(content, out)
}

// Send is [Client.Do] for a caller that reads the body of a good reply itself.
func (c *Client) Send(ctx context.Context, method, path string, in any) (*http.Response, error) {
	body, streams := in.(io.Reader)
	if in != nil && !streams {
		encoded, err := json.Marshal(in)
		if err != nil {
			return nil, err
		}
		body = bytes.NewReader(encoded)
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.URL, "/")+path, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.Token)
	request.Header.Set("User-Agent", "tarn-cli")
	request.Header.Set("Content-Type", "application/json")
	if streams { // a refusal then comes before the upload, not after it
		request.Header.Set("Content-Type", "application/octet-stream")
		request.Header.Set("Expect", "100-continue")
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	defer response.Body.Close()
	refusal := &Error{Status: response.StatusCode}
	if json.NewDecoder(response.Body).Decode(refusal) != nil || refusal.Message == "" {
		refusal.Message = fmt.Sprintf("%s answered %s", c.URL, response.Status)
	}
	return nil, refusal
}
