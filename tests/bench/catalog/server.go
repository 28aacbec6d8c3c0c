package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"tarn/internal/client"
)

// All work is in this catalog.
const catalogName = "bench"

// server is a catalog under test, as a user who is no admin reaches it. Both kinds speak the same protocols.
type server struct {
	name string
	client.Client
	admin client.Client
	pid   int
	// iceberg is the path of the Iceberg REST API.
	iceberg string
	peer    bool
	// created counts the tables that were made for commits.
	created int
}

type object = map[string]any

var errConflict = errors.New("another writer was first")

// Each writer keeps its connection.
var web = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: connections, DisableCompression: true}}

// call returns the answer unparsed, so that the load generator spends little of the machine on it.
func call(ctx context.Context, as client.Client, method, path string, in any) (gjson.Result, error) {
	var body strings.Builder
	if in != nil {
		if err := json.NewEncoder(&body).Encode(in); err != nil {
			return gjson.Result{}, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, as.URL+path, strings.NewReader(body.String()))
	if err != nil {
		return gjson.Result{}, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + as.Token}, "Content-Type": {"application/json"}}
	response, err := web.Do(request)
	if err != nil {
		return gjson.Result{}, err
	}
	defer response.Body.Close()
	var answer strings.Builder
	answer.Grow(int(max(response.ContentLength, 0)))
	switch _, err = io.Copy(&answer, response.Body); {
	case err != nil:
	case response.StatusCode == http.StatusConflict:
		err = fmt.Errorf("%s %s: %w: %.300s", method, path, errConflict, &answer)
	case response.StatusCode >= http.StatusMultipleChoices:
		err = fmt.Errorf("%s %s: %s: %.500s", method, path, response.Status, &answer)
	}
	return gjson.Parse(answer.String()), err
}

func (s *server) get(ctx context.Context, path string) (gjson.Result, error) {
	return call(ctx, s.Client, http.MethodGet, path, nil)
}

func (s *server) post(ctx context.Context, path string, in any) (gjson.Result, error) {
	return call(ctx, s.Client, http.MethodPost, path, in)
}

// administer posts each body to a path, as the admin.
func (s *server) administer(ctx context.Context, path string, bodies ...object) error {
	for _, body := range bodies {
		if _, err := call(ctx, s.admin, http.MethodPost, path, body); err != nil {
			return err
		}
	}
	return nil
}

// The schemas: one holds the tables that are read, and the other those that are committed to.
const readSchema, writeSchema = "s0", "written"

// furnish makes the catalog and its schemas, and lets a principal use them.
func (s *server) furnish(ctx context.Context, principal string, more ...string) error {
	err := errors.Join(
		s.administer(ctx, client.Unity+"/catalogs", object{"name": catalogName}),
		s.administer(ctx, client.Unity+"/schemas", object{"name": readSchema, "catalog_name": catalogName}, object{"name": writeSchema, "catalog_name": catalogName}),
		s.grant(ctx, "catalog/"+catalogName, principal, append(more, "USE CATALOG", "USE SCHEMA", "SELECT")...),
		s.grant(ctx, "schema/"+catalogName+"."+writeSchema, principal, "USE SCHEMA", "CREATE TABLE"),
	)
	return err
}

func (s *server) grant(ctx context.Context, securable, principal string, privileges ...string) error {
	_, err := call(ctx, s.admin, http.MethodPatch, client.Unity+"/permissions/"+securable,
		object{"changes": []object{{"principal": principal, "add": privileges, "remove": []string{}}}})
	return err
}
