package admin

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend/memstore"
	"github.com/sundial-cron/sundial/runtime/internal/harness/apispec"
)

func TestSpecListsJustTheEndpoints(t *testing.T) {
	type shape struct {
		Params []string
		Public bool
	}
	described, served := map[string]shape{}, map[string]shape{}
	for path, op := range loadSpec().Operations {
		var params []string
		for _, p := range op.Parameters {
			params = append(params, p.Name)
		}
		described[op.Method+" "+path] = shape{params, op.Public}
	}
	for path, e := range endpoints {
		served[e.method+" /api/"+path] = shape{e.params, e.public}
	}
	if diff := cmp.Diff(described, served); diff != "" {
		t.Errorf("-openapi.yaml +handlers:\n%s", diff)
	}
}

func TestSpecListsJustTheFieldsAndChoices(t *testing.T) {
	spec := loadSpec()
	types := map[string]any{
		"Error": Error{}, "Probe": probe{}, "Health": Health{}, "Session": Session{}, "Edit": Edit{},
		"PauseRequest": pauseRequest{}, "ScheduleRequest": scheduleRequest{}, "RunRequest": runRequest{},
		"CancelRequest": cancelRequest{}, "Started": started{}, "Overview": Overview{}, "Counts": Counts{},
		"Tick": Tick{}, "TaskPage": TaskPage{}, "TaskDetail": TaskDetail{}, "HistoryPage": HistoryPage{},
		"Run": Run{}, "Preview": Preview{}, "Why": sundial.Explanation{}, "Values": sundial.Values{}, "InstanceCounts": sundial.InstanceCounts{},
		"AuditPage": AuditPage{}, "InstanceStatus": sundial.InstanceStatus{}, "InstancePage": InstancePage{}, "InstanceDetail": InstanceDetail{},
		"Changed": changed{}, "BackfillRequest": backfillRequest{}, "BackfillList": BackfillList{}, "BackfillTick": sundial.BackfillTick{},
		"BackfillStatus": sundial.BackfillStatus{}, "Chain": Chain{}, "ChainTask": ChainTask{},
		"Record": sundial.Record{}, "Progress": sundial.Progress{}, "LogLine": sundial.LogLine{},
		"AuditEntry": sundial.AuditEntry{}, "TaskStatus": sundial.TaskStatus{}, "ArgField": sundial.ArgField{},
		"ScheduleStatus": sundial.ScheduleStatus{}, "Override": sundial.Override{}, "Pause": sundial.Pause{},
		"Problem": sundial.Problem{}, "ClusterStatus": sundial.ClusterStatus{}, "NodeStatus": sundial.NodeStatus{},
	}
	schemas := spec.Schemas
	for name, schema := range schemas {
		if !apispec.Is(schema, "object") {
			continue
		}
		required, described := map[string]bool{}, map[string]bool{}
		for _, field := range reflect.VisibleFields(reflect.TypeOf(types[name])) {
			if key, options, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
				required[key] = options == ""
			}
		}
		for key := range schema.Properties {
			described[key] = slices.Contains(schema.Required, key)
		}
		if diff := cmp.Diff(described, required); diff != "" {
			t.Errorf("%s: -openapi.yaml +Go:\n%s", name, diff)
		}
	}

	query := map[string]*jsonschema.Schema{}
	for _, p := range spec.Operations["/api/tasks"].Parameters {
		query[p.Name] = p.Schema
	}
	sameChoices(t, schemas["Outcome"], slices.Collect(maps.Keys(outcomes)))
	sameChoices(t, schemas["Error"].Properties["code"], slices.Collect(maps.Keys(codes)))
	sameChoices(t, schemas["Problem"].Properties["kind"], byGravity)
	sameChoices(t, query["state"], slices.Collect(maps.Keys(states)))
	sameChoices(t, query["sort"], slices.Collect(maps.Keys(orders)))
}

func sameChoices[S ~string](t *testing.T, schema *jsonschema.Schema, served []S) {
	t.Helper()
	var described []S
	for _, value := range schema.Enum.Values {
		described = append(described, S(value.(string)))
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(described)), slices.Sorted(slices.Values(served))); diff != "" {
		t.Errorf("-openapi.yaml +Go:\n%s", diff)
	}
}

// The site checks each exchange, so this proves that no endpoint escapes that check.
func TestEveryEndpointAnswersAsDescribed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, store := t.Context(), memstore.New()
		stopOld := start(t, newScheduler(store, task("retired", "@daily")))
		pass(time.Second)
		stopOld()
		type args struct{ Day string }
		panics := func(context.Context, args) error { panic("boom") }
		at := running(t, store, task("a", "* * * * * *"), blocking("slow"),
			sundial.Task{Name: "panics", Description: "It panics.", Timeout: time.Hour, Func: sundial.AdaptArgs(panics), Args: sundial.ArgsOf(panics)})

		crashed := must(at.RunNow(ctx, "panics", json.RawMessage(`{"Day":"Monday"}`), Edit{}))
		slow := must(at.RunNow(ctx, "slow", nil, Edit{Reason: "by hand"}))
		must(at.Override(ctx, "a", "every 2s", Edit{}))
		must(at.Pause(ctx, "a", time.Hour, Edit{Reason: "for a while"}))
		pass(5 * time.Second)
		must(at.Resume(ctx, "a", Edit{}))
		must(at.PauseAll(ctx, 0, Edit{}))
		must(at.Overview(ctx))
		must(at.Tasks(ctx, TaskQuery{}))
		must(at.ResumeAll(ctx, Edit{}))
		must(at.Reset(ctx, "a", Edit{}))
		must(at.Run(ctx, "panics", crashed))
		must(at.Run(ctx, "slow", slow))
		must(at.Cancel(ctx, "slow", slow, Edit{}))
		must(at.Forget(ctx, "retired", Edit{}))
		must(at.Task(ctx, "panics"))
		must(at.History(ctx, "a", HistoryQuery{Outcomes: []sundial.Outcome{sundial.Paused, sundial.Succeeded}}))
		must(at.Preview(ctx, "a", "@hourly", 2))
		must(at.Why(ctx, "a", time.Now()))
		must(at.Audit(ctx, AuditQuery{Limit: 2}))
		must(at.Cluster(ctx))
		must(at.Health(ctx))
		must(at.Session(ctx))
		at.raw("GET live", "")
		at.raw("GET ready", "")
		must(at.Acknowledge(ctx, Edit{}))
		damage(store, "task/panics")
		must(at.Repair(ctx, "panics", Edit{}))
		damage(store, "app")
		equal(t, "the app's problem", must(at.Cluster(ctx)).Problems[0].Kind, sundial.ProblemDamaged)
		must(at.RepairApp(ctx, Edit{}))
		at.handler = must(New(newScheduler(&watchedStore{Store: store, behind: time.Hour}), Config{Auth: testAuth}))
		must(at.Rewind(ctx, "a", Edit{}))

		sites := []*site{at, controlInstances(t), backfillAChain(t)}
		for path := range endpoints {
			if !slices.ContainsFunc(sites, func(s *site) bool { _, ok := s.succeeded.Load("/api/" + path); return ok }) {
				t.Errorf("%s never succeeded", path)
			}
		}
	})
}
