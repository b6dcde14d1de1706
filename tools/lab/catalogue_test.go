package main

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryExperimentHasAMistakeAFixAndTheFileThatItNames(t *testing.T) {
	all := catalogue()
	require.Len(t, all, 15)
	for _, e := range all {
		assert.NotEmpty(t, e.mistakes, e.name)
		assert.NotEmpty(t, e.fixes, e.name)
		assert.FileExists(t, e.file())
	}
}

func TestExperimentsAreChosenAsPeopleTypeThem(t *testing.T) {
	chosen, err := choose(catalogue(), []string{"Failover,", "07", "lost_update,9"})
	require.NoError(t, err)
	var names []string
	for _, e := range chosen {
		names = append(names, e.name)
	}
	assert.Equal(t, []string{"failover", "plain-del", "lost-update"}, names)
}

func TestBadArgumentsAreRefusedByName(t *testing.T) {
	for want, c := range map[string]command{
		`no experiment is called "failovr"`: {Names: []string{"failovr"}, Repeat: 1},
		"give a number from 1 to 15":        {Names: []string{"99"}, Repeat: 1},
		"--repeat is 0":                     {},
	} {
		assert.ErrorContains(t, c.run(t.Context(), catalogue(), io.Discard), want)
	}
}
