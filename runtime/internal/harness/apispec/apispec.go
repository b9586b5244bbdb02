// Package apispec holds requests and responses against the admin API's openapi.yaml.
//
// It reads only the part of OpenAPI that the file uses. A full OpenAPI library would be a
// requirement of the main module, and so would raise that library's version in users' programs.
package apispec

import (
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"
)

// A Spec is a loaded file. It never changes, so goroutines may share it.
type Spec struct {
	Operations map[string]Operation // by path; each path has one
	Schemas    map[string]*jsonschema.Schema
}

// An Operation is what one path accepts and answers.
type Operation struct {
	Method     string
	Public     bool // it needs no login
	Parameters []Parameter

	body         *jsonschema.Schema // nil if it takes none
	bodyRequired bool
	responses    map[string]*jsonschema.Schema // by status, or "default"
}

// A Parameter is part of the query.
type Parameter struct {
	Name     string
	Required bool
	Schema   *jsonschema.Schema
}

// A part is a parameter, a request body or a response as the file has it, or a reference to one.
type part struct {
	Ref      string `yaml:"$ref"`
	Name     string
	Required bool
}

type document struct {
	Paths map[string]map[string]struct {
		Security    *[]any
		Parameters  []part
		RequestBody part `yaml:"requestBody"`
		Responses   map[string]part
	}
	Components struct {
		Parameters    map[string]part
		RequestBodies map[string]part `yaml:"requestBodies"`
		Schemas       map[string]any
	}
}

// MustLoad reads the file, and panics if it cannot.
func MustLoad(name string) *Spec {
	check := func(err error) {
		if err != nil {
			panic(fmt.Errorf("%s: %w", name, err))
		}
	}
	var tree any
	var doc document
	text, err := os.ReadFile(name)
	check(err)
	check(yaml.Load(text, &tree))
	check(yaml.Load(text, &doc))

	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft4) // the closest to the schemas of OpenAPI 3.0
	check(compiler.AddResource(name, tree))
	schemaAt := func(pointer string) *jsonschema.Schema { return compiler.MustCompile(name + pointer) }
	contentOf := func(p part) *jsonschema.Schema { return schemaAt(p.Ref + "/content/application~1json/schema") }

	spec := &Spec{Operations: map[string]Operation{}, Schemas: map[string]*jsonschema.Schema{}}
	for key := range doc.Components.Schemas {
		spec.Schemas[key] = schemaAt("#/components/schemas/" + key)
	}
	for route, methods := range doc.Paths {
		if len(methods) != 1 {
			check(fmt.Errorf("%s has %d methods, want one", route, len(methods)))
		}
		method := slices.Collect(maps.Keys(methods))[0]
		written := methods[method]
		op := Operation{
			Method: strings.ToUpper(method), Public: written.Security != nil && len(*written.Security) == 0,
			responses: map[string]*jsonschema.Schema{},
		}
		for i, p := range written.Parameters {
			pointer := fmt.Sprintf("#/paths/%s/%s/parameters/%d", strings.ReplaceAll(route, "/", "~1"), method, i)
			if p.Ref != "" {
				pointer, p = p.Ref, doc.Components.Parameters[path.Base(p.Ref)]
			}
			op.Parameters = append(op.Parameters, Parameter{p.Name, p.Required, schemaAt(pointer + "/schema")})
		}
		if body := written.RequestBody; body != (part{}) {
			op.body, op.bodyRequired = contentOf(body), doc.Components.RequestBodies[path.Base(body.Ref)].Required
		}
		for status, response := range written.Responses {
			op.responses[status] = contentOf(response)
		}
		spec.Operations[route] = op
	}
	return spec
}

// Is reports whether the schema has the JSON type.
func Is(schema *jsonschema.Schema, kind string) bool {
	return schema.Types != nil && slices.Contains(schema.Types.ToStrings(), kind)
}
