package testenv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

const (
	// Keyspace is the one that [StartVitess] makes.
	Keyspace = "seckill"
	// GlobalShard names the one shard of a keyspace's unsharded companion.
	GlobalShard = "0"

	globalSuffix = "_global"
	cell         = "local"
)

// VitessOptions change a cluster from its defaults.
type VitessOptions struct {
	Shards      int      // 2 by default; a power of two
	NoSync      bool     // as in MySQLOptions
	WithReplica string   // a shard that gets one, for [Vitess.ChangePrimary]
	MySQLArgs   []string // more options for every MySQL
}

// Vitess is a cluster with the VSchema and the flags of deploy/vitess, and no tables. Each shard
// is a MySQL of its own under an unmanaged tablet. Its methods are for one goroutine at a time.
type Vitess struct {
	Gate  *Process // vtgate; its Addr speaks MySQL's protocol, to any user
	Admin *Process // vtctld; its Addr is for vtctldclient

	options  VitessOptions
	programs string // a folder
	topology *Etcd

	mu      sync.Mutex
	shards  map[string]*Shard
	servers []Server // in the order of their start
	tablets int
}

// StartVitess starts a cluster, and waits until vtgate serves [Keyspace].
func StartVitess(ctx context.Context, options VitessOptions) (*Vitess, error) {
	v := &Vitess{options: options, shards: map[string]*Shard{}}
	if err := v.start(ctx); err != nil {
		return nil, errors.Join(err, v.Stop())
	}
	return v, nil
}

func (v *Vitess) start(ctx context.Context) error {
	if err := v.copyPrograms(); err != nil {
		return err
	}
	var starting errgroup.Group
	starting.Go(func() error { return v.startControl(ctx) })
	for _, name := range append(shardNames(cmp.Or(v.options.Shards, 2)), GlobalShard) {
		starting.Go(func() error { return v.startShard(ctx, name) })
	}
	if err := starting.Wait(); err != nil {
		return err
	}
	if err := v.startKeyspaces(ctx, Keyspace); err != nil {
		return err
	}
	if err := v.startGate(ctx); err != nil {
		return err
	}
	return v.AwaitServing(ctx)
}

func (v *Vitess) startControl(ctx context.Context) (err error) {
	if v.topology, err = StartEtcd(ctx, EtcdOptions{}); err != nil {
		return err
	}
	v.own(v.topology)
	v.Admin, err = v.startProgram(ctx, "vtctld", 2, func(ports []Port) ([]string, func(context.Context) error) {
		return []string{"--grpc-port=" + ports[0].String(), "--port=" + ports[1].String(), "--service-map=grpc-vtctl,grpc-vtctld"},
			func(ctx context.Context) error { return dial(ctx, ports[0].Addr) }
	})
	if err != nil {
		return err
	}
	return v.Control(ctx, "AddCellInfo", "--root=/vitess/"+cell, "--server-address="+v.topology.Addr, cell)
}

func (v *Vitess) startGate(ctx context.Context) (err error) {
	v.Gate, err = v.startProgram(ctx, "vtgate", 2, func(ports []Port) ([]string, func(context.Context) error) {
		return []string{
			"--mysql-server-bind-address=127.0.0.1", "--mysql-server-port=" + ports[0].String(), "--port=" + ports[1].String(),
			"--cell=" + cell, "--cells-to-watch=" + cell, "--tablet-types-to-wait=PRIMARY", "--mysql-auth-server-impl=none",
			"--tablet-refresh-interval=1s",
		}, func(ctx context.Context) error { return dial(ctx, ports[0].Addr) }
	})
	return err
}

// AddKeyspace makes another keyspace and its companion, on the same MySQL servers.
func (v *Vitess) AddKeyspace(ctx context.Context, name string) error {
	if err := v.startKeyspaces(ctx, name); err != nil {
		return err
	}
	return v.awaitServing(ctx, name)
}

func (v *Vitess) startKeyspaces(ctx context.Context, name string) error {
	for _, keyspace := range []string{name + globalSuffix, name} {
		if err := v.Control(ctx, "CreateKeyspace", "--durability-policy=none", "--sidecar-db-name=_vt_"+keyspace, keyspace); err != nil {
			return err
		}
		file := Keyspace + strings.TrimPrefix(keyspace, name) + ".json"
		shipped, err := os.ReadFile(filepath.Join(root, "deploy", "vitess", file))
		if err != nil {
			return err
		}
		vschema := strings.ReplaceAll(string(shipped), Keyspace+globalSuffix+".", name+globalSuffix+".")
		if err := v.Control(ctx, "ApplyVSchema", "--strict", "--vschema="+vschema, keyspace); err != nil {
			return err
		}
	}
	var starting errgroup.Group
	for _, shard := range v.Shards() {
		starting.Go(func() error { return v.startTablets(ctx, name, shard) })
	}
	return starting.Wait()
}

// AwaitServing waits until vtgate lists and reaches every shard of [Keyspace] and of its companion.
func (v *Vitess) AwaitServing(ctx context.Context) error { return v.awaitServing(ctx, Keyspace) }

func (v *Vitess) awaitServing(ctx context.Context, keyspace string) error {
	for _, shard := range v.Shards() {
		err := v.Gate.await(ctx, func(ctx context.Context) error {
			if _, err := valueIn(ctx, v.DSN(""), "SHOW VITESS_SHARDS LIKE '"+shard.keyspace(keyspace)+"/%'"); err != nil {
				return err
			}
			return execIn(ctx, v.DSN(shard.keyspace(keyspace)+":"+shard.Name), "SELECT 1 FROM information_schema.engines")
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// DSN returns a plain DSN for a keyspace, or for any other target of vtgate's.
func (v *Vitess) DSN(keyspace string) string { return rootDSN(v.Gate.Addr, keyspace) }

// GateURL returns the address of vtgate's metrics and status pages.
func (v *Vitess) GateURL() string { return "http://" + v.Gate.ports[1].Addr }

// Shard returns one of [Vitess.Shards].
func (v *Vitess) Shard(name string) *Shard {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.shards[name]
}

// Shards returns them in the order of their names. One is [GlobalShard].
func (v *Vitess) Shards() (shards []*Shard) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, shard := range v.shards {
		shards = append(shards, shard)
	}
	slices.SortFunc(shards, func(a, b *Shard) int { return cmp.Compare(a.Name, b.Name) })
	return shards
}

// LogTail returns the last lines of vtgate's log.
func (v *Vitess) LogTail() string { return v.Gate.LogTail() }

// Stop ends every server.
func (v *Vitess) Stop() error {
	slices.Reverse(v.servers)
	return errors.Join(stopAll(v.servers), os.RemoveAll(v.programs))
}

func (v *Vitess) own(server Server) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.servers = append(v.servers, server)
}

// shardNames returns n equal ranges, such as -80 and 80-.
func shardNames(n int) (names []string) {
	bound := func(i int) string {
		if i%n == 0 {
			return ""
		}
		return fmt.Sprintf("%02x", 256*i/n)
	}
	for i := range n {
		names = append(names, bound(i)+"-"+bound(i+1))
	}
	return names
}
