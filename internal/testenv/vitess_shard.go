package testenv

import (
	"context"
	"errors"
	"fmt"
)

// A Shard is one range of a cluster's rows. Each keyspace has a database of its own name there.
type Shard struct {
	Name   string
	MySQL  *MySQL           // the primary
	Tablet *Process         // that of [Keyspace] on the primary; its Addr serves HTTP
	Pair   *ReplicatedMySQL // nil if it has no replica

	tablets map[*MySQL]tablet // those of [Keyspace]
}

type tablet struct {
	*Process
	alias string
}

// FullName is the shard's name with its keyspace's, as Vitess's tools write it.
func (s *Shard) FullName() string { return s.keyspace(Keyspace) + "/" + s.Name }

// keyspace returns the one of a pair of keyspaces that has this shard.
func (s *Shard) keyspace(sharded string) string {
	if s.Name == GlobalShard {
		return sharded + globalSuffix
	}
	return sharded
}

func (v *Vitess) startShard(ctx context.Context, name string) (err error) {
	shard := &Shard{Name: name, tablets: map[*MySQL]tablet{}}
	if name == v.options.WithReplica {
		options := ReplicatedMySQLOptions{SemiSync: true, NoSync: v.options.NoSync, Args: v.options.MySQLArgs}
		if shard.Pair, err = StartReplicatedMySQL(ctx, options); err != nil {
			return err
		}
		v.own(shard.Pair)
		shard.MySQL = shard.Pair.Primary()
	} else {
		args := append([]string{"--gtid-mode=ON", "--enforce-gtid-consistency=ON"}, v.options.MySQLArgs...)
		if shard.MySQL, err = StartMySQL(ctx, MySQLOptions{NoSync: v.options.NoSync, Args: args}); err != nil {
			return err
		}
		v.own(shard.MySQL)
	}
	v.mu.Lock()
	v.shards[name] = shard
	v.mu.Unlock()
	// An unmanaged tablet insists on a password.
	return shard.MySQL.execAll(ctx, "CREATE USER vitess IDENTIFIED BY 'vitess'", "GRANT ALL ON *.* TO vitess WITH GRANT OPTION")
}

func (v *Vitess) startTablets(ctx context.Context, sharded string, shard *Shard) error {
	keyspace, servers := shard.keyspace(sharded), []*MySQL{shard.MySQL}
	if shard.Pair != nil {
		servers = append(servers, shard.Pair.Replica())
	}
	if err := shard.MySQL.Exec(ctx, "CREATE DATABASE "+keyspace); err != nil {
		return err
	}
	for _, server := range servers {
		started, err := v.startTablet(ctx, keyspace, shard.Name, server)
		if err == nil && server == shard.MySQL {
			err = v.Control(ctx, "TabletExternallyReparented", started.alias)
		}
		if err != nil {
			return err
		}
		if sharded == Keyspace {
			shard.tablets[server] = started
		}
	}
	shard.Tablet = shard.tablets[shard.MySQL].Process
	return nil
}

func (v *Vitess) startTablet(ctx context.Context, keyspace, shard string, server *MySQL) (started tablet, err error) {
	started.Process, err = v.startProgram(ctx, "vttablet", 2, func(ports []Port) ([]string, func(context.Context) error) {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.tablets++
		started.alias = fmt.Sprintf("%s-%d", cell, v.tablets)
		args := []string{
			"--port=" + ports[0].String(), "--grpc-port=" + ports[1].String(), "--tablet-path=" + started.alias, "--tablet-hostname=127.0.0.1",
			"--init-keyspace=" + keyspace, "--init-shard=" + shard, "--init-tablet-type=replica", "--init-db-name-override=" + keyspace,
			"--unmanaged", "--db-host=127.0.0.1", "--db-port=" + server.ports[0].String(), "--health-check-interval=1s",
			"--vreplication-retry-delay=1s", "--service-map=grpc-queryservice,grpc-tabletmanager,grpc-updatestream",
		}
		for _, role := range []string{"app", "appdebug", "allprivs", "dba", "filtered", "repl"} {
			args = append(args, "--db-"+role+"-user=vitess", "--db-"+role+"-password=vitess")
		}
		return args, func(ctx context.Context) error { return dial(ctx, ports[1].Addr) }
	})
	return started, err
}

// ChangePrimary makes a shard's replica its primary, and tells Vitess. Nothing is lost.
func (v *Vitess) ChangePrimary(ctx context.Context, name string) error {
	shard := v.Shard(name)
	if err := shard.Pair.SwitchOver(ctx); err != nil {
		return err
	}
	next := shard.tablets[shard.Pair.Primary()]
	shard.MySQL, shard.Tablet = shard.Pair.Primary(), next.Process
	if err := v.Control(ctx, "TabletExternallyReparented", next.alias); err != nil {
		return err
	}
	return v.AwaitServing(ctx)
}

// RestartMySQL restarts a shard's primary, and waits until vtgate reaches it again.
func (v *Vitess) RestartMySQL(ctx context.Context, name string) error {
	shard := v.Shard(name)
	restart := shard.MySQL.Restart
	if shard.Pair != nil {
		restart = shard.Pair.RestartPrimary
	}
	if err := restart(ctx); err != nil {
		return err
	}
	return v.AwaitServing(ctx)
}

func (s *Shard) stop() (err error) {
	for server, tablet := range s.tablets {
		err = errors.Join(err, tablet.Stop(), server.Stop())
	}
	return err
}
