package main

import (
	"os"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func parse(t *testing.T, args ...string) options {
	t.Helper()
	var o options
	_, err := kong.Must(&o, machineDefaults()).Parse(args)
	require.NoError(t, err)
	return o
}

// scheduled returns the names of the faults, by scenario.
func scheduled(t *testing.T, args ...string) map[string][]string {
	t.Helper()
	plans, err := schedule(parse(t, args...))
	require.NoError(t, err)
	names := map[string][]string{}
	for _, p := range plans {
		names[p.name] = namesOf(p.strikes)
	}
	return names
}

func TestTheShortPassHasEveryFaultOnce(t *testing.T) {
	got := scheduled(t)
	for _, s := range scenarios {
		assert.ElementsMatch(t, namesOf(s.faults), got[s.name], s.name)
	}
}

func TestTheSeedDecidesTheSchedule(t *testing.T) {
	assert.Equal(t, scheduled(t, "--seed=7", "--faults=50"), scheduled(t, "--seed=7", "--faults=50"))
	assert.NotEqual(t, scheduled(t, "--seed=7", "--faults=50"), scheduled(t, "--seed=8", "--faults=50"))
}

func TestALongRunHasTheNumberAskedForAndNoSabotage(t *testing.T) {
	got, total := scheduled(t, "--faults=100"), 0
	for _, s := range scenarios {
		total += len(got[s.name])
		if s.mustBreak == "" {
			assert.Subset(t, got[s.name], namesOf(s.faults))
		} else {
			assert.NotContains(t, got, s.name)
		}
	}
	assert.Equal(t, 100, total)
}

func TestReplicatedScenariosTakeTurns(t *testing.T) {
	plain, paired := plan{}, plan{scenario: scenario{mysql: semiSyncPair}}
	plans := []plan{plain, paired, paired, paired}
	assert.Equal(t, []lane{{[]int{1, 2, 3}, 1}, {[]int{0}, 1}}, lanes(plans, 1))
	assert.Equal(t, []lane{{[]int{1, 2, 3}, 2}, {[]int{0}, 1}}, lanes(plans, 3))
	assert.Equal(t, []lane{{[]int{1, 3}, 2}, {[]int{2}, 2}, {[]int{0}, 1}}, lanes(plans, 6))
}

func TestChoosingByName(t *testing.T) {
	assert.Equal(t,
		map[string][]string{"lines": {"redis-kill"}, "network-and-redis": {"redis-kill"}, "redis-proceed": {"redis-kill"}},
		scheduled(t, "--fault=redis-kill"))
	assert.Equal(t,
		map[string][]string{"etcd": {"session-expiry"}, "migration": {"migration-kill"}},
		scheduled(t, "--scenario=etcd, migration"))

	for message, args := range map[string][]string{
		`no fault "redis-kil"; choose from`: {"--fault=redis-kil"},
		`no scenario "zk"; choose from`:     {"--scenario=zk"},
		"no fault to inject":                {"--scenario=etcd", "--fault=deadlock"},
	} {
		_, err := schedule(parse(t, args...))
		assert.ErrorContains(t, err, message)
	}
}

func TestTheManualNamesEveryScenarioAndFault(t *testing.T) {
	manual, err := os.ReadFile("../../docs/fault-suite.md")
	require.NoError(t, err)
	for _, s := range scenarios {
		for _, name := range append(namesOf(s.faults), s.name) {
			assert.Contains(t, string(manual), "`"+name+"`")
		}
	}
}
