package catalog

import (
	"bytes"
	"context"
	"fmt"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/placement"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
	"github.com/sundial-cron/sundial/runtime/spec"
)

// ErrTooLarge says that the program's tasks can never be registered.
var ErrTooLarge = fmt.Errorf("the tasks' names, descriptions and schedules take more than %d MiB even when compressed", backend.MaxValue>>20)

// A Snapshot is what a node needs in order to join.
type Snapshot struct {
	Build     string // the hash of the tasks' definitions
	Instances []Instance
	App       *policy.App
}

// Register stores the program's renames and its build, and returns the instances that the node is
// to run. It also deletes old builds, except those in use.
func (c *Catalog) Register(ctx context.Context, nodeID string, inUse []string, now clock.Millis) (*Snapshot, error) {
	defs, err := c.assignKeys(ctx, now)
	if err != nil {
		return nil, err
	}
	own := ownBuild{firstSeen: now}
	if own.hash, own.manifest = placement.Pack(defs); len(own.manifest) > backend.MaxValue {
		return nil, ErrTooLarge
	}
	// A node that is about to use a build rewrites its manifest, and a node that retires one deletes only the
	// version that it read before. So whichever of the two edits the app's record last has its way.
	versions, err := c.retiringManifests(ctx, now)
	if err != nil {
		return nil, err
	}
	var retired []string
	app, err := c.store.EditApp(ctx, func(app *policy.App, _ *backend.Write) error {
		app.UseBuild(own.hash, now)
		retired = app.RetireBuilds(append(inUse, own.hash), now)
		return nil
	})
	if err == nil {
		err = c.writeManifest(ctx, own, true)
	}
	for _, hash := range retired {
		if err == nil && versions[hash] != 0 {
			_, err = c.store.SwapOne(ctx, backend.Write{Key: storage.BuildKey(hash), Old: versions[hash]})
		}
	}
	if err != nil {
		return nil, err
	}
	own.firstSeen = app.Builds[own.hash]
	c.builds.setOwn(own, placement.NewBuild(defs))

	snapshot := &Snapshot{Build: own.hash, App: &app, Instances: make([]Instance, len(defs))}
	for i, def := range defs {
		snapshot.Instances[i] = newInstance(c.tasks[i], def, nodeID)
	}
	return snapshot, nil
}

// retiringManifests returns the version of the manifest of each build that may be retired now.
func (c *Catalog) retiringManifests(ctx context.Context, now clock.Millis) (map[string]int64, error) {
	app, err := c.store.ReadApp(ctx)
	versions := map[string]int64{}
	for _, hash := range app.RetireBuilds(nil, now) {
		record, err := c.store.LoadOne(ctx, storage.BuildKey(hash))
		if err != nil {
			return nil, err
		}
		versions[hash] = record.Version
	}
	return versions, err
}

// Republish implements [membership.Builds].
func (c *Catalog) Republish(ctx context.Context) error {
	own, changed := c.builds.getOwn(), false
	if own.hash == "" { // only a guest has used this catalog
		return nil
	}
	_, err := c.store.EditApp(ctx, func(app *policy.App, _ *backend.Write) error {
		if changed = app.UseBuild(own.hash, own.firstSeen); !changed {
			return storage.ErrUnchanged
		}
		return nil
	})
	if err != nil {
		return err
	}
	return c.writeManifest(ctx, own, changed)
}

// writeManifest stores the build's manifest if it is missing or damaged, and in any case if always is set.
func (c *Catalog) writeManifest(ctx context.Context, own ownBuild, always bool) error {
	key := storage.BuildKey(own.hash)
	stored, err := c.store.LoadOne(ctx, key)
	for err == nil && (always || !bytes.Equal(stored.Value, own.manifest)) {
		var result backend.Result
		result, err = c.store.SwapOne(ctx, backend.Write{Key: key, Old: stored.Version, New: storage.NewVersion(), Value: own.manifest})
		if !result.Conflict || result.Current.Version != 0 { // this node or another of its build has written it
			break
		}
		stored = result.Current
	}
	return err
}

// Salvage returns what the manifests and the roster tell of the app's record: its renames and builds.
func (c *Catalog) Salvage(ctx context.Context, roster *placement.Roster) (policy.App, error) {
	app := policy.App{Aliases: map[string]string{}}
	for _, node := range roster.Nodes {
		app.UseBuild(node.Build, node.BuildSeen)
		app.Format = max(app.Format, node.Format)
	}
	hashes, err := c.store.Builds(ctx)
	for _, hash := range hashes {
		record, err := c.store.LoadOne(ctx, storage.BuildKey(hash))
		if err != nil {
			return app, err
		}
		app.UseBuild(hash, 1) // its time is lost, so it counts as older than those in the roster
		if build, err := placement.Unpack(record.Value); err == nil {
			for key, def := range build.ByKey {
				if name := spec.FoldName(def.Name); name != key {
					app.Aliases[name] = key
				}
			}
		}
	}
	return app, err
}
