package sundial

import (
	"cmp"
	"log/slog"
	"slices"

	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/inspect"
	"github.com/sundial-cron/sundial/runtime/internal/membership"
	"github.com/sundial-cron/sundial/runtime/internal/placement"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/report"
)

// This file turns the internal packages' answers into the types that users see.

func publicTask(task *inspect.Task) TaskStatus {
	def, state, judged := task.Plan.Definition, &task.State, report.StatusOf(task)
	status := TaskStatus{
		Name: def.Name, Description: def.Description, Version: state.Control.PublicVersion(),
		Schedule: publicSchedule(task), Options: judged.Options,
		Pause: publicPause(state.Control, task.App.Control, task.Now), NextRun: judged.Next.Time(), Owner: judged.Owner,
		Open: publicHistory(task, state.Open()), LastSuccess: state.LastSuccess.Time(), Failures: state.Failures,
		LastTickSuccess: cmp.Or(state.LastTickSuccess, state.LastGoodTick).Time(), Problems: publicProblems(judged.Problems),
	}
	if list := state.Shared.Backfill; list != nil {
		status.Backfill = &BackfillStatus{Next: list.Ticks[0].Time(), Last: list.Ticks[len(list.Ticks)-1].Time(), Left: len(list.Ticks), Total: list.Total, Actor: list.Actor}
	}
	if c := task.Instances; c != nil {
		status.Instances = &InstanceCounts{c.Waiting, c.Due, c.Running, c.Failed, c.Done, c.More, c.OldestDue.Time()}
	}
	if state.Last != nil {
		status.Last = new(publicRecord(def.Name, state.Last))
	}
	for _, field := range def.Args {
		status.Args = append(status.Args, ArgField{Name: field[0], Type: field[1]})
	}
	status.Recent = slices.Grow(status.Recent, len(state.Recent))
	for _, outcome := range state.Recent {
		status.Recent = append(status.Recent, Outcome(outcome.String()))
	}
	return status
}

func publicSchedule(task *inspect.Task) ScheduleStatus {
	code, control := task.Plan.Code, task.State.Control.Copy()
	status := ScheduleStatus{Effective: task.ScheduleText().Expr, Zone: code.Zone, Directive: code.Expr}
	if task.Plan.Directive != "" {
		status.Directive, status.Configured = task.Plan.Directive, code.Expr
	}
	if o := control.Override; o != nil {
		status.Override = &Override{Schedule: o.Expr, Actor: o.Actor, At: control.Rescheduled.Time(), Replaced: o.Replaced}
	}
	return status
}

func publicProblems(problems []report.Problem) (public []Problem) {
	for _, problem := range problems {
		public = append(public, Problem{Kind: ProblemKind(problem.Kind), Detail: problem.Detail, Values: Values(problem.Values)})
	}
	return public
}

func publicHistory(task *inspect.Task, records []*policy.Record) (public []Record) {
	for i, record := range records {
		public = append(public, publicRecord(task.Plan.Name, record))
		public[i].NodeSilent = report.NodeSilent(task, record)
	}
	return public
}

func publicRecord(task string, r *policy.Record) Record {
	detail := r.Details()
	record := Record{Task: task, Outcome: Outcome(r.Outcome.String()), ScheduledAt: r.Tick.Time(), Node: r.Node, Error: detail.Error}
	if r.IsStretch() {
		record.Count, record.Through, record.Summary = detail.Count, detail.Through.Time(), detail.Summary
		return record
	}
	record.RunID, record.Trigger, record.Attempt, record.Fence = r.RunID(), Trigger(r.Trigger.String()), r.Attempt, r.Fence
	record.Stack, record.Retrying, record.Actor, record.Args = detail.Stack, detail.Retrying, detail.Actor, detail.Args
	record.CancelledBy, record.CancelReason = detail.CancelledBy, detail.CancelReason
	if record.StartedAt = r.Started.Time(); !r.Outcome.Open() {
		record.EndedAt = record.StartedAt.Add(r.Took())
	}
	record.Shards, record.Once = detail.Shards, detail.Guest != nil
	if output := detail.Output; output != nil {
		if p := output.Progress; p != nil {
			record.Progress = &Progress{Done: p.Done, Total: p.Total, Message: p.Message}
		}
		for _, line := range output.Log {
			record.Log = append(record.Log, LogLine{Time: line.At.Time(), Level: slog.Level(line.Level).String(), Message: line.Message, Attrs: line.Attrs})
		}
		record.LogDropped = output.Dropped
	}
	return record
}

// publicPause returns the pause in force: the task's own, or else the app's.
func publicPause(task, app *policy.Control, now clock.Millis) *Pause {
	pause, all := task.PauseNow(now), false
	if pause == nil {
		pause, all = app.PauseNow(now), true
	}
	if pause == nil {
		return nil
	}
	return &Pause{Since: pause.Since.Time(), Until: pause.Until.Time(), Actor: pause.Actor, Reason: pause.Reason, All: all}
}

func publicCluster(app string, view *membership.View) ClusterStatus {
	roster := view.Roster
	cluster := ClusterStatus{
		App: app, Now: roster.Now.Time(), Pause: publicPause(nil, view.App.Control, roster.Now),
		Version: view.App.Control.PublicVersion(), Revision: view.Revision, Nodes: []NodeStatus{},
	}
	if leader := roster.Leader(); leader != nil {
		cluster.Leader = leader.Name
	}
	for _, node := range roster.Nodes {
		cluster.Nodes = append(cluster.Nodes, publicNode(roster, node))
	}
	slices.SortFunc(cluster.Nodes, func(a, b NodeStatus) int { return cmp.Or(cmp.Compare(a.Name, b.Name), a.Started.Compare(b.Started)) })
	return cluster
}

func publicNode(roster *placement.Roster, node *placement.Node) NodeStatus {
	status := NodeStatus{
		ID: node.ID, Name: node.Name, State: report.NodeState(roster, node), Build: node.Build, Leader: node == roster.Leader(),
		Started: node.Started.Time(), Seen: node.Seen.Time(), ClockOffset: node.Load.ClockOffset.Duration(),
		Tasks: len(node.Tasks.ByKey), Owned: node.Load.Owned, Running: node.Load.Running,
	}
	if node.Watching {
		status.Seen = roster.Now.Time()
	}
	if !roster.Responsive(node) {
		status.Owned, status.Running = 0, 0
	}
	return status
}
