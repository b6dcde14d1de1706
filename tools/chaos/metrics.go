package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// prober keeps no connection open, which would count as the instance's leftover.
var prober = &http.Client{Timeout: waitLimit, Transport: &http.Transport{DisableKeepAlives: true}}

func get(ctx context.Context, url string) (status int, body string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, "", err
	}
	response, err := prober.Do(request)
	if err != nil {
		return 0, "", err
	}
	text, err := io.ReadAll(response.Body)
	return response.StatusCode, string(text), errors.Join(err, response.Body.Close())
}

// metrics has each metric summed over its labels.
type metrics map[string]int

func scrape(ctx context.Context, baseURL string) (metrics, error) {
	_, body, err := get(ctx, baseURL+"/metrics")
	return parseMetrics(body), err
}

// parseMetrics reads lines that begin with a name and end with a number, as
// Prometheus's format and ZooKeeper's mntr both have.
func parseMetrics(text string) metrics {
	m := metrics{}
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if len(fields) < 2 || fields[0] == "#" {
			continue
		}
		if value, err := strconv.ParseFloat(fields[len(fields)-1], 64); err == nil {
			name, _, _ := strings.Cut(fields[0], "{")
			m[name] += int(value)
		}
	}
	return m
}

// read fails on a missing metric, which would otherwise pass for a healthy zero.
func (m metrics) read(name string) (int, error) {
	value, found := m[name]
	if !found {
		return 0, fmt.Errorf("there is no metric %s", name)
	}
	return value, nil
}

// metricAt reads one metric, summed over some servers.
func metricAt(name string, baseURLs ...string) counter {
	return func(ctx context.Context) (sum int, err error) {
		for _, url := range baseURLs {
			m, err := scrape(ctx, url)
			if err != nil {
				return 0, err
			}
			value, err := m.read(name)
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
		urls = append(urls, i.URL)
	}
	return metricAt(name, urls...)
}
