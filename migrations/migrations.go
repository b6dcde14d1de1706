// Package migrations embeds the schema and applies it with golang-migrate.
//
// Each MySQL file holds one statement, which the server applies whole or not at
// all. An interrupted migration runs again, unless the schema shows that it took
// effect. One that finds its table in use steps back, so that the sale goes on.
// A released file is never edited, and a new one must leave the previous
// release able to run, because both serve during a rolling upgrade.
//
// The database may be shared, so the version is kept in seckill_migrations. The
// first release kept it in schema_migrations, as other applications do. That table
// is never read or written, because nothing in it says whose it is.
//
// Vitess gets the MySQL files, and then a few of its own, which have their own version.
package migrations

import (
	"context"
	"embed"
	"errors"
	"fmt"

	"github.com/golang-migrate/migrate/v4"
	"github.com/golang-migrate/migrate/v4/database"
	"github.com/golang-migrate/migrate/v4/source/iofs"
)

//go:embed mysql/*.sql sqlite/*.sql vitess/*.sql
var files embed.FS

// A series is a folder of migrations, and the table that has its version.
type series struct{ folder, table string }

var (
	forMySQL  = series{"mysql", versionTable}
	forVitess = series{"vitess", "seckill_vitess_migrations"}
)

// A Status sets a database's schema beside this build's.
type Status struct {
	Version int  // 0 for an empty database
	Dirty   bool // Version was begun and not finished
	Latest  int  // the newest version that this build knows
}

// Up applies the pending migrations. Several processes may call it at once, and
// each waits for its turn until ctx ends. If none is pending it only reads. A
// schema newer than this build's is left as it is.
func Up(ctx context.Context, dsn string) error {
	err := withLock(ctx, dsn, func(s session) error {
		if s.keyspace != "" {
			return s.applyOnVitess(ctx)
		}
		return s.applyPending(ctx, forMySQL)
	})
	if is(err, tableDenied) {
		return fmt.Errorf("%w; run `seckill migrate up` as a user who may change the schema, "+
			"and let this user read and write the tables whose names begin with seckill_", err)
	}
	return err
}

func (s session) applyPending(ctx context.Context, of series) error {
	status, err := statusOf(ctx, s.conn, of)
	if err != nil || status.Version > status.Latest || status.Version == status.Latest && !status.Dirty {
		return err
	}
	db, err := s.openForChange(ctx, of)
	if err != nil {
		return err
	}
	if status.Dirty {
		if err := setVersion(db, status.Version-1); err != nil {
			return err
		}
	}
	if err := apply(of.folder, db); err != nil {
		return fmt.Errorf("%w; fix the cause and run `seckill migrate up`, "+
			"or make the change by hand and run `seckill migrate force VERSION`", err)
	}
	return nil
}

// Read returns the database's status, and writes nothing.
func Read(ctx context.Context, dsn string) (status Status, err error) {
	err = withLock(ctx, dsn, func(s session) (err error) {
		status, err = statusOf(ctx, s.conn, forMySQL)
		return err
	})
	return status, err
}

// Force records version as complete without running anything.
func Force(ctx context.Context, dsn string, version int) error {
	return withLock(ctx, dsn, func(s session) error {
		db, err := s.openForChange(ctx, forMySQL)
		if err != nil {
			return err
		}
		return setVersion(db, version)
	})
}

// UpSQLite creates the demo's tables.
func UpSQLite(db database.Driver) error { return apply("sqlite", db) }

func apply(dialect string, db database.Driver) error {
	source, err := iofs.New(files, dialect)
	if err != nil {
		return err
	}
	migrator, err := migrate.NewWithInstance("iofs", source, dialect, db)
	if err != nil {
		return err
	}
	if err := migrator.Up(); !errors.Is(err, migrate.ErrNoChange) {
		return err
	}
	return nil
}

func setVersion(db database.Driver, version int) error {
	if version <= 0 {
		version = database.NilVersion
	}
	return db.SetVersion(version, false)
}
