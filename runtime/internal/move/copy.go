package move

import (
	"cmp"
	"context"
	"slices"

	"github.com/sundial-cron/sundial/runtime/backend"
	"github.com/sundial-cron/sundial/runtime/internal/clock"
	"github.com/sundial-cron/sundial/runtime/internal/policy"
	"github.com/sundial-cron/sundial/runtime/internal/storage"
	"github.com/sundial-cron/sundial/runtime/internal/taskconf"
)

// pageSize is how many records are read at a time.
const pageSize = 500

// copyAudit appends each entry together with a note of its revision, so none is copied twice.
func (m *mover) copyAudit(ctx context.Context) error {
	app, err := m.to.ReadApp(ctx)
	if err != nil {
		return err
	}
	pulse, err := m.from.Sync(ctx, backend.Beat{})
	if err != nil || pulse.Revision <= app.Move.Audit {
		return inOld(err)
	}
	events, err := m.from.Events(ctx, app.Move.Audit, pulse.Revision)
	if err != nil {
		return inOld(err)
	}
	for _, event := range events {
		m.renewMutex(ctx)
		_, err := m.to.EditApp(ctx, func(app *policy.App, write *backend.Write) error {
			if app.Move.Audit >= event.Revision {
				return storage.ErrUnchanged
			}
			err := m.stillArriving(app)
			app.Move.Audit, write.Event = event.Revision, event.Value
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *mover) importConf(ctx context.Context) error {
	pulse, err := m.from.Sync(ctx, backend.Beat{})
	if err == nil {
		err = taskconf.Mirror{Store: m.from, Catalog: m.catalog}.ImportAll(ctx, pulse.Conf, clock.At(pulse.Now))
	}
	return inOld(err)
}

func (m *mover) exportConf(ctx context.Context) error {
	pulse, err := m.to.Sync(ctx, backend.Beat{})
	if err == nil {
		err = m.carryOn(ctx)
	}
	if err != nil {
		return err
	}
	return taskconf.Mirror{Store: m.to, Catalog: m.catalog}.ExportAll(ctx, pulse.Conf, clock.At(pulse.Now))
}

// copyRecords copies every record but the app's own and the seal, with its history.
func (m *mover) copyRecords(ctx context.Context) error {
	keys, err := m.from.Keys(ctx)
	if err != nil {
		return inOld(err)
	}
	keys = slices.DeleteFunc(keys, func(key string) bool { return key == storage.AppKey || key == backend.SealKey })
	for page := range slices.Chunk(keys, pageSize) {
		if err := m.copyPage(ctx, m.from.Table(), m.to.Table(), page); err != nil {
			return err
		}
	}
	if from, none := m.from.Index(); none == nil {
		return m.copyInstances(ctx, from)
	}
	return nil
}

func (m *mover) copyInstances(ctx context.Context, from storage.Index) error {
	for after := ""; ; {
		page, err := from.Keys(ctx, after, pageSize)
		if err != nil || len(page) == 0 {
			return inOld(err)
		}
		to, err := m.to.Index()
		if err == nil {
			err = m.copyPage(ctx, from.Table(), to.Table(), page)
		}
		if err != nil {
			return err
		}
		after = page[len(page)-1]
	}
}

func (m *mover) copyPage(ctx context.Context, from, to storage.Table, keys []string) error {
	var records []record
	err := m.await(ctx, func() (_ string, err error) {
		if records, err = m.load(ctx, from, keys); err != nil {
			return "", inOld(err)
		}
		return m.openRun(ctx, records)
	})
	if err != nil {
		return err
	}
	present, err := m.load(ctx, to, keys)
	if err != nil {
		return err
	}
	var pending []transfer
	for i, old := range records {
		if old.Version != 0 && old.Version != present[i].Version { // a finished copy has the version of its original
			pending = append(pending, newTransfer(&old, &present[i], to.Indexed))
		}
	}
	for len(pending) > 0 && err == nil {
		pending, err = m.send(ctx, to, pending)
	}
	return err
}

// openRun names a run that may still be going on a node that has fallen silent, or returns "".
// By the rule in policy's takeover.go, a run is over once it is neither reserved nor holds its mutex.
func (m *mover) openRun(ctx context.Context, records []record) (string, error) {
	for _, r := range records {
		for _, run := range r.open() {
			if run.Outcome != policy.Running {
				continue
			}
			what := "the run of " + r.key + " on " + run.Node
			now, err := m.oldNow(ctx)
			if err != nil || now < run.ReservedUntil {
				return what + ", which is reserved until " + run.ReservedUntil.Time().String(), err
			}
			lock, free, err := m.oldLocker.TryLock(ctx, m.from.Name, cmp.Or(run.Mutex, r.key), m.env.Lease.Duration())
			if err != nil || !free {
				return what + ", whose mutex is still held", inOld(err)
			}
			_ = lock.Unlock(ctx) // otherwise it expires
			m.renewMutex(ctx)
		}
	}
	return "", nil
}
