package main

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/loadtest/auditor"
	"github.com/seckill/seckill/loadtest/driver"
	"github.com/seckill/seckill/loadtest/scenario"
)

const instances = 2

// measureSale sells a voucher that cannot run out, so that every buyer takes a
// lock. A sale that fails its audit gives no figure.
func (s *site) measureSale(ctx context.Context, plan driver.Plan) (driver.Stats, error) {
	client, err := s.deploy(ctx)
	if err != nil {
		return driver.Stats{}, err
	}
	db, err := sql.Open("mysql", s.config.MySQLDSN)
	if err != nil {
		return driver.Stats{}, err
	}
	s.cleanups.add(db.Close)

	warmUp := plan
	warmUp.Duration /= 8
	var result scenario.Result
	for _, plan := range []driver.Plan{warmUp, plan} {
		rush := scenario.Scenario{Name: scenario.Rush, Stock: driver.MaxBuyers, Plan: plan}
		if result, err = rush.Run(ctx, client, auditor.SQL{DB: db}); err != nil {
			return driver.Stats{}, err
		}
		if err := result.Audit.Err(); err != nil {
			return driver.Stats{}, fmt.Errorf("the sale failed its audit: %w", err)
		}
	}
	return result.Stats, nil
}

func (s *site) deploy(ctx context.Context) (*driver.Client, error) {
	target := driver.Target{AdminToken: testenv.AdminToken}
	for range instances {
		service, err := testenv.StartService(ctx, testenv.ServiceOptions{Env: s.settings()})
		if err != nil {
			return nil, err
		}
		s.cleanups.add(service.Stop)
		target.URLs = append(target.URLs, service.URL)
	}
	return driver.NewClient(target)
}
