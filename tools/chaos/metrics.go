package main

import (
	"context"

	"github.com/seckill/seckill/tools/harness"
)

// metricAt reads one metric, summed over some servers.
func metricAt(name string, baseURLs ...string) counter {
	return func(ctx context.Context) (sum int, err error) {
		for _, url := range baseURLs {
			m, err := harness.Scrape(ctx, url)
			if err != nil {
				return 0, err
			}
			value, err := m.Sum(name)
			if err != nil {
				return 0, err
			}
			sum += value
		}
		return sum, nil
	}
}

// metric reads one metric, summed over the instances.
func (s *stage) metric(name string) counter {
	var urls []string
	for _, i := range s.instances {
		urls = append(urls, i.PrivateURL)
	}
	return metricAt(name, urls...)
}
