package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sync/errgroup"
)

// ReplicatedMySQLOptions change a pair of servers from its defaults.
type ReplicatedMySQLOptions struct {
	// SemiSync makes each commit wait, unseen by other sessions (AFTER_SYNC), until
	// the replica has it. The wait never falls back to asynchronous replication.
	SemiSync bool
	NoSync   bool     // as in MySQLOptions
	Args     []string // more options for both servers
}

// A ReplicatedMySQL is a primary and its replica, with GTIDs. It is always MySQL,
// never MariaDB. Its methods are for one goroutine at a time.
//
// Clients that should follow a change of primary dial a faultnet.Relay, which the
// caller points at Primary afterwards.
type ReplicatedMySQL struct {
	primary, replica *MySQL
	semiSync         bool
}

// StartReplicatedMySQL starts an empty pair, and waits until it replicates.
func StartReplicatedMySQL(ctx context.Context, options ReplicatedMySQLOptions) (*ReplicatedMySQL, error) {
	r := &ReplicatedMySQL{semiSync: options.SemiSync}
	var starting errgroup.Group
	starting.Go(func() (err error) { r.primary, err = StartMySQL(ctx, options.forServer(1)); return err })
	starting.Go(func() (err error) { r.replica, err = StartMySQL(ctx, options.forServer(2)); return err })
	err := starting.Wait()
	if err == nil {
		err = r.link(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, r.Stop())
	}
	return r, nil
}

func (o ReplicatedMySQLOptions) forServer(id int) MySQLOptions {
	return MySQLOptions{NoSync: o.NoSync, Args: append([]string{
		"--server-id=" + strconv.Itoa(id), "--gtid-mode=ON", "--enforce-gtid-consistency=ON", "--relay-log=relay",
		// A server that starts cannot know its role, so it waits to be told.
		"--super-read-only=ON", "--skip-replica-start=ON",
		"--plugin-load-add=semisync_source.so;semisync_replica.so;mysql_clone.so",
		"--rpl-semi-sync-replica-enabled=ON", "--rpl-semi-sync-source-wait-point=AFTER_SYNC",
		"--rpl-semi-sync-source-timeout=86400000",
	}, o.Args...)}
}

// Primary returns the server that takes writes now.
func (r *ReplicatedMySQL) Primary() *MySQL { return r.primary }

// Replica returns the other server. After FailOver it is dead until RebuildReplica.
func (r *ReplicatedMySQL) Replica() *MySQL { return r.replica }

// SwitchOver swaps the roles, and loses nothing. The old primary keeps its
// connections, turns read-only and becomes the replica.
func (r *ReplicatedMySQL) SwitchOver(ctx context.Context) error {
	// The first statement waits for the commits under way.
	err := r.primary.execAll(ctx, "SET GLOBAL super_read_only = ON", "SET GLOBAL rpl_semi_sync_source_enabled = OFF")
	if err != nil {
		return err
	}
	if err := r.AwaitReplica(ctx); err != nil {
		return err
	}
	if err := r.swapRoles(ctx); err != nil {
		return err
	}
	return r.link(ctx)
}

// FailOver kills the primary, and promotes the replica once it has applied all
// that it received. Until RebuildReplica, commits wait for nobody.
func (r *ReplicatedMySQL) FailOver(ctx context.Context) error {
	if err := r.primary.Kill(); err != nil {
		return err
	}
	if err := r.StallReplica(ctx); err != nil {
		return err
	}
	received, err := r.replica.Value(ctx, "SELECT received_transaction_set FROM performance_schema.replication_connection_status")
	if err != nil {
		return err
	}
	if err := r.replica.awaitTransactions(ctx, received); err != nil {
		return err
	}
	if err := r.swapRoles(ctx); err != nil {
		return err
	}
	return r.primary.Exec(ctx, "SET GLOBAL read_only = OFF")
}

// RebuildReplica replaces the replica's data with a clone of the primary's. A
// primary that was killed cannot simply rejoin: its recovery would commit
// transactions that no client was told of and that the new primary never got.
func (r *ReplicatedMySQL) RebuildReplica(ctx context.Context) error {
	if err := r.replica.Kill(); err != nil {
		return err
	}
	data := dataDir(r.replica.Dir)
	if err := os.RemoveAll(data); err != nil {
		return err
	}
	if err := r.primary.Exec(ctx, "CLONE LOCAL DATA DIRECTORY = '"+data+"'"); err != nil {
		return fmt.Errorf("clone the primary: %w", err)
	}
	if err := r.replica.Restart(ctx); err != nil {
		return err
	}
	return r.link(ctx)
}

// RestartPrimary restarts the primary in its role. By itself it would come back read-only.
func (r *ReplicatedMySQL) RestartPrimary(ctx context.Context) error {
	if err := r.primary.Restart(ctx); err != nil {
		return err
	}
	return r.link(ctx)
}

// StallReplica stops the replica from receiving. With SemiSync, every commit then
// hangs and keeps its locks, even if its client hangs up.
func (r *ReplicatedMySQL) StallReplica(ctx context.Context) error {
	return r.replica.Exec(ctx, "STOP REPLICA IO_THREAD")
}

// ResumeReplica undoes StallReplica, and waits until the replica is connected.
func (r *ReplicatedMySQL) ResumeReplica(ctx context.Context) error {
	if err := r.replica.Exec(ctx, "START REPLICA"); err != nil {
		return err
	}
	return r.replica.awaitValue(ctx, "ON", "SELECT service_state FROM performance_schema.replication_connection_status")
}

// StalledCommits counts the sessions of the primary that are in a commit: the one
// that waits for the replica, and those that queue behind it.
func (r *ReplicatedMySQL) StalledCommits(ctx context.Context) (int, error) {
	count, err := r.primary.Value(ctx, `
		SELECT COUNT(*) FROM performance_schema.processlist
		WHERE state LIKE 'Waiting for semi-sync ACK%' OR state = 'waiting for handler commit'`)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(count)
}

// AwaitReplica waits until the replica has applied all that the primary has committed.
func (r *ReplicatedMySQL) AwaitReplica(ctx context.Context) error {
	committed, err := r.primary.Value(ctx, "SELECT @@gtid_executed")
	if err != nil {
		return err
	}
	return r.replica.awaitTransactions(ctx, committed)
}

// LogTail returns the last lines of both servers' logs.
func (r *ReplicatedMySQL) LogTail() string {
	return "primary:\n" + r.primary.LogTail() + "\nreplica:\n" + r.replica.LogTail()
}

// Stop ends both servers.
func (r *ReplicatedMySQL) Stop() (err error) {
	for _, server := range []*MySQL{r.primary, r.replica} {
		if server != nil {
			err = errors.Join(err, server.Stop())
		}
	}
	return err
}

func (r *ReplicatedMySQL) swapRoles(ctx context.Context) error {
	r.primary, r.replica = r.replica, r.primary
	return r.primary.execAll(ctx, "STOP REPLICA", "RESET REPLICA ALL")
}

// link has the replica follow the primary, and only then lets the primary take writes.
func (r *ReplicatedMySQL) link(ctx context.Context) error {
	err := r.replica.execAll(ctx, "STOP REPLICA", `
		CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = `+r.primary.ports[0].String()+`,
			SOURCE_USER = 'root', SOURCE_AUTO_POSITION = 1, SOURCE_CONNECT_RETRY = 1, GET_SOURCE_PUBLIC_KEY = 1`)
	if err != nil {
		return err
	}
	if err := r.ResumeReplica(ctx); err != nil {
		return err
	}
	err = r.primary.awaitValue(ctx, "1",
		"SELECT variable_value FROM performance_schema.global_status WHERE variable_name = 'Rpl_semi_sync_source_clients'")
	if err != nil {
		return err
	}
	if err := r.AwaitReplica(ctx); err != nil {
		return err
	}
	return r.primary.execAll(ctx,
		"SET GLOBAL rpl_semi_sync_source_enabled = "+strconv.FormatBool(r.semiSync), "SET GLOBAL read_only = OFF")
}

func (m *MySQL) awaitTransactions(ctx context.Context, gtids string) error {
	return m.awaitValue(ctx, "0", "SELECT WAIT_FOR_EXECUTED_GTID_SET('"+gtids+"', 1)")
}

// awaitValue repeats a query until it returns want.
func (m *MySQL) awaitValue(ctx context.Context, want, query string) error {
	return m.await(ctx, func(ctx context.Context) error {
		got, err := m.Value(ctx, query)
		if err == nil && got != want {
			return fmt.Errorf("%s gives %q, not %q", query, got, want)
		}
		return err
	})
}

func (m *MySQL) execAll(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if err := m.Exec(ctx, statement); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	return nil
}
