package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/tools/harness"
)

// zooKeeperImageTick is the tickTime of ZooKeeper's official image.
const zooKeeperImageTick = 2 * time.Second

type options struct {
	environ   []string // the shell that Compose would see
	profiles  []string
	freePorts bool
	vitess    bool // in place of the service mysql
}

// A cluster is the Compose project's services, running as processes.
type cluster struct {
	harness.Rig // stops nginx first and the servers last
	project     *types.Project
	addrs       map[string]string // from "mysql:3306" to "127.0.0.1:port"
	processes   map[string]*testenv.Process
	started     []string // each after those that it depends on
	vitess      *testenv.Vitess
}

func newCluster(project *types.Project) *cluster {
	return &cluster{project: project, addrs: map[string]string{}, processes: map[string]*testenv.Process{}}
}

// start returns once every service is healthy.
func start(ctx context.Context, options options) (*cluster, error) {
	project, err := loadProject(ctx, options.environ, options.profiles)
	if err != nil {
		return nil, err
	}
	c := newCluster(project)
	err = c.assignAddresses(options.freePorts)
	if err == nil {
		err = project.ForEachService(project.ServiceNames(), func(name string, service *types.ServiceConfig) error {
			if options.vitess && imageName(service) == "mysql" {
				return c.startVitess(ctx, name, service)
			}
			return c.startService(ctx, name, service)
		})
	}
	if err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

// Two images do their set-up in an entry script, for which testenv stands in.
func (c *cluster) startService(ctx context.Context, name string, service *types.ServiceConfig) error {
	switch imageName(service) {
	case "mysql":
		server, err := testenv.StartMySQL(ctx, testenv.MySQLOptions{Args: service.Command})
		if err != nil {
			return err
		}
		c.adopt(name, server.Process)
		return createAccount(ctx, server, service)
	case "zookeeper":
		server, err := testenv.StartZooKeeper(ctx, testenv.ZooKeeperOptions{Tick: zooKeeperImageTick})
		if err != nil {
			return err
		}
		c.adopt(name, server.Process)
		return nil
	default:
		process, err := testenv.Start(ctx, name, 0, func(dir string, _ []testenv.Port) (testenv.Command, error) {
			return c.command(service, dir)
		})
		if err != nil {
			return err
		}
		c.adopt(name, process)
		return nil
	}
}

// startVitess gives vtgate the address of a MySQL service, and its options to the MySQL of each shard.
func (c *cluster) startVitess(ctx context.Context, name string, service *types.ServiceConfig) (err error) {
	if c.vitess, err = harness.Start(ctx, &c.Rig, testenv.StartVitess, testenv.VitessOptions{MySQLArgs: service.Command}); err == nil {
		c.addrs[c.mainPort(name)] = c.vitess.Gate.Addr
	}
	return err
}

func (c *cluster) adopt(name string, process *testenv.Process) {
	c.processes[name], c.started = process, append(c.started, name)
	c.OnStop(process.Stop)
	if process.Addr != "" {
		c.addrs[c.mainPort(name)] = process.Addr
	}
}

func createAccount(ctx context.Context, server *testenv.MySQL, service *types.ServiceConfig) error {
	database, user := setting(service, "MYSQL_DATABASE"), setting(service, "MYSQL_USER")
	for _, statement := range []string{
		fmt.Sprintf("CREATE DATABASE `%s`", database),
		fmt.Sprintf("CREATE USER %q IDENTIFIED BY %q", user, setting(service, "MYSQL_PASSWORD")),
		fmt.Sprintf("GRANT ALL ON `%s`.* TO %q", database, user),
	} {
		if err := server.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
