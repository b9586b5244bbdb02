package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/admin"
	"github.com/sundial-cron/sundial/runtime/spec"
)

func historyCommand() *cobra.Command {
	var (
		query    admin.HistoryQuery
		outcomes []string
		runID    string
		atText   string
	)
	cmd := &cobra.Command{
		Use:     "history NAME",
		Short:   "Show a task's runs and the ticks that were not run, or one run with its log",
		Example: "  sundial history billing.settle --outcome failed,lost",
	}
	cmd.Args = limitFlag(cmd, &query.Limit, oneTask)
	cmd.Flags().StringSliceVar(&outcomes, "outcome", nil, "only these `outcomes`, such as failed,timed_out,lost,missed")
	cmd.Flags().StringVar(&runID, "run", "", "show the run with this `id` in full")
	cmd.Flags().StringVar(&atText, "at", "", "begin at this `time`, written as for why")
	cmd.Flags().StringVar(&query.Before, "before", "", "go on from the `place` at which an earlier page ended")
	return operate(cmd, func(ctx context.Context, r remote, args []string) error {
		detail, err := r.Task(ctx, args[0])
		if err != nil {
			return err
		}
		zone := zoneOrUTC(detail.Task.Schedule.Zone)
		if runID != "" {
			run, err := r.Run(ctx, args[0], runID)
			if err != nil {
				return err
			}
			return r.show(run, func() { newTranscript(r.terminal, zone).update(run) })
		}
		for _, outcome := range outcomes {
			query.Outcomes = append(query.Outcomes, sundial.Outcome(outcome))
		}
		if cmd.Flags().Changed("at") {
			if query.At, err = readTime("at", atText, detail); err != nil {
				return err
			}
		}
		page, err := r.History(ctx, args[0], query)
		if err != nil {
			return err
		}
		return r.show(page, func() { r.printHistory(page, zone) })
	})
}

func readTime(flag, text string, detail admin.TaskDetail) (time.Time, error) {
	at, err := spec.ParseTime(text, detail.Now, zoneOrUTC(detail.Task.Schedule.Zone))
	if err != nil {
		return at, exitError{exitUsage, fmt.Errorf("--%s: %w", flag, err)}
	}
	return at, nil
}

// cancellation says who asked an attempt to stop, and why. It is empty if nobody did.
func cancellation(r sundial.Record) string {
	switch {
	case r.CancelledBy == "":
		return ""
	case r.CancelReason == "":
		return r.CancelledBy + " asked it to stop"
	}
	return fmt.Sprintf("%s asked it to stop (%s)", r.CancelledBy, r.CancelReason)
}

func (t terminal) printHistory(page admin.HistoryPage, zone *time.Location) {
	if len(page.Records) == 0 {
		t.line("No record to show.")
		return
	}
	rows := [][]string{{"SCHEDULED", "OUTCOME", "TOOK", "NODE", "RUN", "DETAIL"}}
	for _, r := range page.Records {
		var notes notes
		notes.add(r.Count > 1, fmt.Sprintf("%d ticks, through %s", r.Count, stamp(r.Through, zone)))
		notes.add(r.Trigger == sundial.TriggerManual, "started by "+r.Actor)
		notes.add(r.Trigger == sundial.TriggerBackfill && !r.Once, "backfilled by "+r.Actor)
		notes.add(r.Once, "run once by "+r.Actor)
		notes.add(r.Trigger == sundial.TriggerStartup, "at start-up")
		notes.add(r.Shards > 0 && r.Instance == "", counted(r.Shards, "shard"))
		notes.add(r.Summary, "no detail kept")
		notes.add(r.NodeSilent, "its node is silent")
		notes.add(r.CancelledBy != "", cancellation(r))
		notes.add(r.Trigger == sundial.TriggerCatchup, "caught up")
		notes.add(r.Attempt > 1 || r.Retrying, "attempt "+strconv.Itoa(r.Attempt))
		notes.add(r.Outcome == sundial.Running && r.Progress != nil, progressOf(r.Progress))
		notes.add(r.Args != nil && r.Attempt == 1, "with "+brief(string(r.Args)))
		notes.add(r.Error != "", brief(r.Error))
		rows = append(rows, []string{
			stamp(r.ScheduledAt, zone), string(r.Outcome), took(r, page.Now), cmp.Or(r.Node, "-"), cmp.Or(r.RunID, "-"), strings.Join(notes, "; "),
		})
	}
	t.table(rows)
	if page.Next != "" {
		t.line("... and older ones; add --before %s to see them.", page.Next)
	}
	if !page.SummaryThrough.IsZero() {
		t.line("Up to %s, some ticks have only their outcome kept.", stamp(page.SummaryThrough, zone))
	}
}

func took(r sundial.Record, now time.Time) string {
	if r.StartedAt.IsZero() || r.Outcome == sundial.Waiting {
		return "-"
	}
	return span(max(0, cmp.Or(r.EndedAt, now).Sub(r.StartedAt)))
}

func whyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "why NAME",
		Short: "Say why a tick did or did not run",
		Long: `Why explains the task's latest tick at or before a time. The time is read in the task's zone
unless it names another. A time of day alone is its latest occurrence; a day alone is its end.`,
		Example: `  sundial why billing.settle --at "yesterday 02:00"
  sundial why billing.settle --at "2030-01-02 15:04 UTC"
  sundial why billing.settle --at "2h ago"`,
		Args: oneTask,
	}
	atText := cmd.Flags().String("at", "now", "the `time` to ask about")
	return operate(cmd, func(ctx context.Context, r remote, args []string) error {
		detail, err := r.Task(ctx, args[0])
		if err != nil {
			return err
		}
		at, err := readTime("at", *atText, detail)
		if err != nil {
			return err
		}
		why, err := r.Explain(ctx, args[0], at)
		if err != nil {
			return err
		}
		shown := struct {
			Task string    `json:"task"`
			At   time.Time `json:"at"`
			sundial.Explanation
		}{detail.Task.Name, at, why}
		return r.show(shown, func() {
			r.line("%s", why.Answer)
			if why.Record != nil && why.Record.RunID != "" {
				r.line("See: sundial history %s --run %s", detail.Task.Name, why.Record.RunID)
			}
		})
	})
}

func auditCommand() *cobra.Command {
	var query admin.AuditQuery
	cmd := &cobra.Command{Use: "audit [NAME]", Short: "Show who changed what, newest first"}
	cmd.Args = limitFlag(cmd, &query.Limit, cobra.MaximumNArgs(1))
	cmd.Flags().Int64Var(&query.Before, "before", 0, "only changes before this `revision`")
	return operate(cmd, func(ctx context.Context, r remote, args []string) error {
		query.Task = strings.Join(args, "")
		page, err := r.Audit(ctx, query)
		if err != nil {
			return err
		}
		return r.show(page, func() {
			if len(page.Entries) == 0 {
				r.line("No change to show.")
				return
			}
			rows := [][]string{{"TIME", "ACTOR", "ACTION", "TASK", "DETAIL", "REASON"}}
			for _, e := range page.Entries {
				subject := strings.TrimSpace(cmp.Or(e.Task, "(all)") + " " + shownID(e.Instance))
				rows = append(rows, []string{stamp(e.At, time.Local), e.Actor, e.Action, subject, brief(e.Detail + " " + e.Args), e.Reason})
			}
			r.table(rows)
			if page.Next != 0 {
				r.line("... and older ones; add --before %d to see them.", page.Next)
			}
		})
	})
}
