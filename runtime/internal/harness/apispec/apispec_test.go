package apispec

import (
	"net/http/httptest"
	"strings"
	"testing"
)

// Other tests show that true exchanges pass. These show that the checks can fail.
func TestDeparturesAreFound(t *testing.T) {
	spec := MustLoad("../../../admin/openapi.yaml")
	expect := func(what string, err error, want string) {
		t.Helper()
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", what, err, want)
		}
	}
	for _, c := range []struct{ target, body, want string }{
		{"/api/task/history?name=a&outcome=failed,lost&limit=5", "", ""},
		{"/api/task/history", "", "name is missing"},
		{"/api/task/history?name=a&outcome=failed,odd", "", "parameter outcome"},
		{"/api/tasks?limit=0", "", "parameter limit"},
		{"/api/tasks?limit=ten", "", "parameter limit"},
		{"/api/task/why?name=a&at=noon", "", "date-time"},
		{"/api/task/pause?name=a", "", ""},
		{"/api/task/pause?name=a", `{"reason": 7}`, "want string"},
		{"/api/task/schedule?name=a", "", "EOF"},
	} {
		r := httptest.NewRequest("", c.target, strings.NewReader(c.body))
		r.Header.Set("Content-Type", "application/json")
		expect(c.target+c.body, spec.Operations[r.URL.Path].CheckRequest(r), c.want)
	}
	for _, c := range []struct {
		status           int
		kind, body, want string
	}{
		{200, "application/json", `{"ok": true}`, ""},
		{200, "text/plain", `{"ok": true}`, "content type"},
		{200, "application/json", `{}`, "missing property"},
		{200, "application/json", `{"ok": null}`, "want boolean"},
		{200, "application/json", `{"ok": true, "odd": 1}`, "odd"},
		{400, "application/json", `{"ok": true}`, "code"},
	} {
		w := httptest.NewRecorder()
		w.Header().Set("Content-Type", c.kind)
		w.WriteHeader(c.status)
		w.Body.WriteString(c.body)
		expect(c.body, spec.Operations["/api/live"].CheckResponse(w), c.want)
	}
}
