package testenv

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"

	_ "github.com/go-sql-driver/mysql" // registers the driver
)

// templateRedoLog keeps the template small, and so quick to copy.
const templateRedoLog = "--innodb-redo-log-capacity=8M"

// MySQLOptions change a server from its defaults, which include the binary log
// and a flush to disk at every commit.
type MySQLOptions struct {
	NoSync bool       // skip those flushes; never for a benchmark
	Args   []string   // more server options, which win over this package's
	Disk   *SmallDisk // keeps the data and the binary log there; not for MariaDB
}

// MySQL is a MySQL or MariaDB server. Its user is root, with no password.
type MySQL struct {
	*Process
	databases atomic.Int64
}

// StartMySQL starts an empty MySQL.
func StartMySQL(ctx context.Context, options MySQLOptions) (*MySQL, error) {
	server, err := Find("mysqld")
	if err != nil {
		return nil, err
	}
	// MariaDB's packages answer to this name too.
	if target, err := filepath.EvalSymlinks(server); err == nil && filepath.Base(target) == "mariadbd" {
		return nil, notInstalled("mysqld")
	}
	return flavour{
		name:       "mysql",
		server:     server,
		args:       []string{"--mysqlx=OFF"},
		initialise: []string{server, "--no-defaults", "--initialize-insecure", templateRedoLog},
	}.start(ctx, options)
}

// StartMariaDB starts an empty MariaDB.
func StartMariaDB(ctx context.Context, options MySQLOptions) (*MySQL, error) {
	server, err := Find("mariadbd")
	if err != nil {
		return nil, err
	}
	installer, err := Find("mariadb-install-db")
	if err != nil {
		return nil, err
	}
	prefix := filepath.Dir(filepath.Dir(server))
	shared := []string{"--basedir=" + prefix, "--innodb-log-file-size=32M"}
	return flavour{
		name:   "mariadb",
		server: server,
		args:   shared,
		env:    []string{"LD_LIBRARY_PATH=" + serversPath("debian", "lib")},
		initialise: append([]string{
			installer, "--no-defaults", "--force", "--skip-test-db", "--auth-root-authentication-method=normal",
		}, shared...),
	}.start(ctx, options)
}

// DSN returns a plain DSN for a database on this server.
func (m *MySQL) DSN(database string) string { return rootDSN(m.Addr, database) }

// CreateDatabase makes an empty database and returns its DSN.
func (m *MySQL) CreateDatabase(ctx context.Context) (string, error) {
	name := fmt.Sprintf("seckill_%d", m.databases.Add(1))
	return m.DSN(name), m.Exec(ctx, "CREATE DATABASE "+name)
}

// Exec runs one statement on a connection of its own.
func (m *MySQL) Exec(ctx context.Context, statement string) error {
	return execOnce(ctx, m.Addr, statement)
}

// Value runs a query that returns one value, on a connection of its own.
func (m *MySQL) Value(ctx context.Context, query string) (string, error) {
	return valueIn(ctx, m.DSN(""), query)
}

func valueIn(ctx context.Context, dsn, query string) (value string, err error) {
	db, err := sql.Open("mysql", dsn)
	if err != nil {
		return "", err
	}
	err = db.QueryRowContext(ctx, query).Scan(&value)
	return value, errors.Join(err, db.Close())
}

func rootDSN(addr, database string) string { return "root@tcp(" + addr + ")/" + database }

func execOnce(ctx context.Context, addr, statement string) error {
	return execIn(ctx, rootDSN(addr, ""), statement)
}

func execIn(ctx context.Context, dsn, statement string) error {
	db, err := sql.Open("mysql", dsn)
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, statement)
	return errors.Join(err, db.Close())
}

// A flavour is what differs between MySQL and MariaDB.
type flavour struct {
	name, server          string
	args, env, initialise []string
}

func (f flavour) start(ctx context.Context, options MySQLOptions) (*MySQL, error) {
	template, err := f.template(ctx)
	if err != nil {
		return nil, err
	}
	process, err := Start(ctx, f.name, 1, func(dir string, ports []Port) (Command, error) {
		data := dataDir(dir)
		copyTo := data
		if options.Disk != nil {
			data, copyTo = options.Disk.fromInside(filepath.Base(dir)), options.Disk.fromOutside(filepath.Base(dir))
		}
		args := []string{
			"--no-defaults", "--datadir=" + data, "--tmpdir=" + dir, "--bind-address=127.0.0.1", "--port=" + ports[0].String(),
			"--socket=mysql.sock", // relative, as a socket's path must be short
			"--max-connections=2000",
		}
		args = append(append(args, f.args...), userArgs()...)
		if options.NoSync {
			args = append(args, "--innodb-flush-log-at-trx-commit=2", "--sync-binlog=0")
		}
		command := Command{
			Path: f.server, Args: append(args, options.Args...), Env: f.env,
			Ready: func(ctx context.Context) error { return execOnce(ctx, ports[0].Addr, "SELECT 1") },
		}
		if options.Disk != nil {
			// InnoDB aborts if the disk fills while it is growing its redo log.
			command.Args = append(command.Args, "--user=root", templateRedoLog)
			command = options.Disk.enter(command)
		}
		return command, copyData(template, copyTo)
	})
	if err != nil {
		return nil, err
	}
	return &MySQL{Process: process}, nil
}

func dataDir(dir string) string { return filepath.Join(dir, "data") }

// copyData leaves out the server's UUID, which a replica must not share.
func copyData(template, data string) error {
	return errors.Join(os.CopyFS(data, os.DirFS(template)), os.RemoveAll(filepath.Join(data, "auto.cnf")))
}

// template returns an initialised data folder for this build of the server.
// Making one takes several seconds, and copying it a fraction of one.
func (f flavour) template(ctx context.Context) (string, error) {
	version, err := f.run(ctx, f.server, "--no-defaults", "--version")
	if err != nil {
		return "", err
	}
	name := fmt.Sprintf("%s-%.6x", f.name, sha256.Sum256(version))
	return withCacheEntry(name, func(path string) error {
		if _, err := os.Stat(path); err == nil {
			return nil
		}
		partial := path + ".partial"
		if err := os.RemoveAll(partial); err != nil {
			return err
		}
		args := append(append(f.initialise[1:], "--datadir="+partial), userArgs()...)
		if _, err := f.run(ctx, f.initialise[0], args...); err != nil {
			return err
		}
		return os.Rename(partial, path)
	})
}

func (f flavour) run(ctx context.Context, program string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), f.env...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, output)
	}
	return output, nil
}

// userArgs gives the consent that both servers want before they run as root.
func userArgs() []string {
	if os.Geteuid() == 0 {
		return []string{"--user=root"}
	}
	return nil
}
