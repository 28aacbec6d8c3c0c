// Package openapi owns the API documents, one for each protocol. The packages beneath it, with the types
// and routes, are generated from them.
package openapi

import (
	"embed"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"go.yaml.in/yaml/v3"
)

//go:generate ./generate.sh

//go:embed *.yaml
var documents embed.FS

const preamble = `
openapi: 3.0.3
info:
  title: Tarn
  version: "1"
  description: >-
    A failed request has a 4xx or 5xx status and the body {error_code, message}.
    The message starts with an error class in brackets.
security: [{token: []}]
paths: {}
components:
  securitySchemes: {token: {type: http, scheme: bearer}}
`

type document struct {
	OpenAPI    string                    `json:"openapi"`
	Info       map[string]any            `json:"info"`
	Security   []any                     `json:"security"`
	Paths      map[string]map[string]any `json:"paths"`
	Components map[string]map[string]any `json:"components"`
}

// Operation is what the server must know of a route before it calls the handler.
type Operation struct {
	ID string
	// Public operations take no token.
	Public bool
	// Streams is set if the request's body is a file, which is not held in memory.
	Streams bool
	// JSON is set if it is a JSON document.
	JSON bool
}

// API is all the documents as one.
type API struct {
	JSON []byte
	// Operations is keyed by method and path, as in "GET /api/tarn/v1/me".
	Operations map[string]Operation
}

// Load merges the documents.
func Load() (*API, error) {
	var merged document
	if err := yaml.Unmarshal([]byte(preamble), &merged); err != nil {
		return nil, err
	}
	files, err := documents.ReadDir(".")
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if err := merged.include(file.Name()); err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name(), err)
		}
	}
	api := &API{Operations: map[string]Operation{}}
	for path, methods := range merged.Paths {
		for method, details := range methods {
			if operation, ok := details.(map[string]any); ok {
				body, _ := operation["requestBody"].(map[string]any)
				content, _ := body["content"].(map[string]any)
				api.Operations[strings.ToUpper(method)+" "+path] = Operation{
					ID: fmt.Sprint(operation["operationId"]), Public: operation["security"] != nil,
					Streams: content["application/octet-stream"] != nil, JSON: content["application/json"] != nil,
				}
			}
		}
	}
	api.JSON, err = json.Marshal(merged)
	return api, err
}

func (d *document) include(name string) error {
	content, err := documents.ReadFile(name)
	if err != nil {
		return err
	}
	var part document
	if err := yaml.Unmarshal(content, &part); err != nil {
		return err
	}
	maps.Copy(d.Paths, part.Paths)
	for section, components := range part.Components {
		if d.Components[section] == nil {
			d.Components[section] = map[string]any{}
		}
		for name, component := range components {
			if d.Components[section][name] != nil {
				return fmt.Errorf("another document also has the component %s", name)
			}
			d.Components[section][name] = component
		}
	}
	return nil
}
