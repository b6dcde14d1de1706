package handler

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seckill/seckill/internal/apijson"
	"github.com/seckill/seckill/internal/sale"
)

const (
	defaultEventLimit = 100
	maxEventLimit     = 1000
	maxWaitSeconds    = 30
)

// A Feed gives every change, in order.
type Feed interface {
	Read(ctx context.Context, q sale.FeedQuery) (sale.FeedPage, error)
	End(ctx context.Context) (sale.Cursor, error)
}

func (h *Handler) readFeed(r *request) error {
	given, err := parseQuery(r.gin.Request.URL.RawQuery, "after", "limit", "wait")
	if err != nil {
		return err
	}
	q, fromNow, err := parseFeedQuery(given)
	if err != nil {
		return err
	}
	if err := r.enterApart(h.feedReaders, routeShare(0)); err != nil {
		return err
	}
	if fromNow {
		end, err := h.config.Feed.End(r.ctx)
		if err != nil {
			return err
		}
		q.After = &end
	}

	// A wait ends early when its client goes, or the instance stops.
	giveUp, cancel := context.WithCancel(r.gin.Request.Context())
	defer cancel()
	defer context.AfterFunc(h.config.Stopping, cancel)()
	q.StopWaiting = giveUp.Done()
	page, err := h.config.Feed.Read(r.ctx, q)
	if err == nil && !r.isStaff() {
		page, err = apijson.WithoutRequiredValues(page)
	}
	if err != nil {
		return err
	}

	r.leave()
	r.gin.Header("Content-Type", "application/json; charset=utf-8")
	_ = apijson.WritePage(r.gin.Writer, page) // a reader who has gone asks again
	return nil
}

func parseFeedQuery(given url.Values) (q sale.FeedQuery, fromNow bool, err error) {
	if q.Limit, err = parseLimit(given, defaultEventLimit, maxEventLimit); err != nil {
		return q, false, err
	}
	if text := given.Get("wait"); text != "" {
		seconds, err := strconv.ParseFloat(strings.TrimSuffix(text, "s"), 64)
		if inRange := seconds >= 0 && seconds <= maxWaitSeconds; err != nil || !inRange {
			return q, false, sale.Invalid("wait", fmt.Sprintf("must be a number of seconds from 0 to %d", maxWaitSeconds))
		}
		q.Wait = time.Duration(seconds * float64(time.Second))
	}
	// A cursor that was kept in a file comes with the end of its line.
	after := strings.TrimSpace(given.Get("after"))
	if after == "" || after == "now" {
		return q, after == "now", nil
	}
	cursor, ok := apijson.ParseCursor(after)
	if !ok {
		return q, false, sale.Invalid("after", "must be a next_cursor from this feed, unchanged, or now")
	}
	q.After = &cursor
	return q, false, nil
}

func (h *Handler) orderHistory(r *request) error {
	list, err := parseListQuery(r.gin.Request.URL.RawQuery, maxEventLimit)
	if err != nil {
		return err
	}
	order, err := h.order(r)
	if err != nil {
		return err
	}
	events, err := h.config.Orders.History(r.ctx, order)
	if err != nil {
		return err
	}
	// If the cursor's event is no longer kept, neither is any before it.
	events = events[1+slices.IndexFunc(events, func(e apijson.Event) bool { return e.ID == list.before }):]
	page := sale.Page[apijson.Event]{Items: events[:min(len(events), list.limit)], More: len(events) > list.limit}
	return r.reply(http.StatusOK, listOf(page,
		func(e apijson.Event) apijson.Event { return e }, func(e apijson.Event) string { return e.ID }))
}
