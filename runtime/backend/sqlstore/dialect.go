package sqlstore

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"strconv"
	"strings"
)

// A dialect is all that differs between the databases.
type dialect struct {
	types       *strings.Replacer           // fills in the schema
	now         string                      // the server's clock, in microseconds since 1970
	literal     func(text, b []byte) []byte // appends a binary string
	placeholder func(n int) string
	deleteFrom  string // a format for the table; the statement must lock only the rows that it names
	notCovered  string // ends its WHERE, since MariaDB scans and locks all of a small table if the key covers the statement
	hasTable    string // a format for a table's name
	position    string // a format for a text and a part of it; 0 if the part is absent
	isReplica   string
	asBytes     string               // a format for a column, which in SQLite may hold a value of any type
	inspect     func(*session) error // fills in the settings of a new connection
	inspectTx   func(*session) error // the same for a caller's transaction

	// A read in a transaction must see the latest commit, also where the server would answer from a snapshot.
	byPrimaryKey, forUpdate, forShare string

	// The server ends a transaction whose client is silent for {seconds},
	// so that a frozen node does not keep its rows locked.
	begin, commit string
	rollback      []string

	// What begin and commit end with, for a transaction that waits at most {seconds} for a row.
	limitWait, restoreWait string

	// A range of an index must be read in order and only up to the limit, whatever the statistics say.
	byDue string
	limit string

	// A table option that leaves room for a second version of each row in its page. An update then leaves the index alone.
	spareRoom string

	readLocks    bool // a transaction's read with forUpdate locks the rows in key order, or has no need to
	hasArrays    bool // a batch can be sent as arrays
	duplicateKey bool // ON DUPLICATE KEY UPDATE in place of ON CONFLICT
	singleWriter bool // one writer at a time, and the others are refused instead of queued

	confTable   string
	confColumns string // yields each column of task_conf: its name, its type, and whether it takes NULL
	exactText   string // a format that makes a text compare byte by byte
}

// Turning autocommit back on commits, so one statement ends the transaction and restores the session.
const mysqlCommit = "SET SESSION autocommit = 1, SESSION wait_timeout = @sundial_wait"

const postgresLimitWait = "SET LOCAL lock_timeout = '{seconds}s'"

var mysql = dialect{
	types: strings.NewReplacer("{key}", "VARBINARY(600)", "{name}", "VARBINARY(64)", "{bytes}", "MEDIUMBLOB", "{options}", " ENGINE=InnoDB",
		"{list}", "VARBINARY(129)", "{due index}", ",\n  KEY "+dueIndex.name+" ("+dueIndex.columns+")", "{vacuum}", ""),
	now: "TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6))",
	literal: func(text, b []byte) []byte {
		if len(b) > 1024 { // in hex, the largest value would not fit MariaDB's default packet
			return append(base64.StdEncoding.AppendEncode(append(text, "FROM_BASE64('"...), b), "')"...)
		}
		return hexLiteral(text, b)
	},
	placeholder:  questionMark,
	deleteFrom:   "DELETE %[1]s FROM %[1]s FORCE INDEX (PRIMARY)",
	notCovered:   " AND LENGTH(data) >= 0",
	hasTable:     "EXISTS (SELECT 1 FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = '%s')",
	position:     "INSTR(%s, %s)",
	isReplica:    "CAST(@@read_only AS CHAR) NOT IN ('0', 'OFF')",
	asBytes:      "%s",
	inspect:      inspectMySQL,
	inspectTx:    inspectMySQLTx,
	limitWait:    ", @sundial_row_wait = @@SESSION.innodb_lock_wait_timeout, SESSION innodb_lock_wait_timeout = {seconds}",
	restoreWait:  ", SESSION innodb_lock_wait_timeout = @sundial_row_wait",
	byDue:        " FORCE INDEX (" + dueIndex.name + ")",
	limit:        "?",
	byPrimaryKey: " FORCE INDEX (PRIMARY)",
	forUpdate:    " FOR UPDATE",
	forShare:     " LOCK IN SHARE MODE",
	begin:        "SET @sundial_wait = @@SESSION.wait_timeout, SESSION wait_timeout = {seconds}, SESSION autocommit = 0",
	commit:       mysqlCommit,
	rollback:     []string{"ROLLBACK", mysqlCommit},
	duplicateKey: true,
	readLocks:    true,
	confTable: `CREATE TABLE IF NOT EXISTS task_conf (
  id INT AUTO_INCREMENT PRIMARY KEY,
  task_name VARCHAR(255) UNIQUE,
  status TINYINT,
  cron VARCHAR(50)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci`,
	confColumns: `SELECT column_name, column_type, is_nullable = 'YES' FROM information_schema.columns
		WHERE table_schema = DATABASE() AND table_name = 'task_conf'`,
	exactText: "CAST(CONVERT(%s USING utf8mb4) AS BINARY)",
}

var postgres = dialect{
	types: strings.NewReplacer("{key}", "BYTEA", "{name}", "BYTEA", "{bytes}", "BYTEA", "{options}", "",
		"{list}", "BYTEA", "{due index}", "", "{vacuum}", " WITH (autovacuum_vacuum_scale_factor = 0.01)"),
	now: "(EXTRACT(EPOCH FROM statement_timestamp()) * 1000000)::bigint",
	literal: func(text, b []byte) []byte {
		return append(hex.AppendEncode(append(text, `E'\\x`...), b), "'::bytea"...)
	},
	placeholder: func(n int) string { return "$" + strconv.Itoa(n) },
	deleteFrom:  "DELETE FROM %s",
	hasTable:    "to_regclass('%s') IS NOT NULL",
	position:    "POSITION(%[2]s IN %[1]s)",
	isReplica:   "pg_is_in_recovery()",
	asBytes:     "%s",
	forShare:    " FOR SHARE",
	inspect:     inspectPostgres,
	inspectTx:   inspectPostgresTx,
	hasArrays:   true,
	spareRoom:   "(fillfactor = 40)",
	limitWait:   "; " + postgresLimitWait,
	limit:       "(SELECT ?)", // a limit that the planner cannot see makes it choose the plan that starts soonest
	begin:       "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '{seconds}s'",
	commit:      "COMMIT",
	rollback:    []string{"ROLLBACK"},
	confTable: `CREATE TABLE IF NOT EXISTS task_conf (
  id SERIAL PRIMARY KEY,
  task_name VARCHAR(255) UNIQUE,
  status SMALLINT,
  cron VARCHAR(50),
  EXCLUDE (lower(task_name) WITH =)
)`,
	confColumns: `SELECT attname, format_type(atttypid, atttypmod), NOT attnotnull FROM pg_attribute
		WHERE attrelid = to_regclass('task_conf')`,
	exactText: `CAST(%s AS TEXT) COLLATE "C"`,
}

var sqlite = dialect{
	types: strings.NewReplacer("{key}", "BLOB", "{name}", "BLOB", "{bytes}", "BLOB", "{options}", "",
		"{list}", "BLOB", "{due index}", "", "{vacuum}", ""),
	now:          "(CAST(ROUND((julianday('now') - 2440587.5) * 86400000) AS INTEGER) * 1000)",
	literal:      hexLiteral,
	placeholder:  questionMark,
	deleteFrom:   "DELETE FROM %s",
	hasTable:     "EXISTS (SELECT 1 FROM sqlite_master WHERE name = '%s')",
	position:     "INSTR(%s, %s)",
	isReplica:    "0",
	asBytes:      "CAST(%s AS BLOB)",
	inspect:      inspectSQLite,
	inspectTx:    func(*session) error { return nil },
	byDue:        " INDEXED BY " + dueIndex.name,
	limit:        "?",
	begin:        "BEGIN IMMEDIATE",
	commit:       "COMMIT",
	rollback:     []string{"ROLLBACK"},
	singleWriter: true,
	readLocks:    true,
	confTable: `CREATE TABLE IF NOT EXISTS task_conf (
  id INTEGER PRIMARY KEY,
  task_name VARCHAR(255) COLLATE NOCASE UNIQUE,
  status TINYINT,
  cron VARCHAR(50)
)`,
	confColumns: `SELECT name, type, NOT "notnull" FROM pragma_table_info('task_conf')`,
	exactText:   "%s COLLATE BINARY",
}

func hexLiteral(text, b []byte) []byte {
	return append(hex.AppendEncode(append(text, "X'"...), b), '\'')
}

func questionMark(int) string { return "?" }

// onConflict ends an INSERT: a row that is already there gets the assignments, if cond holds
// or is empty. Both may read the old row as "old.column" and the new one as "new.column".
// MySQL assigns from left to right, so what cond reads is assigned last.
func (d *dialect) onConflict(t table, cond string, assignments ...string) string {
	if !d.duplicateKey {
		clause := " ON CONFLICT (" + t.key + ") DO UPDATE SET " + strings.Join(assignments, ", ")
		if cond != "" {
			clause += " WHERE " + cond
		}
		return strings.NewReplacer("old.", t.name+".", "new.", "excluded.").Replace(clause)
	}
	set := make([]string, len(assignments))
	for i, assignment := range assignments {
		set[i] = assignment
		if column, value, _ := strings.Cut(assignment, " = "); cond != "" {
			set[i] = column + " = IF(" + cond + ", " + value + ", old." + column + ")"
		}
	}
	names := []string{"old.", t.name + "."}
	for column := range strings.SplitSeq(t.columns, ", ") {
		names = append(names, "new."+column, "VALUES("+column+")")
	}
	return " ON DUPLICATE KEY UPDATE " + strings.NewReplacer(names...).Replace(strings.Join(set, ", "))
}

// updatedAll reports whether an upsert's count of changed rows proves that it wrote each of its rows.
// MySQL counts 2 for an update, and 1 for an insert or, with some drivers' flags, for a row that it left alone.
func (d *dialect) updatedAll(changed int64, rows int) bool {
	if d.duplicateKey {
		rows *= 2
	}
	return changed == int64(rows)
}

// isLockTimeout reports whether the server gave up waiting for a row.
func isLockTimeout(err error) bool {
	return sqlState(err) == "55P03" || err != nil && strings.Contains(err.Error(), "Error 1205")
}

// sqlState returns the code of an error from PostgreSQL.
func sqlState(err error) string {
	var coded interface{ SQLState() string }
	if errors.As(err, &coded) {
		return coded.SQLState()
	}
	return ""
}

// isBusy reports whether a statement may simply be sent again, once another writer has finished.
// With a shared cache, SQLite says that a table or the schema is locked, in place of the database.
func (d *dialect) isBusy(err error) bool {
	return d.singleWriter && err != nil && strings.Contains(err.Error(), " is locked")
}
