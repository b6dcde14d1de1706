package judge_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seckill/seckill/tools/chaos/history"
	"github.com/seckill/seckill/tools/chaos/judge"
)

const drawSeed = "seed-7"

// withDraw makes the sound sale a draw that closed at 1 s. Its first three owners
// win it, and the other two join the back. The seed ranks the IDs c, b, a.
func (r *run) withDraw() {
	r.tell()
	r.Began, r.Lines = time.UnixMicro(0), []int64{1}
	created := &r.Told.Feed[0]
	created.Voucher.DrawTime, created.Voucher.Commitment = 1e6, fmt.Sprintf("%x", sha256.Sum256([]byte(drawSeed)))
	drawn := history.Event{ID: "drawn", Type: "voucher.drawn", Voucher: created.Voucher}
	drawn.Voucher.Seed = drawSeed
	for i := range r.Told.Feed {
		r.Told.Feed[i].Order.UpdatedAt = 5e6
	}
	r.Told.Feed = append(r.Told.Feed, drawn)

	for i, user := range []string{canceller, idler, returner, holder, payer} {
		id, second := "cbade"[i:i+1], max(i-2, 0)
		r.Entries = append(r.Entries, judge.Entry{
			ID: id, User: user, Voucher: 1, Status: "won", Rank: int64(i + 1), OrderID: orderOf(user), CreatedAt: history.Micros(second * 1e6),
		})
		r.ask(second, user, history.Reply{Status: 201, EntryID: id, EntryStatus: "waiting"}).Op = history.Enter
	}
}

func TestDrawsAndLines(t *testing.T) {
	broken := func(spoil func(*run)) []judge.Rule {
		rules := rulesBroken(func(r *run) { r.withDraw(); spoil(r) })
		return slices.DeleteFunc(rules, func(rule judge.Rule) bool {
			return rule != judge.EntriesAreKept && rule != judge.DrawIsFair && rule != judge.NobodyJumps
		})
	}
	assert.Empty(t, broken(func(*run) {}))
	drawn := func(r *run) *history.Event { return &r.Told.Feed[len(r.Told.Feed)-1] }
	for rule, runs := range map[judge.Rule]map[string]func(*run){
		judge.EntriesAreKept: {
			"a lost entry":            func(r *run) { r.Entries = r.Entries[:4] },
			"a refused one is stored": func(r *run) { r.call(history.Enter, payer).Reply = refusal(503, "unavailable") },
			"one is dated back":       func(r *run) { r.Entries[4].CreatedAt = 1.5e6 },
			"a rank changed":          func(r *run) { r.call(history.Enter, payer).Reply.Rank = 4 },
			"a status changed":        func(r *run) { r.call(history.Enter, payer).Reply.EntryStatus = "withdrawn" },
			"two 201s":                func(r *run) { r.Calls = append(r.Calls, *r.call(history.Enter, payer)) },
			"withdrawn by nobody":     func(r *run) { r.Entries[4].Status, r.Entries[4].OrderID = "withdrawn", "" },
			"a winner has no order":   func(r *run) { r.Entries[4].OrderID = "" },
		},
		judge.DrawIsFair: {
			"another seed":         func(r *run) { r.Told.Feed[0].Voucher.Commitment = "other" },
			"drawn twice":          func(r *run) { r.Told.Feed = append(r.Told.Feed, *drawn(r)) },
			"never drawn":          func(r *run) { drawn(r).Type = "voucher.edited" },
			"swapped ranks":        func(r *run) { r.Entries[0].Rank, r.Entries[1].Rank = 2, 1 },
			"a latecomer is first": func(r *run) { r.Entries[3].Rank, r.Entries[4].Rank = 5, 4 },
		},
		judge.NobodyJumps: {
			"a winner out of turn": func(r *run) { r.Entries[0].ID, r.Entries[1].ID = r.Entries[1].ID, r.Entries[0].ID },
			"a direct buyer":       func(r *run) { r.Entries = r.Entries[1:] },
			"someone is left out":  func(r *run) { r.Entries[3].Status, r.Entries[3].OrderID = "passed_over", "" },
			"the last is left out": func(r *run) {
				r.Entries = append(r.Entries, judge.Entry{User: latecomer, Voucher: 1, Status: "passed_over", CreatedAt: 6e6})
			},
			"sold before the draw": func(r *run) { r.Told.Feed[1].Order.UpdatedAt = 0 },
			"a reinstatement jumps": func(r *run) {
				r.Entries = append(r.Entries, judge.Entry{User: latecomer, Voucher: 1, Status: "waiting", CreatedAt: 6e6})
				r.state(canceller).UpdatedAt = 7e6
				r.next(canceller, "reinstated", "unpaid", nil)
			},
		},
	} {
		for name, spoil := range runs {
			assert.Contains(t, broken(spoil), rule, name)
		}
	}
}
