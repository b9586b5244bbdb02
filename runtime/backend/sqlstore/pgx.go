package sqlstore

import (
	"database/sql"
	"fmt"
	"reflect"
)

// pgxUnpreparedModes returns pgx.QueryExecModeExec and pgx.QueryExecModeCacheDescribe if conn is a connection
// of pgx that would prepare its queries, and otherwise nil. As a query's first argument, either makes pgx leave no
// statement on the server, where a pooler would mix it up with those of other clients. The first takes one
// round trip. The second takes one more for a text that is new to the connection, but sends values in binary.
//
// It reads the exported Conn().Config() by reflection, so that programs on other drivers do not link pgx.
func pgxUnpreparedModes(conn *sql.Conn) (exec, cacheDescribe any) {
	_ = conn.Raw(func(driverConn any) error { // if conn is closed, its first query says so
		config := reflect.Indirect(callGetter(callGetter(reflect.ValueOf(driverConn), "Conn"), "Config"))
		if config.Kind() != reflect.Struct {
			return nil
		}
		current, cache := config.FieldByName("DefaultQueryExecMode"), config.FieldByName("DescriptionCacheCapacity")
		if !current.CanInt() || fmt.Sprint(current) == "simple protocol" {
			return nil
		}
		const modes = 16 // more than pgx has
		for n := range int64(modes) {
			switch m := reflect.ValueOf(n).Convert(current.Type()).Interface(); fmt.Sprint(m) {
			case "exec":
				exec = m
			case "cache describe":
				if cache.CanInt() && cache.Int() > 0 {
					cacheDescribe = m
				}
			}
		}
		return nil
	})
	return exec, cacheDescribe
}

// callGetter returns the zero Value if v has no such method.
func callGetter(v reflect.Value, name string) reflect.Value {
	if v.IsValid() {
		if method := v.MethodByName(name); method.IsValid() && method.Type().NumIn() == 0 && method.Type().NumOut() == 1 {
			return method.Call(nil)[0]
		}
	}
	return reflect.Value{}
}

// explainPooler adds the cure to the errors that a pooler causes when a wrapper hides pgx from [pgxUnpreparedModes].
func explainPooler(err error) error {
	const duplicateStatement, unknownStatement = "42P05", "26000"
	if code := sqlState(err); code == duplicateStatement || code == unknownStatement {
		return fmt.Errorf("%w (behind a pooler such as PgBouncer, add default_query_exec_mode=exec to pgx's DSN)", err)
	}
	return err
}
