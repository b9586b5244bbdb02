package admintest

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/admin"
	"github.com/sundial-cron/sundial/runtime/internal/harness/apispec"
)

const specFile = "../../../../admin/openapi.yaml"

var spec = apispec.MustLoad(specFile)

func TestSpecIsValidOpenAPI(t *testing.T) {
	t.Parallel()
	if err := must(openapi3.NewLoader().LoadFromFile(specFile)).Validate(t.Context()); err != nil {
		t.Error(err)
	}
}

// A site is a handler and an operator's client for it. Every exchange is held against openapi.yaml.
type site struct {
	*admin.Client
	t       *testing.T
	handler http.Handler
}

func serve(t *testing.T, s *sundial.Scheduler) *site {
	olga := admin.Account{Name: "olga", Secret: "operator-secret", Role: admin.Operator}
	at := &site{must(admin.NewClient("http://shop.test", olga.Secret)), t, must(admin.New(s, admin.Config{Auth: admin.Tokens(olga)}))}
	at.HTTP.Transport = at
	return at
}

func (s *site) RoundTrip(r *http.Request) (*http.Response, error) {
	op, w := spec.Operations[r.URL.Path], httptest.NewRecorder()
	requestErr := op.CheckRequest(r)
	s.handler.ServeHTTP(w, r)
	if err := errors.Join(requestErr, op.CheckResponse(w)); err != nil {
		s.t.Errorf("%s breaks openapi.yaml: %v", r.URL, err)
	}
	return w.Result(), nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func refused(t *testing.T, err error, want admin.Code) {
	t.Helper()
	if e, ok := errors.AsType[*admin.Error](err); !ok || e.Code != want {
		t.Errorf("got error %v, want one with code %s", err, want)
	}
}
