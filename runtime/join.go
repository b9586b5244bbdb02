package sundial

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/codec"
	"github.com/sundial-cron/sundial/runtime/internal/placement"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
)

// keepBuilds is how long after it was first seen a build with no node is remembered.
const keepBuilds clock.Millis = 24 * 60 * 60 * 1000

// joinPatiently tries to join until it has, ctx ends, or an error shows that it never can.
func (n *node) joinPatiently(ctx context.Context) (joined bool, err error) {
	for {
		err := n.join(ctx)
		switch {
		case err == nil:
			n.report(&n.troubles.store, nil)
			n.log.Info("joined the cluster", "app", n.config.App, "tasks", len(n.tasks), "build", n.heart.info.Build)
			n.reportUnscheduled()
			n.emit(Event{Kind: EventJoined})
			return true, nil
		case isFatal(err):
			return false, err
		case ctx.Err() == nil:
			n.report(&n.troubles.store, err)
		}
		if !sleep(policy.Poll, ctx.Done()) {
			return false, nil
		}
	}
}

var errBuildTooLarge = fmt.Errorf("the tasks' names, descriptions and schedules take more than %d MiB even when compressed", backend.MaxValue>>20)

// isFatal reports whether trying again cannot help.
func isFatal(err error) bool {
	_, newer := errors.AsType[*backend.FormatError](err)
	return newer || errors.Is(err, errBuildTooLarge)
}

// join reads every control before it enters the roster, so a paused task never runs at start-up.
func (n *node) join(ctx context.Context) error {
	pulse, err := n.sync(ctx, backend.Beat{})
	if err != nil {
		return err
	}
	n.heart.last, n.heart.revision = pulse, pulse.Revision
	defs, err := n.settleKeys(ctx)
	if err != nil {
		return err
	}
	hash, manifest := placement.Pack(defs)
	if len(manifest) > backend.MaxValue {
		return errBuildTooLarge
	}
	n.builds.remember(hash, placement.NewBuild(defs))
	n.heart.manifest = manifest
	n.heart.info = policy.Info{Name: n.config.Node, Build: hash, Started: n.clock.Now()}
	if n.heart.info.BuildSeen, err = n.publishBuild(ctx, n.clock.Now()); err != nil {
		return err
	}
	if err := n.retireBuilds(ctx, pulse); err != nil {
		return err
	}
	if err := n.loadTasks(ctx, defs); err != nil {
		return err
	}
	if n.confTable() != nil {
		if err := n.followConf(ctx); err != nil {
			return err
		}
	}
	return n.beat(ctx, true)
}

// settleKeys returns the definitions under the keys that renames give them, and stores new renames.
func (n *node) settleKeys(ctx context.Context) ([]*policy.Definition, error) {
	namings := make([]policy.Naming, len(n.jobs))
	for i, j := range n.jobs {
		namings[i] = policy.Naming{Name: j.def.Key, Was: FoldName(j.def.Was)}
		if j.def.Was != "" {
			record, err := n.store.LoadOne(ctx, storage.TaskKey(j.def.Key))
			if err != nil {
				return nil, err
			}
			namings[i].Stored = record.Version != 0
		}
	}
	var keys []string
	for settled := false; !settled; { // one rename at a time, so that each has its audit entry
		app, err := storage.Edit(ctx, n.store, storage.AppKey, func(app *policy.App, write *backend.Write) error {
			var added map[string]string
			keys, added = app.AssignKeys(namings)
			if settled = len(added) == 0; settled {
				return storage.ErrUnchanged
			}
			name := slices.Min(slices.Collect(maps.Keys(added)))
			if app.Aliases == nil {
				app.Aliases = map[string]string{}
			}
			app.Aliases[name] = added[name]
			write.Event = n.ownEvent("rename", n.byName[name].def.Name, "its state is kept as "+added[name])
			return nil
		})
		if err != nil {
			return nil, err
		}
		n.heart.app = &app
	}

	defs := make([]*policy.Definition, len(n.jobs))
	for i, j := range n.jobs {
		if defs[i] = &j.def; keys[i] != j.def.Key {
			renamed := j.def
			renamed.Key, defs[i] = keys[i], &renamed
		}
	}
	return defs, nil
}

// publishBuild stores this node's manifest, and returns when its build was first seen: at the
// given time, unless the store knows better.
func (n *node) publishBuild(ctx context.Context, seen clock.Millis) (clock.Millis, error) {
	hash := n.heart.info.Build
	app, err := storage.Edit(ctx, n.store, storage.AppKey, func(app *policy.App, _ *backend.Write) error {
		if app.Builds[hash] != 0 {
			return storage.ErrUnchanged
		}
		if app.Builds == nil {
			app.Builds = map[string]clock.Millis{}
		}
		app.Builds[hash] = seen
		return nil
	})
	if err != nil {
		return 0, err
	}
	// A conflict means that it is there already.
	_, err = n.store.SwapOne(ctx, backend.Write{Key: storage.BuildKey(hash), New: storage.NewVersion(), Value: n.heart.manifest})
	return app.Builds[hash], err
}

// retireBuilds deletes the manifests of old builds that have no node.
func (n *node) retireBuilds(ctx context.Context, pulse backend.Pulse) error {
	inUse := map[string]bool{n.heart.info.Build: true}
	for _, member := range pulse.Members {
		info, _ := codec.Decode[policy.Info](member.Info)
		inUse[info.Build] = true
	}
	for hash, firstSeen := range n.heart.app.Builds {
		if inUse[hash] || firstSeen > n.clock.Now()-keepBuilds {
			continue
		}
		record, err := n.store.LoadOne(ctx, storage.BuildKey(hash))
		if err == nil {
			_, err = n.store.SwapOne(ctx, backend.Write{Key: storage.BuildKey(hash), Old: record.Version})
		}
		if err == nil {
			_, err = storage.Edit(ctx, n.store, storage.AppKey, func(app *policy.App, _ *backend.Write) error {
				delete(app.Builds, hash)
				return nil
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (n *node) loadTasks(ctx context.Context, defs []*policy.Definition) error {
	tasks, byKey, keys := make([]*task, len(defs)), make(map[string]*task, len(defs)), make([]string, len(defs))
	for i, def := range defs {
		tasks[i] = newTask(n, n.jobs[i], def)
		tasks[i].slot.Rank, byKey[def.Key], keys[i] = i, tasks[i], tasks[i].key
	}
	records, err := n.store.Load(ctx, keys)
	if err != nil {
		return err
	}
	for i, t := range tasks {
		// A damaged record stops only its own task, whose turn reports it.
		t.stale.Store(n.adopt(t, records[i]) != nil)
	}
	n.tasks, n.byKey = tasks, byKey
	return nil
}

func (n *node) reportUnscheduled() {
	for _, t := range n.tasks {
		if t.known().Control.Effective(*t.code.Load()).Expr == policy.NoSchedule {
			level := slog.LevelWarn
			if t.job.manual {
				level = slog.LevelInfo
			}
			n.log.Log(n.base, level, "task is unscheduled: it waits for an operator to give it a schedule or run it", "task", t.def.Name)
		}
	}
}
