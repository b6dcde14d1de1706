package importer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/seckill/seckill/internal/apijson"
	"github.com/seckill/seckill/internal/sale"
)

// A change is the request that makes one row true.
type change struct {
	row       int
	ref       string
	method    string // empty if it is true already
	voucherID int64
	body      []byte
	warning   string
	needsKey  bool // it creates a voucher with a limit_by
}

// A planner tries each row on a ledger, so the service's own rules find what it would refuse.
type planner struct {
	Options
	numbers   numberStyle
	hasPrices bool
	vouchers  map[string]sale.Voucher // by external_ref; nil if the service could not be asked
	campaigns map[string]sale.Campaign
	rowOf     map[string]int // by external_ref
}

// plan returns a change for each row, or else every error in the file.
func plan(ctx context.Context, rows []row, shop *Client, o Options) ([]change, error) {
	p := planner{Options: o, numbers: cmp.Or(numberStyle(o.DecimalMark), styleOf(rows)), rowOf: map[string]int{}}
	p.hasPrices = slices.ContainsFunc(rows, func(r row) bool { return slices.Contains(r.fields(), "price_cents") })
	var errs []error
	if err := p.lookUp(ctx, rows, shop); err != nil {
		errs, p.vouchers = append(errs, err), nil
	}
	changes := make([]change, len(rows))
	for i, r := range rows {
		changes[i] = change{row: r.number, ref: r.cells["external_ref"]}
		for _, err := range p.planRow(r, &changes[i]) {
			errs = append(errs, fmt.Errorf("row %d: %w", r.number, err))
		}
	}
	// Only a create can tell that the service has no data key, so the first that needs one leads.
	if i := slices.IndexFunc(changes, func(c change) bool { return c.needsKey }); i > 0 {
		changes = slices.Concat(changes[i:i+1], changes[:i], changes[i+1:])
	}
	return changes, joinSome(errs)
}

// lookUp reads the vouchers and the campaigns that the rows name.
func (p *planner) lookUp(ctx context.Context, rows []row, shop *Client) error {
	if err := shop.checkToken(ctx); err != nil {
		return err
	}
	p.vouchers, p.campaigns = map[string]sale.Voucher{}, map[string]sale.Campaign{}
	asked := map[[2]string]bool{}
	for i, r := range rows {
		for _, field := range []string{"external_ref", "campaign"} {
			query := [2]string{field, r.cells[field]}
			if asked[query] || sale.CheckReference(field, r.cells[field]) != nil {
				continue
			}
			asked[query] = true
			found, err := shop.find(ctx, field, r.cells[field])
			if err != nil {
				return err
			}
			if found != nil && field == "external_ref" {
				p.vouchers[r.cells[field]] = found.ToVoucher()
			} else if found != nil {
				p.campaigns[found.Campaign] = sale.Campaign{Name: found.Campaign, LimitBy: found.LimitBy}
			}
		}
		showProgress(p.Progress, "Checked", i+1, len(rows))
	}
	return nil
}

func (p *planner) planRow(r row, c *change) []error {
	if r.err != nil {
		return []error{r.err}
	}
	existing, exists := p.vouchers[c.ref]
	terms, errs := r.terms(p.numbers, timeStyle{p.Zone}, existing.Currency)
	if err := sale.CheckReference("external_ref", c.ref); err != nil {
		errs = append(errs, err)
	} else if earlier, repeated := p.rowOf[c.ref]; repeated {
		errs = append(errs, fmt.Errorf("external_ref %s is also in row %d", quote(c.ref), earlier))
	}
	p.rowOf[c.ref] = r.number
	if len(errs) > 0 || p.vouchers == nil {
		return errs
	}
	var err error
	if exists {
		err = p.planEdit(existing, terms, c)
	} else {
		err = p.planCreate(r.fields(), terms, c)
	}
	if err != nil {
		return []error{err}
	}
	return nil
}

func (p *planner) planCreate(fields []string, terms sale.Edit, c *change) error {
	if !terms.Title.Set || !terms.Total.Set {
		return errors.New("a new voucher needs a title and a stock")
	}
	if p.hasPrices && !terms.PriceCents.Set && !terms.AutoConfirm.Value {
		c.warning = fmt.Sprintf("%q has no price, unlike other rows, and so is free", c.ref)
	}
	draft := sale.Draft{Stock: terms.Total.Value, ExternalRef: &c.ref, Terms: terms}
	draft.Terms.Total = sale.Change[int64]{}
	voucher, err := (&sale.Ledger{Now: time.Now().UTC().Truncate(time.Second), Campaigns: p.campaigns}).Create(draft)
	if err != nil {
		return err
	}
	body, err := apijson.FromVoucher(*voucher).Fields()
	if err != nil {
		return err
	}
	maps.DeleteFunc(body, func(name string, _ json.RawMessage) bool { return !slices.Contains(fields, name) })
	c.method, c.needsKey = http.MethodPost, voucher.LimitBy != ""
	c.body, err = json.Marshal(body)
	return err
}

func (p *planner) planEdit(before sale.Voucher, terms sale.Edit, c *change) error {
	if !p.Overwrite {
		if kept := keepWhatASaleChanges(before, &terms); kept != "" {
			c.warning = fmt.Sprintf("kept %s of %q; --overwrite takes the file's", kept, c.ref)
		}
	}
	ledger := sale.Ledger{Now: before.AsOf, Vouchers: map[int64]*sale.Voucher{before.ID: new(before)}}
	after, err := ledger.Edit(before.ID, terms)
	if err != nil || len(ledger.Changes.Edited) == 0 {
		return err
	}
	body, err := apijson.FromVoucher(after).TermsUnlike(apijson.FromVoucher(before))
	if err != nil {
		return err
	}
	c.method, c.voucherID = http.MethodPatch, before.ID
	c.body, err = json.Marshal(body)
	return err
}

// keepWhatASaleChanges takes the total and paused out of terms, and describes those that differ.
// An old file would otherwise resume a paused sale, or put written-off units back on sale.
func keepWhatASaleChanges(v sale.Voucher, terms *sale.Edit) string {
	var kept []string
	if terms.Total.Set && terms.Total.Value != v.Total {
		kept = append(kept, fmt.Sprint("total=", v.Total))
	}
	if terms.Paused.Set && terms.Paused.Value != v.Paused {
		kept = append(kept, fmt.Sprint("paused=", v.Paused))
	}
	terms.Total.Set, terms.Paused.Set = false, false
	return strings.Join(kept, " and ")
}
