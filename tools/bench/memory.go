package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"

	"github.com/seckill/seckill/loadtest/driver"
)

// watchMemory samples the service's resident memory through one large sale.
func watchMemory(ctx context.Context, d *deployment) (figures, error) {
	var (
		peak      float64
		quarters  [4]struct{ sum, samples float64 }
		sampleErr error
	)
	sample := func(p driver.Progress) {
		mib, err := residentMiB(ctx, d.services[0].PID())
		if err != nil {
			sampleErr = err
			return
		}
		quarter := &quarters[min(int(4*p.Done), 3)]
		peak, quarter.sum, quarter.samples = max(peak, mib), quarter.sum+mib, quarter.samples+1
	}
	fmt.Println("Watching memory; this is the longest run.")
	_, stats, err := d.drive(ctx, d.MemoryUsers/10, driver.Plan{Users: d.MemoryUsers, Connections: d.MemoryConnections, Progress: sample})
	if err = errors.Join(err, sampleErr); err != nil {
		return nil, err
	}

	result := figures{
		rate: stats.All.PerSecond, users: float64(stats.Users), connections: float64(stats.Connections),
		orders: float64(stats.Of(driver.Created).Count), shedRate: stats.Of(driver.Overloaded).PerSecond,
	}
	result.addIfAny(socketErrors, stats.Of(driver.NoReply).Count+stats.Of(driver.Unreachable).Count)
	if peak > 0 {
		result[peakMemory] = peak
	}
	for k, quarter := range map[key]int{earlyMemory: 1, lateMemory: 3} {
		if q := quarters[quarter]; q.samples > 0 {
			result[k] = q.sum / q.samples
		}
	}
	return result, nil
}

// residentMiB asks the operating system, and not the process itself.
func residentMiB(ctx context.Context, pid int) (float64, error) {
	if runtime.GOOS != "linux" {
		output, err := exec.CommandContext(ctx, "ps", "-o", "rss=", "-p", strconv.Itoa(pid)).Output()
		if err != nil {
			return 0, fmt.Errorf("ps: %w", err)
		}
		kib, err := strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
		return kib / 1024, err
	}
	statm, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	if err != nil {
		return 0, err
	}
	var virtualPages, residentPages float64
	_, err = fmt.Sscan(string(statm), &virtualPages, &residentPages)
	return residentPages * float64(os.Getpagesize()) / (1 << 20), err
}
