package repo

import (
	"database/sql"
	"errors"
	"time"

	migratesqlite "github.com/golang-migrate/migrate/v4/database/sqlite"
	"github.com/libtnb/sqlite"

	"github.com/seckill/seckill/migrations"
)

// OpenSQLite creates the demo's store in a new file. Its single connection runs
// one transaction at a time, so it shows nothing about races or speed.
func OpenSQLite(path string, timeout time.Duration) (*Store, error) {
	conns, err := sql.Open(sqlite.DriverName, path+"?_time_format=sqlite&_timezone=UTC&_pragma=synchronous(off)")
	if err != nil {
		return nil, err
	}
	conns.SetMaxOpenConns(1)
	schema, err := migratesqlite.WithInstance(conns, &migratesqlite.Config{})
	if err == nil {
		err = migrations.UpSQLite(schema)
	}
	if err != nil {
		return nil, errors.Join(err, conns.Close())
	}
	only, err := newPool(conns, sqlite.New(sqlite.Config{Conn: conns}), timeout)
	if err != nil {
		return nil, err
	}
	store := &Store{engine: sqliteEngine, salePool: only, reportPool: only, feedPool: only}
	store.layout = oneServer{store}
	return store, nil
}
