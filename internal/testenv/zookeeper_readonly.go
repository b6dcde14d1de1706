package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// StartReadOnlyZooKeeper starts one member of an ensemble of three. With no quorum,
// it serves only the clients that ask for a read-only session.
func StartReadOnlyZooKeeper(ctx context.Context, _ struct{}) (*ZooKeeper, error) {
	classPath, err := zooKeeperClassPath()
	if err != nil {
		return nil, err
	}
	java, err := Find("java")
	if err != nil {
		return nil, err
	}
	const members = 3
	process, err := Start(ctx, "zookeeper", 1+2*members, func(dir string, ports []Port) (Command, error) {
		config := []string{
			"dataDir=" + dir, "clientPortAddress=127.0.0.1", "clientPort=" + ports[0].String(),
			"tickTime=100", "initLimit=10", "syncLimit=10", "4lw.commands.whitelist=*", "admin.enableServer=false",
		}
		for id := 1; id <= members; id++ {
			config = append(config, fmt.Sprintf("server.%d=%s:%s", id, ports[2*id-1].Addr, ports[2*id].String()))
		}
		command := Command{
			Path: java,
			Args: []string{
				"-Xmx512m", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-cp", classPath, "-Dreadonlymode.enabled=true",
				"org.apache.zookeeper.server.quorum.QuorumPeerMain", "zoo.cfg",
			},
			Ready: func(ctx context.Context) error {
				ctx, cancel := context.WithTimeout(ctx, time.Second)
				defer cancel()
				reply, err := fourLetterWord(ctx, ports[0].Addr, "isro")
				if err == nil && reply != "ro" {
					return errors.New(reply)
				}
				return err
			},
		}
		return command, errors.Join(
			os.WriteFile(filepath.Join(dir, "myid"), []byte("1"), 0o600),
			os.WriteFile(filepath.Join(dir, "zoo.cfg"), []byte(strings.Join(config, "\n")), 0o600))
	})
	if err != nil {
		return nil, err
	}
	return &ZooKeeper{process}, nil
}
