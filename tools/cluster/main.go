// Command cluster runs docker-compose.yml as local processes, for machines
// without Docker. It takes each service's command, environment, mounted files
// and health check from that file, and changes only their addresses and paths.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"text/tabwriter"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/tools/harness"
)

func main() {
	options := options{environ: os.Environ()}
	flag.Func("profile", "also run this Compose `profile`, such as prometheus; SECKILL_LOCK brings its own", func(name string) error {
		options.profiles = append(options.profiles, name)
		return nil
	})
	flag.BoolVar(&options.freePorts, "free-ports", false, "listen on free ports in place of the published ones")
	flag.BoolVar(&options.vitess, "vitess", false, "run a Vitess keyspace of two shards in place of MySQL")
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "cluster: unexpected argument %q\n", flag.Arg(0))
		flag.Usage()
		os.Exit(2)
	}
	if err := harness.Run(options.run); err != nil {
		fmt.Fprintln(os.Stderr, "cluster:", err)
		os.Exit(1)
	}
}

func (o options) run(ctx context.Context) error {
	fmt.Println("Building the service and starting its servers...")
	cluster, err := start(ctx, o)
	if err != nil {
		return err
	}
	if err = cluster.describe(os.Stdout); err == nil {
		<-ctx.Done()
	}
	return errors.Join(err, cluster.Stop())
}

func (c *cluster) describe(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nSERVICE\tADDRESS\tPID\tLOG")
	row := func(name, addr string, process *testenv.Process) {
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\n", name, addr, process.PID(), process.LogPath)
	}
	if c.vitess != nil {
		for _, shard := range c.vitess.Shards() {
			row("mysql "+shard.FullName(), shard.MySQL.Addr, shard.MySQL.Process)
			row("vttablet "+shard.FullName(), shard.Tablet.Addr, shard.Tablet)
		}
		row("vtctld", c.vitess.Admin.Addr, c.vitess.Admin)
		row("vtgate", c.vitess.Gate.Addr, c.vitess.Gate)
	}
	for _, name := range c.started {
		row(name, c.addrOf(name), c.processes[name])
	}
	fmt.Fprintf(table, "\nReady. Ctrl-C stops it all and deletes its data. Try:\n\n"+
		"  curl -i %s/voucher-order -H 'X-User-Id: 42' -d '{\"voucher_id\": 1}'\n", c.addrOf("nginx"))
	return table.Flush()
}
