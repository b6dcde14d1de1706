package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const scrapeTimeout = 15 * time.Second

// client keeps no connection open, which would count as the server's leftover.
var client = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// Get returns the body of a 200. Any other reply is an error.
func Get(ctx context.Context, url string, timeout time.Duration) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("GET %s: %s: %s", url, response.Status, body)
	}
	return body, errors.Join(err, response.Body.Close())
}

// Metrics are lines that begin with a name and end with a number, as Prometheus's
// format and ZooKeeper's mntr both have.
type Metrics string

// Scrape reads a server's /metrics.
func Scrape(ctx context.Context, baseURL string) (Metrics, error) {
	body, err := Get(ctx, baseURL+"/metrics", scrapeTimeout)
	return Metrics(body), err
}

// Sum adds up a metric's series that have all the labels, each written as
// name="value". Finding none is an error, or it would pass for a healthy zero.
func (m Metrics) Sum(name string, labels ...string) (sum int, err error) {
	found := false
	for line := range strings.Lines(string(m)) {
		rest, named := strings.CutPrefix(line, name)
		lacks := func(label string) bool {
			return !strings.Contains(rest, "{"+label) && !strings.Contains(rest, ","+label)
		}
		if !named || strings.IndexAny(rest, "{ \t") != 0 || slices.ContainsFunc(labels, lacks) {
			continue
		}
		fields := strings.Fields(line)
		value, err := strconv.ParseFloat(fields[len(fields)-1], 64)
		if err != nil {
			return 0, fmt.Errorf("metric %s: %w", name, err)
		}
		sum, found = sum+int(value), true
	}
	if !found {
		return 0, fmt.Errorf("there is no metric %s with the labels %v", name, labels)
	}
	return sum, nil
}
