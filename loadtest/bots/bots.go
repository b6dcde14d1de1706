// Package bots sets a few fast, tireless clients among many slow ones, and counts who gets the units.
package bots

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/seckill/seckill/loadtest/auditor"
	"github.com/seckill/seckill/loadtest/driver"
)

const (
	maxUsers    = 100_000
	maxBots     = 2000
	maxAccounts = 100
	maxWindow   = 10 * time.Minute
)

// A Crowd is who comes to every round. A zero field has a default.
type Crowd struct {
	Users       int64         `json:"users"` // people and bots
	Bots        int64         `json:"bots"`
	Accounts    int           `json:"accounts"` // of each bot, in the rounds that give it many
	Stock       int64         `json:"stock"`
	Window      time.Duration `json:"-"` // in which the people arrive
	Connections int           `json:"-"` // of the people; each bot has its own
}

// Complete fills in the defaults and checks the result.
func (c Crowd) Complete() (Crowd, error) {
	c.Users = cmp.Or(c.Users, 4000)
	twentieth := max(min(c.Users/20, maxBots), 1)
	c.Bots, c.Stock = cmp.Or(c.Bots, twentieth), cmp.Or(c.Stock, twentieth)
	c.Accounts, c.Window, c.Connections = cmp.Or(c.Accounts, 10), cmp.Or(c.Window, 4*time.Second), cmp.Or(c.Connections, 256)
	switch {
	case c.Users > maxUsers || c.Bots > maxBots || c.Accounts > maxAccounts || c.Window > maxWindow:
		return c, fmt.Errorf("bots takes at most %d users, %d bots, %d accounts and %s", maxUsers, maxBots, maxAccounts, maxWindow)
	case c.Bots >= c.Users || c.Stock >= c.Users:
		return c, fmt.Errorf("--bots and --stock must be below the number of users, %d", c.Users)
	default:
		return c, nil
	}
}

// Rules are what differs from round to round.
type Rules struct {
	Title        string `json:"title"`
	Draw         bool   `json:"draw"`
	ManyAccounts bool   `json:"many_accounts"`
	LimitBy      bool   `json:"limit_by"`
	ManyPhones   bool   `json:"many_phones"` // each of a bot's accounts has its own
}

var rounds = []Rules{
	{Title: "First come, first served"},
	{Title: "A draw", Draw: true},
	{Title: "A draw; bots have many accounts", Draw: true, ManyAccounts: true},
	{Title: "A draw with limit_by; many accounts, one phone", Draw: true, ManyAccounts: true, LimitBy: true},
	{Title: "A draw with limit_by; many accounts, many phones", Draw: true, ManyAccounts: true, LimitBy: true, ManyPhones: true},
	{Title: "First come with limit_by; many accounts, one phone", ManyAccounts: true, LimitBy: true},
}

// A Split is a count of something, by who has it.
type Split struct {
	Bots   int64 `json:"bots"`
	People int64 `json:"people"`
}

// BotsPercent is zero if there is nothing to share.
func (s Split) BotsPercent() float64 { return 100 * float64(s.Bots) / float64(max(s.Bots+s.People, 1)) }

// A Round is one sale, and how it came out.
type Round struct {
	Rules
	VoucherID int64  `json:"voucher_id,omitzero"`
	Skipped   string `json:"skipped,omitzero"` // why it could not be played

	Requests Split `json:"requests"`
	Entrants Split `json:"entrants"` // the accounts in the draw, or else the bots and people who asked to buy
	Units    Split `json:"units"`

	PeopleLeftOut int64    `json:"people_left_out"` // by an error, or by being answered too late
	Violations    []string `json:"violations"`
}

// Chance returns the mean and the standard deviation of the units that a fair draw would give the bots.
func (r Round) Chance() (mean, deviation float64) {
	entrants, units := float64(r.Entrants.Bots+r.Entrants.People), float64(r.Units.Bots+r.Units.People)
	share := r.Entrants.BotsPercent() / 100
	return units * share, math.Sqrt(units * share * (1 - share) * max(entrants-units, 0) / max(entrants-1, 1))
}

// A Result is every round that was played.
type Result struct {
	Scenario  string    `json:"scenario"`
	URLs      []string  `json:"urls"`
	StartedAt time.Time `json:"started_at"`
	Crowd
	Rounds []Round `json:"rounds"`
	OK     bool    `json:"ok"`
}

// Run plays each round with the same crowd. A broken promise is not an error: look at the Result's OK.
func (c Crowd) Run(ctx context.Context, client *driver.Client, store auditor.Store, onRound func(title string)) (Result, error) {
	c, err := c.Complete()
	if err != nil {
		return Result{}, err
	}
	result := Result{Scenario: "bots", URLs: client.URLs(), StartedAt: time.Now().UTC().Truncate(time.Second), Crowd: c, OK: true}
	for _, rules := range rounds {
		onRound(rules.Title)
		s := &sale{Crowd: c, Round: Round{Rules: rules, Violations: []string{}}, client: client}
		if err := s.play(ctx, store); err != nil {
			return Result{}, fmt.Errorf("%s: %w", rules.Title, err)
		}
		result.Rounds, result.OK = append(result.Rounds, s.Round), result.OK && len(s.Violations) == 0
	}
	return result, nil
}
