package controlfile

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sundial-cron/sundial/runtime/admin"
)

const roundTrip = time.Second

// A slowAPI takes a roundTrip over each edit, and refuses those of the task "refused".
type slowAPI struct {
	t              *testing.T
	begun, pausing atomic.Int64
}

func (api *slowAPI) RoundTrip(r *http.Request) (*http.Response, error) {
	api.begun.Add(1)
	if strings.HasSuffix(r.URL.Path, "/pause") {
		api.pausing.Add(1)
		defer api.pausing.Add(-1)
	} else if api.pausing.Load() > 0 {
		api.t.Errorf("%s began before the pauses had ended", r.URL.Path)
	}
	if r.URL.Query().Get("name") == "refused" {
		time.Sleep(roundTrip / 2)
		return nil, io.ErrUnexpectedEOF
	}
	time.Sleep(roundTrip)
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader("{}"))}, nil
}

// applySlowly pauses the first task and 19 others, and resumes 20.
func applySlowly(t *testing.T, first string) (*slowAPI, error) {
	client, err := admin.NewClient("localhost", "token")
	if err != nil {
		t.Fatal(err)
	}
	api := &slowAPI{t: t}
	client.HTTP.Transport = api
	plan := make([]Change, 40)
	for n := range plan {
		plan[n] = Change{Action: []Action{DoPause, DoResume}[n/20], Task: fmt.Sprint("t", n)}
	}
	plan[0].Task = first
	return api, File{App: "shop", ID: "ops"}.Apply(t.Context(), client, plan, time.Now())
}

func TestEditsOfOneActionOverlap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		api, err := applySlowly(t, "t0")
		if trips := int(time.Since(began) / roundTrip); err != nil || api.begun.Load() != 40 || trips > 6 {
			t.Errorf("%d edits took %d round trips: %v", api.begun.Load(), trips, err)
		}
	})
}

func TestNoEditStartsAfterAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api, err := applySlowly(t, "refused")
		if err == nil || !strings.HasPrefix(err.Error(), "after 7 of the file's edits, pause refused: ") || api.begun.Load() != parallelEdits {
			t.Errorf("%d edits began: %v", api.begun.Load(), err)
		}
	})
}
