package sqlstore

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// longestWait is longer than MySQL lets a statement wait for a row. A renewal that
// lies further ahead than this shows that the server's clock was set back.
const longestWait = time.Minute

// sendLockCalls sends one statement for each verb in the batch, and one to see who holds
// what, unless those have shown that.
func (c *session) sendLockCalls(calls []lockCall) ([]bool, error) {
	var byVerb [release + 1][]*lock
	for _, call := range calls {
		byVerb[call.verb] = append(byVerb[call.verb], call.lock)
	}
	var asked []string
	holder := map[string]int64{}
	for v, locks := range byVerb {
		all, err := c.changeMutexes(verb(v), locks)
		if err != nil {
			return nil, err
		}
		for _, l := range locks {
			switch {
			case verb(v) == release:
			case all:
				holder[l.id] = l.token
			default:
				asked = append(asked, l.id)
			}
		}
	}
	var token int64
	tokens, err := lookUp(c, &token, row{&token}, "SELECT id, token FROM sundial_mutexes WHERE renewed + ttl > "+c.now+" AND id IN (?)", asked)
	if err != nil {
		return nil, err
	}
	for i, id := range asked {
		holder[id] = tokens[i]
	}
	held := make([]bool, len(calls))
	for i, call := range calls {
		held[i] = call.verb != release && holder[call.lock.id] == call.lock.token
	}
	return held, nil
}

// changeMutexes reports true if the count of changed rows proves that it took or renewed them all.
func (c *session) changeMutexes(v verb, locks []*lock) (all bool, err error) {
	if len(locks) == 0 {
		return true, nil
	}
	slices.SortFunc(locks, func(a, b *lock) int { return cmp.Compare(a.id, b.id) })
	distinct := make([]*lock, 0, len(locks))
	var again []*lock // PostgreSQL changes a row only once in a statement
	for i, l := range locks {
		if i == 0 || l.id != locks[i-1].id {
			distinct = append(distinct, l)
		} else if v != take { // of rivals for one mutex, only the first can win
			again = append(again, l)
		}
	}

	const ours, expiry = "old.token = new.token", "old.renewed + old.ttl"
	var changed int64
	switch v {
	case take: // once the token is ours, MySQL goes on to the other columns
		changed, err = c.upsertMutexes(distinct, c.now, ours+" OR "+expiry+" <= "+c.now, "token = new.token", "ttl = new.ttl", "renewed = new.renewed")
	case extend:
		// A statement's clock stands still while it waits, and it may go on after its caller has
		// given up. It must not undo a later renewal, on which the holder now counts.
		overtaken := fmt.Sprintf("old.renewed - %s BETWEEN 1 AND %d", c.now, longestWait.Microseconds())
		_, err = c.upsertMutexes(distinct, "0", ours+" AND "+expiry+" > "+c.now+" AND NOT ("+overtaken+")", "renewed = "+c.now)
	case release:
		_, err = c.upsertMutexes(distinct, "0", ours, "ttl = -old.renewed") // over, even if the clock goes back
	}
	if err == nil {
		_, err = c.changeMutexes(v, again)
	}
	return c.updatedAll(changed, len(locks)), err
}

// upsertMutexes returns the server's count of changed rows. A row that has vanished is inserted
// with renewed, so that only a take brings it back alive.
func (c *session) upsertMutexes(locks []*lock, renewed, cond string, assignments ...string) (changed int64, err error) {
	if c.writableWith {
		ids, tokens, ttls := make(byteas, len(locks)), make(bigints, len(locks)), make(bigints, len(locks))
		for i, l := range locks {
			ids[i], tokens[i], ttls[i] = []byte(l.id), l.token, l.ttl.Microseconds()
		}
		err = c.writeQuery(row{&changed}, func() {}, "WITH changed AS ("+mutexes.insert()+" SELECT unnest(?), unnest(?), unnest(?), (SELECT "+renewed+")"+
			c.onConflict(mutexes, cond, assignments...)+" RETURNING 1) SELECT COUNT(*) FROM changed", ids, tokens, ttls)
		return changed, err
	}
	rows := make([]row, len(locks))
	for i, l := range locks {
		rows[i] = row{l.id, l.token, l.ttl.Microseconds(), expr(renewed)}
	}
	for _, statement := range c.upserts(mutexes, rows, cond, assignments...) {
		n, err := c.change(statement)
		if err != nil {
			return 0, err
		}
		changed += n
	}
	return changed, nil
}
