package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/tools/chaos/history"
	"github.com/seckill/seckill/tools/chaos/judge"
)

func TestOnlyTheRightVerdictPasses(t *testing.T) {
	honest := plan{scenario: scenario{name: "honest"}}
	sabotaged := plan{scenario: scenario{name: "sabotaged", sabotage: sabotage{mustBreak: judge.NoDuplicate}}}
	duplicate := []judge.Violation{{Rule: judge.NoDuplicate}}

	for name, c := range map[string]struct {
		outcome
		passes bool
	}{
		"a clean run":               {outcome{plan: honest}, true},
		"a violation":               {outcome{plan: honest, violations: duplicate}, false},
		"an unfinished run":         {outcome{plan: honest, err: errors.New("no MySQL")}, false},
		"sabotage caught":           {outcome{plan: sabotaged, violations: duplicate}, true},
		"sabotage missed":           {outcome{plan: sabotaged}, false},
		"sabotage failed by chance": {outcome{plan: sabotaged, violations: []judge.Violation{{Rule: judge.OrdersResume}}}, false},
	} {
		assert.Equal(t, c.passes, summarise(io.Discard, []outcome{c.outcome}, 1, 0) == nil, name)
	}
}

func TestAScenarioThatTheMachineCannotPlayIsSkippedByName(t *testing.T) {
	lacking := func(err error) []outcome {
		return []outcome{{plan: plan{scenario: scenario{name: "full-disk"}}, err: err}}
	}
	t.Setenv("SECKILL_TEST_NO_SKIP", "")
	var printed strings.Builder
	require.NoError(t, summarise(&printed, lacking(testenv.ErrNoSmallDisk), 1, 0))
	assert.Contains(t, printed.String(), "skipped: full-disk")
	require.Error(t, summarise(io.Discard, lacking(testenv.ErrNotInstalled), 1, 0))

	t.Setenv("SECKILL_TEST_NO_SKIP", "1")
	require.Error(t, summarise(io.Discard, lacking(testenv.ErrNoSmallDisk), 1, 0))
}

func TestAFailureKeepsItsFilesAndCanBeRepeated(t *testing.T) {
	const name = "network-and-redis"
	args := []string{"--seed=42", "--faults=30", "--fault=redis-kill,delay-one,deadlock", "--out=" + t.TempDir()}
	o := parse(t, args...)
	failure := outcome{
		plan:       plan{scenario: scenario{name: name}},
		history:    history.History{Seed: o.Seed, Calls: []history.Call{{Request: history.Request{User: "buyer-7"}}}},
		violations: []judge.Violation{{Rule: judge.NoOversell, Detail: "one too many"}},
		logs:       map[string]string{"instance-a": "listening"},
	}
	var printed strings.Builder
	require.NoError(t, failure.report(&printed, o))

	for file, want := range map[string]string{
		"verdict.txt": "one too many", "history.json": `"Seed":42`, "calls.jsonl": "buyer-7", "instance-a.log": "listening",
	} {
		paths, err := filepath.Glob(filepath.Join(o.Out, "*", file))
		require.NoError(t, err)
		require.Len(t, paths, 1, file)
		content, err := os.ReadFile(paths[0])
		require.NoError(t, err)
		assert.Contains(t, string(content), want)
	}

	_, repeat, found := strings.Cut(printed.String(), "make chaos ARGS=")
	require.True(t, found, printed.String())
	assert.Equal(t,
		map[string][]string{name: scheduled(t, args...)[name]},
		scheduled(t, strings.Fields(strings.ReplaceAll(repeat, "'", ""))...))
}
