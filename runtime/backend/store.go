// Package backend defines what Sundial asks of a server: a [Store] for state and a [Locker] for mutexes.
//
// Neither knows what a task is. Values are opaque bytes, and every decision is made by the
// runtime, so a back end is small and package backendtest can prove it whole.
//
// An error from any method means that the outcome is unknown, not that nothing happened.
// The runtime sends the same call again, perhaps while the first is still under way.
package backend

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// Format is the version of the stored data that this release writes. It reads all earlier ones.
//
// A store marks an app's data with its format, which keeps older releases out. Only a member's
// heartbeat raises the mark, so reading or editing through a newer release stops no older node.
const Format = 2

// Limits that the runtime keeps and every back end supports.
const (
	MaxApp    = 64      // bytes in an app name: ASCII letters, digits, '.', '_' and '-'
	MaxKey    = 512     // bytes in a key or a mutex name: any UTF-8, compared byte by byte
	MaxValue  = 8 << 20 // bytes in a record's value
	MaxBatch  = 1000    // keys, writes or entry references in one call
	MaxEvents = 10_000  // events that a store keeps for an app; it drops older ones
)

// MemberTTL is how long a silent member stays in the roster.
const MemberTTL = 10 * time.Minute

// A Store keeps the state of any number of apps, which never see each other.
// It is safe for concurrent use, and sets itself up on first use.
// Once a call has succeeded the caller may reuse its list, and the memory of its writes: a store copies what it keeps of those.
// Callers change no other byte slice that they pass or receive.
type Store interface {
	// Sync records a heartbeat and reports on the app. A node calls it twice a second, and an idle
	// one mostly to read. It fails with a [*FormatError], and writes nothing, if the data is newer than [Format].
	Sync(ctx context.Context, app string, beat Beat) (Pulse, error)

	// Load returns one record for each key, in order. A missing one is the zero Record.
	Load(ctx context.Context, app string, keys []string) ([]Record, error)

	// Swap applies each write, whole, if its record is still at version Old. The writes have
	// distinct keys and succeed or conflict one by one. It returns one result for each, in order.
	Swap(ctx context.Context, app string, writes []Write) ([]Result, error)

	// Keys returns the key of every record, in any order.
	Keys(ctx context.Context, app string) ([]string, error)

	// Entries returns the value of each history entry, in order, and nil for a missing one.
	Entries(ctx context.Context, app string, refs []EntryRef) ([][]byte, error)

	// Events returns the kept events with after < Revision <= through, oldest first.
	Events(ctx context.Context, app string, after, through int64) ([]Event, error)
}

// A Watcher is a Store that can push changes, which spares its nodes the polling.
type Watcher interface {
	// Watch calls changed soon after an event is appended, or after a member joins, changes
	// its Info, leaves, or starts or stops being watched. Until stop is called, the member
	// with this id is reported as Watching. changed must not block.
	Watch(app, id string, changed func()) (stop func())
}

// A Validator is a Store or a Locker that can tell, with no I/O, that it was set up in a way that
// cannot be safe. sundial.New then refuses it.
type Validator interface {
	Validate() error
}

// A Beat is a node's heartbeat. The zero Beat only reads.
type Beat struct {
	ID    string // the member to add or refresh; at most 64 ASCII bytes
	Info  []byte // what the member says of itself
	Leave bool   // remove the member instead
	// Peek is set, with no ID, by an idle node that only looks for a change. A store may ignore it, or save
	// work by not looking for a Restart or for damage, which the node's next heartbeat then finds.
	Peek bool
}

// A Pulse is the state of an app just after a [Beat].
type Pulse struct {
	// Now is the store's clock during the call, to the microsecond where the server has one.
	Now time.Time
	// Epoch is a random non-zero number, chosen by the first Sync of an app with no data.
	// It changes only when the store has lost the app's records.
	Epoch int64
	// Revision counts the events ever appended in this epoch.
	Revision int64
	// IndexVersion changes whenever a record of the [Index] enters, leaves or moves in a list. A store that
	// cannot tell leaves it zero, and idle nodes then scan the index after each call.
	IndexVersion int64
	// LastSeen is when the beating member was seen before this beat, and zero if it was not in
	// the roster. It shows a node that the store went back to an older copy of its data.
	// A store that cannot tell leaves it zero always.
	LastSeen time.Time
	// Members are those seen within [MemberTTL] or Watching, in any order.
	Members []Member
	// Restart is set if the server has come back from a copy that may lack confirmed writes.
	// It is reported up to and including the next heartbeat of any member.
	Restart *Restart
	// Conf is the store's hand-edited table, if it has one. Unlike a method of the store, it
	// still reaches the runtime through a wrapper that embeds [Store].
	Conf ConfTable
}

// A Restart is the span of time from which a server may have lost writes.
type Restart struct {
	Copied  time.Time // the last heartbeat that the copy holds
	Resumed time.Time // no earlier than the moment at which the server began to serve the copy
}

// A Member is a node in the roster.
type Member struct {
	ID       string
	Info     []byte
	Seen     time.Time // the store's clock at its last beat, to the millisecond or better
	Watching bool      // it is known to be alive however long ago it was seen; see [Watcher]
}

// A Record is a value and its version. Versions are random positive numbers chosen by the
// writer, so they have no order, and a store that has forgotten never reuses one.
//
// A store never fails a call over one record's bytes. If even the version is unreadable, it reports
// some non-zero Version and an empty Value, and a write from that version replaces the record.
type Record struct {
	Version int64 // 0: there is no such record
	Value   []byte
}

// A Write is a compare-and-swap of one record, with what must be stored atomically with it.
//
// A write that finds its record already at version New, or already gone when New is 0,
// is a replay: it succeeds and changes nothing.
type Write struct {
	Key   string
	Old   int64   // 0: the record must not exist
	New   int64   // 0: delete the record; its entries go only if they are in Drop
	Value []byte  // not empty, unless New is 0
	Put   []Entry // history entries to add or overwrite
	Drop  []int64 // ids of history entries to delete, none of them in Put; there may be thousands
	Event []byte  // if not empty, appended to the app's events under the next revision
	Place Place   // only for [Index.SwapIndexed]
}

// Clone returns a copy that shares no memory with w.
func (w Write) Clone() Write {
	w.Value, w.Put, w.Drop, w.Event = slices.Clone(w.Value), slices.Clone(w.Put), slices.Clone(w.Drop), slices.Clone(w.Event)
	for i := range w.Put {
		w.Put[i].Value = slices.Clone(w.Put[i].Value)
	}
	return w
}

// A Result is the outcome of a [Write]. Losing a race is a result, not an error.
type Result struct {
	Conflict bool
	Current  Record // with Conflict: the record as it is now
}

// An Entry is one item of a record's history.
type Entry struct {
	ID    int64 // not negative
	Value []byte
}

// An EntryRef names an [Entry].
type EntryRef struct {
	Key string
	ID  int64
}

// An Event is one item of an app's change feed. Revisions start at 1 and have no gaps.
type Event struct {
	Revision int64
	Value    []byte
}

// A FormatError says that a newer release of Sundial wrote the stored data.
type FormatError struct{ Found int }

func (e *FormatError) Error() string {
	return fmt.Sprintf("the store holds data in format %d, but this release of Sundial reads only up to format %d: upgrade Sundial", e.Found, Format)
}
