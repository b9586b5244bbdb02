package node

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/robfig/cron/v3"
)

// RiverInterval is how often River makes available the scheduled jobs that will fall due before it next does so.
const RiverInterval = 5 * time.Second

func (payload) Kind() string { return "bench" }

func (n *node) startRiver(ctx context.Context) error {
	poolConfig, err := pgxpool.ParseConfig(n.spec.DSN)
	if err != nil {
		return err
	}
	poolConfig.MaxConns, poolConfig.ConnConfig.DialFunc = poolSize, n.traffic.dial
	pool, err := pgxpool.NewWithConfig(ctx, poolConfig)
	if err != nil {
		return err
	}
	if err := migrateRiver(ctx, pool); err != nil {
		return err
	}
	config := &river.Config{
		Queues:            map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 2000}},
		FetchPollInterval: 50 * time.Millisecond,
		FetchCooldown:     10 * time.Millisecond,
		JobTimeout:        -1, // none, as in Sundial
		Workers:           river.NewWorkers(),
		Logger:            warnings(),
	}
	river.AddWorker(config.Workers, river.WorkFunc(func(_ context.Context, job *river.Job[payload]) error {
		n.recorder.record(job.Args.Task, job.ScheduledAt, time.Now())
		return nil
	}))
	if !n.spec.OneOffs {
		if config.PeriodicJobs, err = n.periodicJobs(); err != nil {
			return err
		}
	}
	first := func() (river.JobArgs, *river.InsertOpts) { return payload{}, nil }
	config.PeriodicJobs = append(config.PeriodicJobs, river.NewPeriodicJob(river.NeverSchedule(), first, &river.PeriodicJobOpts{RunOnStart: true}))
	client, err := river.NewClient(riverpgxv5.New(pool), config)
	if err != nil {
		return err
	}
	n.storeBatch = func(ctx context.Context, batch []oneOff) error {
		jobs := make([]river.InsertManyParams, len(batch))
		for i, o := range batch {
			jobs[i] = river.InsertManyParams{Args: o.payload, InsertOpts: &river.InsertOpts{ScheduledAt: o.due()}}
		}
		_, err := client.InsertManyFast(ctx, jobs) // with COPY
		return err
	}
	if err := client.Start(ctx); err != nil {
		return err
	}
	return awaitFirstJob(ctx, pool)
}

// awaitFirstJob waits until River's leader has begun to schedule, which may take several seconds.
func awaitFirstJob(ctx context.Context, pool *pgxpool.Pool) (err error) {
	ctx, cancel := context.WithTimeout(ctx, startUpLimit)
	defer cancel()
	for found := false; !found && err == nil; time.Sleep(20 * time.Millisecond) {
		err = pool.QueryRow(ctx, "SELECT EXISTS (SELECT FROM river_job)").Scan(&found)
	}
	return err
}

// migrateRiver has the nodes take turns, since they all start at once.
func migrateRiver(ctx context.Context, pool *pgxpool.Pool) error {
	migrator, err := rivermigrate.New(riverpgxv5.New(pool), &rivermigrate.Config{Logger: warnings()})
	if err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, pool, func(turn pgx.Tx) error {
		if _, err := turn.Exec(ctx, "SELECT pg_advisory_xact_lock(1)"); err != nil {
			return err
		}
		_, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
		return err
	})
}

func (n *node) periodicJobs() ([]*river.PeriodicJob, error) {
	parser := cron.NewParser(cron.Second | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow)
	jobs := make([]*river.PeriodicJob, n.spec.Tasks)
	for i := range jobs {
		schedule, err := parser.Parse("CRON_TZ=UTC " + n.spec.Schedules.cron(i, n.spec.Began))
		if err != nil {
			return nil, err
		}
		jobs[i] = river.NewPeriodicJob(schedule, func() (river.JobArgs, *river.InsertOpts) { return payload{Task: i}, nil }, nil)
	}
	return jobs, nil
}
