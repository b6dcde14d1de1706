package crowd

import (
	"maps"
	"slices"
	"sync"
)

// A balancer spreads requests over the instances. It has no health checks, so
// that a sick instance keeps getting its share.
type balancer struct {
	urls map[string]string

	mu       sync.Mutex
	rotation []string
}

func newBalancer(urls map[string]string) *balancer {
	return &balancer{urls: urls, rotation: slices.Sorted(maps.Keys(urls))}
}

func (b *balancer) url(instance string) string { return b.urls[instance] }

// pick gives different instances for neighbouring values of n.
func (b *balancer) pick(n int) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.rotation[n%len(b.rotation)]
}

// Withdraw sends no new requests to an instance until restore is called, as a
// load balancer does for one that is not ready.
func (c *Crowd) Withdraw(instance string) (restore func()) {
	b := c.balancer
	b.mu.Lock()
	defer b.mu.Unlock()
	b.rotation = slices.DeleteFunc(b.rotation, func(name string) bool { return name == instance })
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.rotation = append(b.rotation, instance)
		slices.Sort(b.rotation)
	}
}
