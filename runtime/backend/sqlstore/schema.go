package sqlstore

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A table has only binary strings and BIGINT columns, so that no collation or time zone applies.
// Instants and durations are in microseconds.
type table struct {
	name, key, columns string
	types              []string
}

// The tables that are read and written in batches have a key of one column, such as "app/key",
// because every planner turns a list of those into index look-ups.
var (
	// An app's own row has the bare app name as its id. Its version is the epoch, which is thus lost
	// together with the records, and its data is the app's format. Whoever appends events locks it.
	records = table{"sundial_records", "id", "id, version, data", []string{"{key}", "BIGINT", "{bytes}"}}
	entries = table{"sundial_entries", "id", "id, data", []string{"{key}", "{bytes}"}}
	events  = table{"sundial_events", "app, revision", "app, revision, data", []string{"{name}", "BIGINT", "{bytes}"}}
	// Only format 1 uses the column previous.
	members = table{"sundial_members", "app, id", "app, id, info, previous, seen", []string{"{name}", "{name}", "{bytes}", "BIGINT", "BIGINT"}}
	// A mutex is held until renewed + ttl. It keeps its row for a while when it is free, so that every change is an insert in key order.
	mutexes = table{"sundial_mutexes", "id", "id, token, ttl, renewed", []string{"{key}", "BIGINT", "BIGINT", "BIGINT"}}
	formats = table{"sundial_format", "format", "format", []string{"BIGINT"}}

	tables = []table{records, entries, events, members, mutexes, formats}

	// The index is created when it is first used, so an app without instances needs no new table.
	// A list is named "app/list". See [session.markIndex] for the row whose id is the bare app name.
	indexed  = table{"sundial_indexed", "id", "id, version, data, list, due", []string{"{key}", "BIGINT", "{bytes}", "{list}", "BIGINT"}}
	dueIndex = table{name: "sundial_indexed_due", columns: "list, due, id"}
)

func (t table) insert() string { return "INSERT INTO " + t.name + " (" + t.columns + ")" }

func (t table) create(d *dialect) string {
	ending := "\n){options}"
	switch t.name {
	case taskConf.name:
		return d.confTable
	case dueIndex.name:
		return "CREATE INDEX IF NOT EXISTS " + t.name + " ON " + indexed.name + " (" + t.columns + ")"
	case records.name, mutexes.name:
		if d.spareRoom != "" {
			ending += " WITH " + d.spareRoom
		}
	case indexed.name:
		ending = "{due index}" + ending + "{vacuum}"
	}
	var ddl strings.Builder
	fmt.Fprintf(&ddl, "CREATE TABLE IF NOT EXISTS %s (\n", t.name)
	for i, column := range strings.Split(t.columns, ", ") {
		fmt.Fprintf(&ddl, "  %s %s NOT NULL,\n", column, t.types[i])
	}
	return d.types.Replace(ddl.String() + "  PRIMARY KEY (" + t.key + ")" + ending)
}

// indexTables returns what the index needs. MySQL creates a table's indexes with it.
func (d *dialect) indexTables() []table {
	if d.duplicateKey {
		return []table{indexed}
	}
	return []table{indexed, dueIndex}
}

func (d *dialect) allTables() []table { return slices.Concat(tables, d.indexTables()) }

func (d *dialect) createScript(tables []table) string {
	var script strings.Builder
	for _, t := range tables {
		script.WriteString(t.create(d) + ";\n")
	}
	return script.String()
}

func (s *store) Schema() string {
	script := s.dialect.createScript(s.dialect.allTables())
	if s.dialect.spareRoom != "" { // for tables that an earlier release created
		script += fmt.Sprintf("ALTER TABLE %s SET %[3]s;\nALTER TABLE %[2]s SET %[3]s;\n", records.name, mutexes.name, s.dialect.spareRoom)
	}
	return script + s.dialect.insertFirstFormat() + ";\n"
}

// A noIndexError says that the server refused to create the index.
type noIndexError struct{ error }

func (e noIndexError) Unwrap() error { return e.error }

func (c *session) setUpIndex() error {
	missing, err := c.missingTables(c.indexTables()...)
	if err != nil {
		return err
	}
	err = c.createTables(missing)
	if refused, ok := errors.AsType[createError](err); ok {
		return noIndexError{fmt.Errorf("per= tasks need the table %s, which could not be created (%w); apply this, and grant SELECT, INSERT, UPDATE and DELETE on it: %s",
			indexed.name, refused.cause, strings.Join(strings.Fields(c.createScript(missing)), " "))}
	}
	return err
}

// setUp creates whatever is missing. Each statement may be repeated and holds no lock afterwards,
// so any number of nodes can run it, and one that dies or runs out of time leaves less for the next try.
func (c *session) setUp() error {
	missing, err := c.missingTables(tables...)
	if err != nil {
		return err
	}
	var format int64
	if !slices.ContainsFunc(missing, func(t table) bool { return t.name == formats.name }) {
		if format, err = c.readSharedFormat(); err != nil {
			return err
		}
	}
	if err := c.createTables(missing); err != nil || format != 0 {
		return err
	}
	return c.exec(c.insertFirstFormat())
}

func (c *session) missingTables(wanted ...table) (missing []table, err error) {
	found, dest, tests := make([]bool, len(wanted)), make(row, len(wanted)), make([]string, len(wanted))
	for i, t := range wanted {
		dest[i], tests[i] = &found[i], fmt.Sprintf(c.hasTable, t.name)
	}
	if err := c.get(dest, "SELECT "+strings.Join(tests, ", ")); err != nil {
		return nil, err
	}
	for i, t := range wanted {
		if !found[i] {
			missing = append(missing, t)
		}
	}
	return missing, nil
}

func (c *session) createTables(missing []table) error {
	createErr := c.pipeline(func() error {
		for _, t := range missing {
			if err := c.exec(t.create(c.dialect)); err != nil {
				return err
			}
		}
		return nil
	})
	if createErr == nil {
		return nil
	}
	left, err := c.missingTables(missing...)
	switch {
	case err != nil:
		return createErr
	case len(left) < len(missing): // PostgreSQL fails the slower of two nodes that create a table
		return c.createTables(left)
	default:
		return createError{left[0].name, createErr}
	}
}

// A createError says that a server which still answers did not create a table.
type createError struct {
	table string
	cause error
}

func (e createError) Error() string {
	return fmt.Sprintf("create table %s (without the right to, apply the store's Schema by hand): %v", e.table, e.cause)
}

func (e createError) Unwrap() error { return e.cause }
