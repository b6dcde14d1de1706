package main

import (
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/seckill/seckill/loadtest/machine"
)

// A setup is what a reader needs in order to judge the figures, or to repeat them.
type setup struct {
	Date     string `json:"date"`
	Hardware string `json:"hardware"`
	Software string `json:"software"`
	MySQL    string `json:"mysql"`
	Service  string `json:"service"`
	Method   string `json:"method"`
}

// describe asks the servers for their settings, rather than assume them.
func (b *bench) describe(ctx context.Context) (setup, error) {
	var version, flush, syncBinlog, logBin, poolMiB string
	err := b.root.QueryRowContext(ctx,
		"SELECT VERSION(), @@innodb_flush_log_at_trx_commit, @@sync_binlog, @@log_bin, @@innodb_buffer_pool_size DIV 1048576",
	).Scan(&version, &flush, &syncBinlog, &logBin, &poolMiB)
	if err != nil {
		return setup{}, err
	}
	software := fmt.Sprintf("%s, MySQL %s", runtime.Version(), version)
	if b.redisClient != nil {
		info, err := b.redisClient.InfoMap(ctx, "server").Result()
		if err != nil {
			return setup{}, err
		}
		software += ", Redis " + info["Server"]["redis_version"]
	}
	settings := []string{"header auth"}
	for _, name := range slices.Sorted(maps.Keys(b.Set)) {
		settings = append(settings, name+"="+b.Set[name])
	}
	return setup{
		Date:     time.Now().UTC().Format(time.DateOnly),
		Hardware: machine.Describe(ctx) + ", shared by the generator, the service and all servers",
		Software: software,
		MySQL: strings.Join(append([]string{fmt.Sprintf("innodb_flush_log_at_trx_commit=%s, sync_binlog=%s, log_bin=%s, a buffer pool of %s MiB",
			flush, syncBinlog, logBin, poolMiB)}, b.MySQLArg...), ", "),
		Service: strings.Join(settings, ", ") + ", otherwise defaults; the textbook flow is SECKILL_BATCH_MAX=1",
		Method: fmt.Sprintf("medians of %d alternating rounds of %s, each on new processes and, unless stated, an empty table; "+
			"memory, expiry and the held order are one run each; "+
			"full load is wrk with one thread and %d connections; every run of the service is audited", b.Rounds, b.Duration, b.Connections),
	}, nil
}
