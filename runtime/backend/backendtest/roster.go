package backendtest

import (
	"maps"
	"strings"
	"time"

	"github.com/sundial-cron/sundial/runtime/backend"
)

func (s storeTest) firstUse() {
	var epochs [rivals]int64
	s.race(func(i int, store backend.Store) error {
		pulse, err := store.Sync(s.t.Context(), s.app, backend.Beat{ID: numbered(rivals)[i], Info: []byte("up")})
		epochs[i] = pulse.Epoch
		if pulse.Restart != nil {
			s.t.Errorf("a first heartbeat reports a restart: %+v", pulse.Restart)
		}
		return err
	})
	w := create("key", "value")
	s.apply(w)
	s.apply(backend.Write{Key: w.Key, Old: w.New})
	pulse := s.sync(backend.Beat{})
	for _, epoch := range epochs {
		if epoch == 0 || epoch != pulse.Epoch {
			s.t.Fatalf("epochs %v and then %d, want one that is not zero", epochs, pulse.Epoch)
		}
	}
	if pulse.Restart != nil {
		s.t.Errorf("Restart = %+v, although the server has not restarted", pulse.Restart)
	}
	if _, hasTable := s.store.(backend.ConfTable); hasTable && pulse.Conf == nil {
		s.t.Error("the store is a ConfTable, but Pulse.Conf is nil")
	}
	if len(pulse.Members) != rivals {
		s.t.Errorf("%d members, want %d", len(pulse.Members), rivals)
	}
	s.app = freshApp()
	if s.sync(backend.Beat{}).Epoch == pulse.Epoch {
		s.t.Errorf("two apps have epoch %d, want a random one", pulse.Epoch)
	}
}

func (s storeTest) wantRoster(beat backend.Beat, want map[string]string) {
	s.t.Helper()
	members := s.sync(beat).Members
	got := map[string]string{}
	for _, member := range members {
		got[member.ID] = string(member.Info)
	}
	if !maps.Equal(got, want) || len(members) != len(want) {
		s.t.Fatalf("after a beat of %q, %d members %q, want %q", beat.ID, len(members), got, want)
	}
}

func (s storeTest) roster() {
	other, longest := s.otherClient(), strings.Repeat("n", 64)
	s.wantRoster(backend.Beat{}, nil)
	s.wantRoster(backend.Beat{ID: "a", Info: []byte("one")}, map[string]string{"a": "one"})
	other.wantRoster(backend.Beat{ID: "A", Info: []byte("\x00\xff")}, map[string]string{"a": "one", "A": "\x00\xff"})
	s.wantRoster(backend.Beat{ID: "a", Info: []byte("two")}, map[string]string{"a": "two", "A": "\x00\xff"})
	for range 2 {
		other.wantRoster(backend.Beat{ID: "A", Leave: true}, map[string]string{"a": "two"})
	}
	s.wantRoster(backend.Beat{ID: longest}, map[string]string{"a": "two", longest: ""})
	other.wantRoster(backend.Beat{}, map[string]string{"a": "two", longest: ""})
	s.wantKeys()
	s.wantEvents()
}

// clock assumes that the server's clock agrees with this machine's to within a second.
func (s storeTest) clock() {
	beat := func(previous time.Time) time.Time {
		before := time.Now()
		pulse := s.sync(backend.Beat{ID: "a"})
		if pulse.Now.Before(before.Add(-time.Second)) || pulse.Now.After(time.Now().Add(time.Second)) {
			s.t.Fatalf("Now = %v, want about %v", pulse.Now, before)
		}
		if len(pulse.Members) != 1 || pulse.Members[0].Watching {
			s.t.Fatalf("Members = %+v, want one that is not Watching", pulse.Members)
		}
		if !pulse.LastSeen.IsZero() && !pulse.LastSeen.Equal(previous) {
			s.t.Fatalf("LastSeen = %v, want %v", pulse.LastSeen, previous)
		}
		seen := pulse.Members[0].Seen
		if seen.Sub(pulse.Now).Abs() > time.Since(before)+time.Millisecond {
			s.t.Fatalf("Seen = %v in a beat at %v", seen, pulse.Now)
		}
		return seen
	}
	const pause = 20 * time.Millisecond
	first := beat(time.Time{})
	time.Sleep(pause)
	if pulse := s.sync(backend.Beat{}); !pulse.Members[0].Seen.Equal(first) || pulse.Now.Sub(first) < pause/2 {
		s.t.Errorf("%v after a beat at %v, Seen = %v and Now = %v", pause, first, pulse.Members[0].Seen, pulse.Now)
	}
	if second := beat(first); second.Sub(first) < pause/2 {
		s.t.Errorf("beats %v apart were seen at %v and %v", pause, first, second)
	}
}

func (s storeTest) peek() {
	peek, other := backend.Beat{Peek: true}, s.otherClient()
	s.wantRoster(peek, nil)
	beat := s.sync(backend.Beat{ID: "a", Info: []byte("one")})
	other.sync(backend.Beat{ID: "b", Info: []byte("\x00\xff")})
	other.apply(create("key", "value"))
	s.wantRoster(peek, map[string]string{"a": "one", "b": "\x00\xff"})
	other.sync(backend.Beat{ID: "b", Leave: true})
	got := s.sync(peek)
	if got.Epoch != beat.Epoch || got.Revision != beat.Revision+1 || got.IndexVersion != beat.IndexVersion || got.Now.Before(beat.Now) ||
		len(got.Members) != 1 || !got.Members[0].Seen.Equal(beat.Members[0].Seen) {
		s.t.Errorf("a peek gives %+v, one event after a heartbeat that gave %+v", got, beat)
	}
}

func (s storeTest) watch() {
	watcher, ok := s.store.(backend.Watcher)
	if !ok {
		return
	}
	other := s.otherClient()
	notified := make(chan struct{}, 1)
	defer watcher.Watch(s.app, "observer", func() {
		select {
		case notified <- struct{}{}:
		default:
		}
	})()
	wantNotified := func(what string, change func()) {
		s.t.Helper()
		select {
		case <-notified:
		default:
		}
		change()
		select {
		case <-notified:
		case <-time.After(waitLimit):
			s.t.Fatalf("no call after %s", what)
		}
	}
	wantWatching := func(want bool) {
		s.t.Helper()
		if members := s.sync(backend.Beat{}).Members; len(members) != 1 || members[0].Watching != want {
			s.t.Fatalf("Members = %+v, want one with Watching %t", members, want)
		}
	}
	var stop func()
	wantNotified("an event", func() { other.apply(create("key", "value")) })
	wantNotified("a member joined", func() { other.sync(backend.Beat{ID: "a"}) })
	wantNotified("new Info", func() { other.sync(backend.Beat{ID: "a", Info: []byte("new")}) })
	wantNotified("a watch began", func() { stop = watcher.Watch(s.app, "a", func() {}) })
	wantWatching(true)
	wantNotified("a watch ended", stop)
	wantWatching(false)
	wantNotified("a member left", func() { other.sync(backend.Beat{ID: "a", Leave: true}) })
}
