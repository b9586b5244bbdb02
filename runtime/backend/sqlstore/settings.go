package sqlstore

import (
	"database/sql"
	"errors"
	"strings"
)

// settings are what a connection's server, session and driver need or allow. They are read when it is opened.
type settings struct {
	script         func(statements []string) string // joins statements into one message; nil if it cannot be done
	maxPacket      int                              // bytes in a message; 0 if there is no limit to speak of
	writePrefix    string                           // goes before a write outside a transaction
	limitOneWait   string                           // goes before such a write to limit its wait for a row to {seconds}; empty if it cannot be done
	txPrefix       string                           // goes before each statement in a caller's transaction
	staleReads     bool                             // a plain read in a caller's transaction may miss later commits
	queryMode      any                              // if not nil, goes before a query's arguments
	arrayMode      any                              // the same for a query with arrays, which can then be sent in binary
	bindQueries    bool                             // the driver prepares and caches each query, so its text must not vary
	writableWith   bool                             // a WITH clause can write
	sessionChanged bool                             // the application must not get this connection back
}

func inspectMySQL(c *session) error {
	var version, mode string
	var autocommit bool
	if err := c.get(row{&version, &mode, &autocommit, &c.maxPacket}, "SELECT VERSION(), CONCAT('-', @@sql_mode), @@autocommit, @@max_allowed_packet"); err != nil {
		return err
	}
	if strings.Contains(version, "MariaDB") {
		c.script = func(statements []string) string {
			return "BEGIN NOT ATOMIC " + strings.Join(statements, "; ") + "; END"
		}
		c.limitOneWait = "SET STATEMENT innodb_lock_wait_timeout = {seconds} FOR "
	}
	// These modes change the grammar, or what a statement stores.
	c.sessionChanged = !autocommit || strings.Contains(mode, "ORACLE") ||
		strings.Contains(mode, "EMPTY_STRING_IS_NULL") || strings.Contains(mode, "SIMULTANEOUS_ASSIGNMENT")
	if c.sessionChanged {
		return c.exec("SET SESSION autocommit = 1, SESSION sql_mode = 'STRICT_ALL_TABLES'")
	}
	return nil
}

// inspectPostgres changes nothing in the session, which a pooler may share with other clients.
func inspectPostgres(c *session) error {
	c.script, c.limitOneWait = postgresScript, postgresLimitWait+"; "
	if conn, ok := c.link.(*sql.Conn); ok {
		c.queryMode, c.arrayMode = pgxUnpreparedModes(conn)
	}
	var readCommitted bool
	err := c.get(row{&readCommitted, &c.bindQueries}, `SELECT current_setting('default_transaction_isolation') = 'read committed',
		EXISTS (SELECT 1 FROM pg_prepared_statements WHERE statement = current_query())`)
	// At a stricter level, concurrent writes fail each other. Drivers let only a statement without results follow another.
	if c.writableWith = readCommitted; !readCommitted {
		c.writePrefix = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; "
	}
	return err
}

func postgresScript(statements []string) string { return strings.Join(statements, "; ") }

// inspectMySQLTx turns off, statement by statement, the check with which MariaDB rolls back
// a transaction that locks a row newer than its snapshot.
func inspectMySQLTx(c *session) error {
	var value string
	err := c.get(row{new(string), &value}, "SHOW SESSION VARIABLES LIKE 'innodb_snapshot_isolation'")
	if value == "ON" {
		c.txPrefix = "SET STATEMENT innodb_snapshot_isolation = OFF FOR "
	}
	c.staleReads = true // the server does not tell a transaction's own level
	return err
}

// inspectPostgresTx assumes a driver that caches queries, since a [sql.Tx] hides which one it has.
func inspectPostgresTx(c *session) error {
	c.script, c.bindQueries = postgresScript, true
	return c.get(row{&c.staleReads}, "SELECT current_setting('transaction_isolation') IN ('repeatable read', 'serializable')")
}

func inspectSQLite(c *session) error {
	var file string
	if err := c.get(row{&file}, "SELECT file FROM pragma_database_list WHERE name = 'main'"); err != nil || file != "" {
		return err
	}
	return errors.New("the SQLite database is in memory, where each connection has its own: use a file, or memstore")
}
