package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/lock"
)

var (
	doesHarm   = trial{"harmful", func(*scene) finding { return finding{true, "2 orders"} }}
	doesNoHarm = trial{"harmless", func(*scene) finding { return finding{false, "1 order"} }}
)

func failsWith(err error) trial {
	return trial{"failing", func(s *scene) finding {
		s.must(err)
		return finding{}
	}}
}

func runLab(t *testing.T, passes int, all ...experiment) (string, error) {
	t.Helper()
	var out strings.Builder
	err := command{Repeat: passes}.run(t.Context(), all, &out)
	return out.String(), err
}

func TestTheLabFailsUnlessEveryMistakeHarmsAndEveryFixCures(t *testing.T) {
	good := experiment{name: "good", mistakes: []trial{doesHarm}, fixes: []trial{doesNoHarm}}
	crashes := failsWith(errors.New("no such table"))
	for name, c := range map[string]struct {
		mistakes, fixes []trial
		want            string
	}{
		"a harmless mistake":        {[]trial{doesNoHarm}, []trial{doesNoHarm}, "the mistake did no harm: 1 order"},
		"a harmless second mistake": {[]trial{doesHarm, doesNoHarm}, []trial{doesNoHarm}, "the mistake did no harm: 1 order"},
		"a harmful fix":             {[]trial{doesHarm}, []trial{doesHarm}, "the fix did not cure it: 2 orders"},
		"a harmful second fix":      {[]trial{doesHarm}, []trial{doesNoHarm, doesHarm}, "the fix did not cure it: 2 orders"},
		"a mistake that crashes":    {[]trial{crashes}, []trial{doesNoHarm}, "FAILED to run: no such table"},
		"a fix that crashes":        {[]trial{doesHarm}, []trial{crashes}, "FAILED to run: no such table"},
		"a fix that always stalls":  {[]trial{doesHarm}, []trial{failsWith(errStalled)}, "FAILED to run: timed out"},
	} {
		t.Run(name, func(t *testing.T) {
			out, err := runLab(t, 1, experiment{name: "bad", mistakes: c.mistakes, fixes: c.fixes}, good)
			require.EqualError(t, err, "failed: bad")
			assert.Contains(t, out, c.want)
			assert.Contains(t, out, "1 of 2 showed the harm and the cure")
		})
	}

	out, err := runLab(t, 1, good)
	require.NoError(t, err)
	assert.Contains(t, out, "=> HARM: 2 orders")
	assert.Contains(t, out, "=> CURED: 1 order")
}

func TestOneBadPassAmongGoodOnesFailsTheRunAndIsShown(t *testing.T) {
	runs := 0
	flaky := trial{"flaky", func(*scene) finding {
		runs++
		return finding{harm: runs == 2, text: fmt.Sprint("run ", runs)}
	}}
	out, err := runLab(t, 3, experiment{name: "flaky", mistakes: []trial{doesHarm}, fixes: []trial{flaky}})
	require.EqualError(t, err, "failed: flaky")
	assert.Contains(t, out, "did not cure it: run 2")
	assert.NotContains(t, out, "run 3")
	assert.Contains(t, out, "Pass 3 of 3: 1 of 1")
}

func TestAStalledTrialStartsAgainWithALongerLeaseAndSaysSo(t *testing.T) {
	var leases []time.Duration
	stallsOnce := trial{"stalls once", func(s *scene) finding {
		if leases = append(leases, s.shortLease); len(leases) == 1 {
			s.must(lock.ErrLost)
		}
		return finding{}
	}}
	out, err := runLab(t, 1, experiment{mistakes: []trial{doesHarm}, fixes: []trial{stallsOnce}})
	require.NoError(t, err)
	require.Len(t, leases, 2)
	assert.Greater(t, leases[1], leases[0])
	assert.Contains(t, out, "Started again: lock: lease lost")
	assert.Contains(t, out, "Trials started again: 1.")
}

func TestAMeasuredTrialIsNeverRepeated(t *testing.T) {
	runs := 0
	o := runTrial(t.Context(), &servers{}, fix, trial{"harmful", func(s *scene) finding {
		runs++
		s.atEnd(func() error { return lock.ErrUnavailable })
		return finding{harm: true}
	}})
	assert.True(t, o.failed())
	assert.Equal(t, 1, runs)
}

func TestAnInterruptedRunFails(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	all := []experiment{{mistakes: []trial{doesHarm}, fixes: []trial{doesNoHarm}}}
	require.ErrorIs(t, command{Repeat: 1}.run(ctx, all, &strings.Builder{}), context.Canceled)
}
