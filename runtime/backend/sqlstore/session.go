package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

const maxLockedKeys = 999 // MariaDB turns a longer list into a subquery, and may then lock other rows

// A session sends the statements of one call on one connection. See [session.render] for their arguments.
type session struct {
	*dialect
	*settings
	link
	ctx       context.Context // the caller's
	driverCtx context.Context // ends a little later
	latency   *latency
	failures  int // earlier tries of this call

	inTransaction bool
	inCallerTx    bool
	limitsWait    bool // its writes wait only briefly for a locked row
	pipelining    bool
	pending       []string // statements that are to travel together
	pendingBytes  int
}

// A link is a [sql.Conn] or a [sql.Tx].
type link interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

func (p *pool) newSession(ctx, driverCtx context.Context, c *conn) *session {
	return &session{dialect: p.dialect, settings: &c.settings, link: c.Conn, ctx: ctx, driverCtx: driverCtx, latency: &p.latency}
}

// exec sends a write. Within [session.pipeline] it may only queue it, and a later statement then returns its error.
func (c *session) exec(statement string, args ...any) error {
	text, params := c.render(statement, args, false)
	if !c.pipelining || len(params) > 0 {
		_, err := c.send(text, params)
		return err
	}
	if c.pendingBytes+len(text) > c.messageSize() {
		if err := c.flush(); err != nil {
			return err
		}
	}
	c.pending, c.pendingBytes = append(c.pending, text), c.pendingBytes+len(text)
	return nil
}

// change sends a write at once, and returns the server's count of changed rows.
func (c *session) change(statement string, args ...any) (int64, error) {
	return c.send(c.render(statement, args, false))
}

func (c *session) send(text string, params []any) (changed int64, err error) {
	if !c.inTransaction {
		text = c.writePrefix + text
	} else {
		text = c.txPrefix + text
	}
	if len(params) > 0 {
		params = c.withQueryMode(params)
	}
	err = c.roundTrip(text, func() error {
		result, err := c.ExecContext(c.driverCtx, text, params...)
		if err == nil {
			changed, err = result.RowsAffected()
		}
		return err
	})
	return changed, err
}

// query scans each row of the answer into dest, and then calls each.
func (c *session) query(dest row, each func(), statement string, args ...any) error {
	return c.sendQuery(dest, each, statement, args, !c.inTransaction && !c.singleWriter)
}

// writeQuery is query for a statement that writes a batch. Its time says nothing about the network.
func (c *session) writeQuery(dest row, each func(), statement string, args ...any) error {
	return c.sendQuery(dest, each, statement, args, false)
}

func (c *session) sendQuery(dest row, each func(), statement string, args row, timed bool) error {
	binary := c.arrayMode != nil && hasArray(args)
	text, params := c.render(statement, args, c.bindQueries || binary)
	if text = c.txPrefix + text; binary {
		params = append([]any{c.arrayMode}, params...)
	} else {
		params = c.withQueryMode(params)
	}
	return c.roundTrip(text, func() error { // a reader is refused before its first row
		sent := time.Now()
		rows, err := c.QueryContext(c.driverCtx, text, params...)
		if err != nil {
			return err
		}
		defer func() { _ = rows.Close() }()
		if timed {
			c.latency.observe(time.Since(sent))
		}
		for rows.Next() {
			if err := rows.Scan(dest...); err != nil {
				return err
			}
			each()
		}
		return rows.Err()
	})
}

// get scans the row of an answer that has at most one.
func (c *session) get(dest row, statement string, args ...any) error {
	return c.query(dest, func() {}, statement, args...)
}

func (c *session) withQueryMode(params []any) []any {
	if c.queryMode == nil {
		return params
	}
	return append([]any{c.queryMode}, params...)
}

// roundTrip calls send, which sends text, after the statements that are queued.
func (c *session) roundTrip(text string, send func() error) error {
	if err := c.flush(); err != nil {
		return err
	}
	if c.ctx.Err() != nil && !c.inTransaction {
		return notSentError{context.Cause(c.ctx)}
	}
	if c.maxPacket > 0 && len(text) >= c.maxPacket {
		return fmt.Errorf("a statement of %d bytes exceeds the server's max_allowed_packet of %d: raise that to 16M", len(text), c.maxPacket)
	}
	for { // SQLite leaves the waiting to its caller, if the DSN sets no busy timeout
		err := send()
		if !c.isBusy(err) {
			return err
		}
		select {
		case <-time.After(busyPause()):
		case <-c.ctx.Done():
			return errors.Join(err, context.Cause(c.ctx))
		}
	}
}

func busyPause() time.Duration { return time.Millisecond + rand.N(4*time.Millisecond) }

// messageSize is the size after which an INSERT or a script is cut, to stay within the server's packet.
func (c *session) messageSize() int {
	const size = 1 << 20
	if c.maxPacket > 0 {
		return min(size, c.maxPacket/4)
	}
	return size
}

// upsert inserts the rows in order, which is also the order in which it locks them.
// See [dialect.onConflict] for cond and assignments.
func (c *session) upsert(t table, rows []row, cond string, assignments ...string) error {
	return c.execAll(c.upserts(t, rows, cond, assignments...))
}

// upserts returns the statements of [session.upsert].
func (c *session) upserts(t table, rows []row, cond string, assignments ...string) (statements []string) {
	r := c.newRenderer(false)
	defer r.free()
	for len(rows) > 0 {
		r.text = append(r.text[:0], t.insert()...)
		for before := " VALUES ("; len(rows) > 0 && len(r.text) < c.messageSize(); rows, before = rows[1:], "),(" {
			r.write(before)
			addList(r, rows[0])
		}
		r.write(")" + c.onConflict(t, cond, assignments...))
		statements = append(statements, string(r.text))
	}
	return statements
}

func (c *session) remove(t table, ids []string) error {
	for ids := range slices.Chunk(ids, maxLockedKeys) {
		if err := c.exec(fmt.Sprintf(c.deleteFrom, t.name)+" WHERE id IN (?)"+c.notCovered, ids); err != nil {
			return err
		}
	}
	return nil
}

func (c *session) execAll(statements []string) error {
	for _, statement := range statements {
		if err := c.exec(statement); err != nil {
			return err
		}
	}
	return nil
}
