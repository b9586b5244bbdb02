package sqlstore_test

import (
	"database/sql"
	"fmt"
	"log"
	"strings"

	sundial "github.com/sundial-cron/sundial/runtime"
	"github.com/sundial-cron/sundial/runtime/backend/sqlstore"
)

func ExampleMySQL() {
	db, err := sql.Open("mysql", "shop@tcp(db:3306)/shop")
	if err != nil {
		log.Fatal(err)
	}
	config := sundial.Config{App: "shop", Store: sqlstore.MySQL(db, sqlstore.WithTaskConf())}
	_ = config // for sundial.New
}

func ExamplePostgres() {
	db, err := sql.Open("pgx", "postgres://shop@db/shop")
	if err != nil {
		log.Fatal(err)
	}
	config := sundial.Config{App: "shop", Store: sqlstore.Postgres(db)}
	_ = config // for sundial.New
}

func ExampleSQLite() {
	db, err := sql.Open("sqlite", "sundial.db")
	if err != nil {
		log.Fatal(err)
	}
	config := sundial.Config{App: "shop", Store: sqlstore.SQLite(db)}
	_ = config // for sundial.New
}

func ExampleStore_schema() {
	script := sqlstore.Postgres(nil).Schema()
	first, _, _ := strings.Cut(script, ";")
	fmt.Println(first)
	// Output:
	// CREATE TABLE IF NOT EXISTS sundial_records (
	//   id BYTEA NOT NULL,
	//   version BIGINT NOT NULL,
	//   data BYTEA NOT NULL,
	//   PRIMARY KEY (id)
	// ) WITH (fillfactor = 40)
}
