package apispec

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// CheckRequest says how a request departs from the operation. Its body can be read again afterwards.
func (op Operation) CheckRequest(r *http.Request) error {
	query := r.URL.Query()
	for _, p := range op.Parameters {
		if !query.Has(p.Name) {
			if p.Required {
				return fmt.Errorf("the parameter %s is missing", p.Name)
			}
		} else if err := p.Schema.Validate(p.decode(query.Get(p.Name))); err != nil {
			return fmt.Errorf("the parameter %s: %w", p.Name, err)
		}
	}
	if op.body == nil {
		return nil
	}
	body, err := io.ReadAll(cmp.Or[io.ReadCloser](r.Body, http.NoBody))
	r.Body = io.NopCloser(bytes.NewReader(body))
	if err != nil || len(body) == 0 && !op.bodyRequired {
		return err
	}
	return checkJSON(op.body, r.Header, body)
}

// decode returns the value that the text stands for. Text of the wrong type stays text, which the schema then refuses.
func (p Parameter) decode(text string) any {
	switch {
	case Is(p.Schema, "array"):
		var items []any
		for item := range strings.SplitSeq(text, ",") {
			items = append(items, item)
		}
		return items
	case Is(p.Schema, "integer"), Is(p.Schema, "boolean"):
		if value, err := jsonschema.UnmarshalJSON(strings.NewReader(text)); err == nil {
			return value
		}
	}
	return text
}

// CheckResponse says how a response departs from the operation.
func (op Operation) CheckResponse(w *httptest.ResponseRecorder) error {
	schema := cmp.Or(op.responses[strconv.Itoa(w.Code)], op.responses["default"])
	if schema == nil {
		return fmt.Errorf("the status %d is not described", w.Code)
	}
	return checkJSON(schema, w.Header(), w.Body.Bytes())
}

func checkJSON(schema *jsonschema.Schema, header http.Header, body []byte) error {
	if kind, _, _ := mime.ParseMediaType(header.Get("Content-Type")); kind != "application/json" {
		return errors.New("the content type is not application/json")
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(body))
	if err != nil {
		return err
	}
	return schema.Validate(value)
}
