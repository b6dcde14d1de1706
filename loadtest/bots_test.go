package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/loadtest/bots"
)

func playedByBots(t *testing.T, args ...string) (r bots.Result, text string) {
	t.Helper()
	status, stdout, stderr := command(t, append(args, "bots", "--users=40", "--bots=4", "--accounts=3", "--stock=4", "--duration=200ms", "--json=-")...)
	require.Equal(t, exitPassed, status, stderr)
	require.NoError(t, json.Unmarshal([]byte(stdout), &r))
	require.Len(t, r.Rounds, 6)
	return r, stderr
}

func TestBotsCountAsOftenAsTheirPhones(t *testing.T) {
	t.Parallel()
	service := testenv.Serve(t, testenv.Settings(t), map[string]string{"SECKILL_AUTH": "jwt", "SECKILL_JWT_SECRET": secret, "SECKILL_DATA_KEY": secret})
	page := filepath.Join(t.TempDir(), "bots.html")
	r, _ := playedByBots(t, "--url", service.URL, "--jwt-secret", secret, "--html", page)

	for i, entries := range []int64{4, 4, 12, 4, 12, 4} {
		round := r.Rounds[i]
		assert.Equal(t, entries, round.Entrants.Bots, round.Title)
		assert.EqualValues(t, 4, round.Units.Bots+round.Units.People, round.Title)
		assert.Greater(t, round.Requests.Bots, entries, round.Title)
	}
	content, err := os.ReadFile(page)
	require.NoError(t, err)
	assert.Contains(t, string(content), "% bots: 12, to ")
}

func TestBotsSayWhichRoundsTheServiceCannotPlay(t *testing.T) {
	t.Parallel()
	service := testenv.Own(t, testenv.StartService, testenv.ServiceOptions{Args: []string{"demo"}})
	r, text := playedByBots(t, "--url", service.URL)
	for _, round := range r.Rounds {
		assert.Equal(t, round.LimitBy, round.Skipped != "", round.Title)
	}
	assert.Contains(t, text, "Skipped: the service needs SECKILL_TRUST_CLAIMS_HEADER")

	refuses(t, "takes no --clicks", "bots", "--url", service.URL, "--rate=5")
	refuses(t, "below the number of users, 10", "bots", "--url", service.URL, "--users=10", "--bots=10")
	refuses(t, "are for the bots scenario", "--url", service.URL, "--bots=10")
}

func TestChanceIsThatOfDrawingWithoutReplacement(t *testing.T) {
	mean, deviation := bots.Round{Entrants: bots.Split{Bots: 200, People: 3800}, Units: bots.Split{Bots: 1, People: 199}}.Chance()
	assert.InDelta(t, 10, mean, 1e-9)
	assert.InDelta(t, 3.0045, deviation, 1e-4)
}
