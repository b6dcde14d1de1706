package main

import (
	"context"
	"database/sql"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/testenv/faultnet"
	"github.com/seckill/seckill/tools/chaos/tamper"
	"github.com/seckill/seckill/tools/harness"
)

// diskSize, in MiB, has room for an empty server's 100 and for a long run.
const diskSize = 300

// mysqlServers are a stage's database. Each kind sets the fields that apply to it.
type mysqlServers struct {
	lone   *testenv.MySQL
	disk   *testenv.SmallDisk
	pair   *testenv.ReplicatedMySQL
	relay  *faultnet.Relay // the pair's name
	vitess *testenv.Vitess

	mysqlWire *faultnet.Tripwire
	db        *sql.DB // to the primary, past every fault of the network
}

// A topology is the kind of database that a scenario has.
type topology int

const (
	_ topology = iota // one plain server
	onSmallDisk
	semiSyncPair
	asyncPair
	onVitess
)

func (t topology) replicated() bool { return t == semiSyncPair || t == asyncPair || t == onVitess }

func (s *stage) startLone(ctx context.Context) (addr string, err error) {
	if s.mysql == onSmallDisk {
		if s.disk, err = harness.Start(ctx, &s.Rig, testenv.StartSmallDisk, diskSize); err != nil {
			return "", err
		}
	}
	if s.lone, err = harness.Start(ctx, &s.Rig, testenv.StartMySQL, testenv.MySQLOptions{Disk: s.disk}); err != nil {
		return "", err
	}
	s.processes["mysql"] = s.lone.Process
	return s.lone.Addr, nil
}

func (s *stage) startPair(ctx context.Context) (addr string, err error) {
	options := testenv.ReplicatedMySQLOptions{SemiSync: s.mysql == semiSyncPair}
	if s.pair, err = harness.Start(ctx, &s.Rig, testenv.StartReplicatedMySQL, options); err != nil {
		return "", err
	}
	s.processes["mysql-1"], s.processes["mysql-2"] = s.pair.Primary().Process, s.pair.Replica().Process
	if s.relay, err = harness.Start(ctx, &s.Rig, faultnet.StartRelay, s.pair.Primary().Addr); err != nil {
		return "", err
	}
	return s.relay.Addr, nil
}

func (s *stage) startMySQL(ctx context.Context) error {
	if s.mysql == onVitess {
		return s.startVitess(ctx)
	}
	start := s.startLone
	if s.mysql.replicated() {
		start = s.startPair
	}
	addr, err := start(ctx)
	if err != nil {
		return err
	}
	statements := []string{"CREATE DATABASE " + database}
	for _, name := range s.history.Instances {
		user := "'" + userPrefix + name + "'"
		statements = append(statements, "CREATE USER "+user, "GRANT ALL ON *.* TO "+user)
	}
	for _, statement := range statements {
		if err := s.primary().Exec(ctx, statement); err != nil {
			return err
		}
	}
	if s.db, err = s.OpenDB("root@tcp(" + addr + ")/" + database + "?interpolateParams=true"); err != nil {
		return err
	}
	s.db.SetMaxIdleConns(0) // an idle connection would not survive MySQL's death, or follow its name

	if s.mischief != (tamper.Mischief{}) {
		saboteur, err := tamper.Start(ctx, addr, s.mischief)
		if err != nil {
			return err
		}
		s.OnStop(saboteur.Stop)
		addr = saboteur.Addr()
	}
	s.mysqlWire, err = harness.Start(ctx, &s.Rig, faultnet.StartTripwire, addr)
	return err
}

func (m *mysqlServers) primary() *testenv.MySQL {
	if m.pair != nil {
		return m.pair.Primary()
	}
	return m.lone
}

func (m *mysqlServers) restartMySQL(ctx context.Context) error {
	if m.pair != nil {
		return m.pair.RestartPrimary(ctx)
	}
	return m.lone.Restart(ctx)
}
