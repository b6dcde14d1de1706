package bots

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/seckill/seckill/loadtest/auditor"
	"github.com/seckill/seckill/loadtest/driver"
)

const (
	phoneClaim = "phone_number"

	warning      = 500 * time.Millisecond // from setting the times to the opening
	lastCall     = 2 * time.Second        // from the last person's arrival to the draw
	drawPatience = 2 * time.Minute
	pollInterval = 100 * time.Millisecond

	// A fair draw is this many standard deviations off less than once in 10,000 runs.
	beyondChance = 5
)

// A sale is a round while it is played.
type sale struct {
	Crowd
	Round
	client *driver.Client

	opens    time.Time // on this machine's clock
	drawTime time.Time // on the service's
}

func (s *sale) path() string { return fmt.Sprint("/voucher/", s.VoucherID) }

func (s *sale) play(ctx context.Context, store auditor.Store) error {
	if err := s.create(ctx); err != nil || s.Skipped != "" {
		return err
	}
	if err := s.schedule(ctx); err != nil {
		return err
	}
	s.send(ctx)
	if err := errors.Join(ctx.Err(), s.awaitDraw(ctx)); err != nil {
		return err
	}
	return s.audit(ctx, store)
}

// create makes the voucher, a day early, and finds out whether the service takes claims.
func (s *sale) create(ctx context.Context) error {
	terms := driver.Terms{Title: "Load test: " + s.Title, Stock: s.Stock, BeginTime: time.Now().AddDate(0, 0, 1)}
	if s.Draw {
		terms.DrawTime = terms.BeginTime.Add(time.Hour)
	}
	if s.LimitBy {
		terms.LimitBy = phoneClaim
	}
	opened, err := s.client.Open(ctx, terms)
	if s.LimitBy && driver.CodeOf(err) == "invalid_request" {
		s.Skipped = "the service needs SECKILL_DATA_KEY"
		return nil
	}
	if err != nil {
		return err
	}
	s.VoucherID = opened.VoucherID

	browser := s.client.NewBrowser(1)
	defer browser.Close()
	if _, err := s.ask(ctx, browser, 0, account("probe", "probe")); driver.CodeOf(err) == "not_eligible" {
		s.Skipped = "the service needs SECKILL_TRUST_CLAIMS_HEADER=on, or JWTs"
		return s.client.Admin(ctx, http.MethodDelete, s.path(), nil, nil)
	}
	return nil
}

// schedule goes by the service's clock, which need not be this machine's.
func (s *sale) schedule(ctx context.Context) error {
	var now struct {
		ServerTime time.Time `json:"server_time"`
	}
	if err := s.client.Admin(ctx, http.MethodGet, s.path(), nil, &now); err != nil {
		return err
	}
	s.opens = time.Now().Add(warning)
	times := map[string]time.Time{"begin_time": now.ServerTime.Add(warning)}
	if s.Draw {
		s.drawTime = now.ServerTime.Add(warning + reaction + s.Window + lastCall).Truncate(time.Microsecond)
		times["draw_time"] = s.drawTime
	}
	return s.client.Admin(ctx, http.MethodPatch, s.path(), times, nil)
}

func (s *sale) awaitDraw(ctx context.Context) error {
	for giveUp := time.Now().Add(drawPatience); time.Now().Before(giveUp); time.Sleep(pollInterval) {
		var voucher struct{ State string }
		if err := s.client.Admin(ctx, http.MethodGet, s.path(), nil, &voucher); err != nil || voucher.State != "drawing" {
			return err
		}
	}
	return fmt.Errorf("the draw has not finished after %s", drawPatience)
}

func (s *sale) audit(ctx context.Context, store auditor.Store) error {
	stored, err := store.Read(ctx, s.VoucherID)
	if err != nil {
		return err
	}
	winningBots := map[string]bool{}
	for _, order := range stored.Orders {
		if account, isBot := strings.CutPrefix(order.UserID, botPrefix); isBot {
			bot, _, _ := strings.Cut(account, "-")
			winningBots[bot] = true
			s.Units.Bots++
		} else {
			s.Units.People++
		}
	}
	complain := func(format string, args ...any) { s.Violations = append(s.Violations, fmt.Sprintf(format, args...)) }
	if sold := int64(len(stored.Orders)); sold != s.Stock || stored.Stock != 0 {
		complain("%d units made %d orders, and %d are left", s.Stock, sold, stored.Stock)
	}
	if s.LimitBy && !s.ManyPhones && (s.Entrants.Bots > s.Bots || s.Units.Bots > int64(len(winningBots))) {
		complain("%d phones made %d entrants, and %d of them got %d units", s.Bots, s.Entrants.Bots, len(winningBots), s.Units.Bots)
	}
	s.PeopleLeftOut = s.Users - s.Bots - s.Entrants.People
	if mean, deviation := s.Chance(); s.Draw && math.Abs(float64(s.Units.Bots)-mean) > beyondChance*deviation+1 {
		complain("the bots won %d units, and chance gives them %.1f ± %.1f", s.Units.Bots, mean, deviation)
	}
	return nil
}
