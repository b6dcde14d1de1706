package main

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
)

var withClaims = subject{env: map[string]string{"SECKILL_DATA_KEY": "the data key of the benchmark alone", "SECKILL_TRUST_CLAIMS_HEADER": "true"}}

// buyLimited is [buy] in a campaign of so many vouchers, where each user is a new person.
func buyLimited(vouchers int) load {
	return func(ctx context.Context, d *deployment) (figures, error) {
		ids, texts := make([]int64, vouchers), make([]string, vouchers)
		for i := range ids {
			var created struct{ ID int64 }
			terms := map[string]any{"title": "A size", "stock": plenty, "limit_by": "phone_number", "campaign": "a shoe"}
			if err := d.client.Admin(ctx, http.MethodPost, "/voucher", terms, &created); err != nil {
				return nil, err
			}
			ids[i], texts[i] = created.ID, strconv.FormatInt(created.ID, 10)
		}
		r, err := d.runWrk(ctx, d.Duration, "voucher="+strings.Join(texts, ","), "claim=phone_number")
		if err != nil {
			return nil, err
		}
		counts := d.countsOf(r)
		result, err := wrkFigures(r, counts.Created)
		return result, errors.Join(err, d.auditCounts(ctx, counts, ids...))
	}
}
