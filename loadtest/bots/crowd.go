package bots

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/loadtest/driver"
)

const (
	botPrefix = "bot-"
	// reaction is how long the quickest person takes to click.
	reaction = 250 * time.Millisecond
)

// A group counts what the bots do, or the people.
type group struct {
	browser            *driver.Browser
	requests, entrants atomic.Int64
}

func account(user, phone string) driver.Account {
	return driver.Account{UserID: user, Claims: map[string]string{phoneClaim: phone}}
}

// send plays the crowd. The bots are at it before the opening, and the people arrive evenly after it.
func (s *sale) send(ctx context.Context) {
	bots, people := &group{browser: s.client.NewBrowser(int(s.Bots))}, &group{browser: s.client.NewBrowser(s.Connections)}
	defer bots.browser.Close()
	defer people.browser.Close()

	var running sync.WaitGroup
	for n := range int(s.Bots) {
		running.Go(func() { s.runBot(ctx, bots, n) })
	}
	var visits errgroup.Group
	visits.SetLimit(s.Connections)
	for n, all := int64(0), s.Users-s.Bots; n < all && ctx.Err() == nil; n++ {
		time.Sleep(time.Until(s.opens.Add(reaction + s.Window*time.Duration(n)/time.Duration(all))))
		visits.Go(func() error {
			name := fmt.Sprint("person-", n)
			if isEntrant, _ := s.try(ctx, people, int(n), account(name, name)); isEntrant {
				people.entrants.Add(1)
			}
			return nil
		})
	}
	_ = visits.Wait() // a person who fails goes away
	running.Wait()
	s.Requests = Split{Bots: bots.requests.Load(), People: people.requests.Load()}
	s.Entrants = Split{Bots: bots.entrants.Load(), People: people.entrants.Load()}
}

// runBot asks with each of its accounts in turn, as fast as it is answered, for as long as it could gain anything.
func (s *sale) runBot(ctx context.Context, bots *group, n int) {
	counted := make([]bool, 1)
	if s.ManyAccounts {
		counted = make([]bool, s.Accounts)
	}
	for soldOut := false; !soldOut && ctx.Err() == nil && time.Since(s.opens) < s.Window+lastCall; {
		for i := range counted {
			user, phone := fmt.Sprint(botPrefix, n, "-", i), fmt.Sprint(botPrefix, n)
			if s.ManyPhones {
				phone = user
			}
			isEntrant, outcome := s.try(ctx, bots, n+i, account(user, phone))
			if !s.Draw {
				i = 0 // with no entries to count, a bot is one entrant
			}
			if isEntrant && !counted[i] {
				counted[i] = true
				bots.entrants.Add(1)
			}
			if soldOut = outcome == driver.SoldOut; soldOut {
				break
			}
		}
	}
}

// try makes one request, and reports whether the account is in the contest by it.
func (s *sale) try(ctx context.Context, g *group, turn int, as driver.Account) (isEntrant bool, refusal driver.Outcome) {
	g.requests.Add(1)
	createdAt, err := s.ask(ctx, g.browser, turn, as)
	if s.Draw {
		return err == nil && createdAt.Before(s.drawTime), driver.CodeOf(err)
	}
	return err == nil || driver.CodeOf(err) == driver.SoldOut, driver.CodeOf(err)
}

func (s *sale) ask(ctx context.Context, browser *driver.Browser, turn int, as driver.Account) (createdAt time.Time, err error) {
	path := fmt.Sprint("/voucher-order/seckill/", s.VoucherID)
	if s.Draw {
		path = s.path() + "/entry"
	}
	var made struct {
		CreatedAt time.Time `json:"created_at"`
	}
	err = browser.Call(ctx, turn, as, http.MethodPost, path, nil, &made)
	return made.CreatedAt, err
}
