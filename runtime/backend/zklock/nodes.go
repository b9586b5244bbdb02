package zklock

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"

	"github.com/go-zookeeper/zk"
)

// create reports which of the locks got their node.
func (s *session) create(locks []*lock) ([]bool, error) {
	if s.digest != "" && !s.loggedIn.Load() {
		if err := s.conn.AddAuth("digest", []byte(s.digest)); err != nil {
			return nil, err
		}
		s.loggedIn.Store(true) // the client repeats it when it reconnects
	}
	var ops []any
	var wanted []int
	for i, l := range locks {
		if !l.decided.Swap(true) { // otherwise its caller has given up
			defer close(l.sent)
			ops = append(ops, &zk.CreateRequest{Path: l.path, Data: []byte(l.token), Acl: s.acl, Flags: zk.FlagEphemeral})
			wanted = append(wanted, i)
		}
	}
	done, err := s.apply(ops, zk.ErrNodeExists)
	created := make([]bool, len(locks))
	for i, ok := range done {
		created[wanted[i]] = ok
	}
	return created, err
}

// renew reports which of the locks still have their node.
func (s *session) renew(locks []*lock) ([]bool, error) {
	if err := s.reachQuorum(); err != nil {
		return nil, err
	}
	return s.owned(locks)
}

// delete removes the nodes that are still the locks' own.
func (s *session) delete(locks []*lock) ([]bool, error) {
	s.deleting.Lock()
	defer s.deleting.Unlock()
	if slices.ContainsFunc(locks, func(l *lock) bool { return l.outcomeUnknown.Load() }) {
		if err := s.reachQuorum(); err != nil {
			return nil, err
		}
	}
	owned, err := s.owned(locks)
	if err != nil {
		return nil, err
	}
	var ops []any
	for i, l := range locks {
		if owned[i] {
			ops = append(ops, &zk.DeleteRequest{Path: l.path, Version: -1})
		}
	}
	_, err = s.apply(ops, zk.ErrNoNode)
	return owned, err
}

// reachQuorum proves that the session lives, and brings later reads up to date.
// A read alone may be answered by a server that is cut off from the rest.
func (s *session) reachQuorum() error {
	_, err := s.conn.Multi(&zk.CheckVersionRequest{Path: s.root, Version: -1})
	return except(err, zk.ErrNoNode, zk.ErrNoAuth)
}

func (s *session) owned(locks []*lock) ([]bool, error) {
	return pipeline(locks, func(l *lock) (bool, error) {
		token, _, err := s.conn.Get(l.path)
		return err == nil && string(token) == l.token, except(err, zk.ErrNoNode, zk.ErrNoAuth)
	})
}

// apply sends the operations as one transaction. If one is refused the whole fails, and each is
// then sent by itself. It reports which were done.
func (s *session) apply(ops []any, refusal error) ([]bool, error) {
	if len(ops) == 0 {
		return nil, nil
	}
	switch err := s.multi(ops...); {
	case err == nil:
		return slices.Repeat([]bool{true}, len(ops)), nil
	case !errors.Is(err, refusal):
		return nil, err
	case len(ops) == 1:
		return []bool{false}, nil
	}
	return pipeline(ops, func(op any) (bool, error) {
		err := s.multi(op)
		return err == nil, except(err, refusal)
	})
}

// multi sends one transaction, and creates the root if that is missing: the server may delete an empty one at any time.
func (s *session) multi(ops ...any) error {
	_, creating := ops[0].(*zk.CreateRequest)
	for {
		_, err := s.conn.Multi(ops...)
		if !creating || !errors.Is(err, zk.ErrNoNode) {
			return err
		}
		if err := s.makeContainer(s.root); err != nil {
			return fmt.Errorf("create %s: %w", s.root, err)
		}
	}
}

// containerMode is the protocol's number for a container. The client has a name for it only from v1.0.4.
const containerMode = 4

func (s *session) makeContainer(dir string) error {
	_, err := s.conn.CreateContainer(dir, nil, containerMode, s.acl)
	if errors.Is(err, zk.ErrNoNode) {
		return s.makeContainer(path.Dir(dir)) // the caller's next try creates the level below
	}
	return except(err, zk.ErrNodeExists)
}

// pipeline sends a request for each item without waiting for the one before, which takes one round trip.
func pipeline[T any](items []T, request func(T) (bool, error)) ([]bool, error) {
	results, errs := make([]bool, len(items)), make([]error, len(items))
	var requests sync.WaitGroup
	for i, item := range items {
		requests.Go(func() { results[i], errs[i] = request(item) })
	}
	requests.Wait()
	return results, cmp.Or(errs...)
}

// except returns err, unless it is one of the expected answers.
func except(err error, expected ...error) error {
	if slices.ContainsFunc(expected, func(e error) bool { return errors.Is(err, e) }) {
		return nil
	}
	return err
}
