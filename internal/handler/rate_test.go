package handler

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func allowedOf(n int, rates *userRates, user string, at time.Time) (allowed int) {
	for range n {
		if rates.allow(user, at) {
			allowed++
		}
	}
	return allowed
}

func TestAUserGetsTheBurstAndThenTheRate(t *testing.T) {
	rates := newUserRates(50, rateBurst)
	now := time.Now()
	assert.Equal(t, 200, allowedOf(1000, rates, "a", now))
	assert.Equal(t, 200, allowedOf(1000, rates, "b", now))
	assert.Equal(t, 50, allowedOf(1000, rates, "a", now.Add(time.Second)))
	assert.Equal(t, 200, allowedOf(1000, rates, "a", now.Add(time.Hour)))
	assert.Equal(t, 1000, allowedOf(1000, newUserRates(0, rateBurst), "a", now))
}

func TestACrowdNeitherGrowsTheLimiterNorHidesAHeavyUser(t *testing.T) {
	rates := newUserRates(50, rateBurst)
	now, heavy := time.Now(), 0
	for i := range 3 * maxRatedUsers {
		rates.allow(strconv.Itoa(i), now)
		if i%1000 == 0 {
			heavy += allowedOf(10, rates, "heavy", now)
		}
	}
	assert.Equal(t, 200, heavy)
	assert.LessOrEqual(t, len(rates.recent)+len(rates.older), 2*maxRatedUsers)
}
