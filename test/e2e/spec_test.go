package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"

	"github.com/seckill/seckill/internal/testenv"
)

type apiSpec struct {
	*openapi3.T
	router routers.Router
}

func specPath() string { return filepath.Join(testenv.Root(), "internal", "handler", "openapi.yaml") }

var loadSpec = sync.OnceValues(func() (apiSpec, error) {
	openapi3filter.RegisterBodyDecoder("text/html", openapi3filter.PlainBodyDecoder)
	openapi3filter.RegisterBodyDecoder("text/csv", openapi3filter.PlainBodyDecoder)
	document, err := openapi3.NewLoader().LoadFromFile(specPath())
	if err != nil {
		return apiSpec{}, err
	}
	document.Servers = nil // instances listen on any port
	router, err := legacy.NewRouter(document)
	return apiSpec{document, router}, err
})

// checkAgainstSpec reports how a reply departs from the spec. A request that the
// spec has no operation for must get a 404 or 405 problem.
func checkAgainstSpec(request *http.Request, r reply) error {
	spec, err := loadSpec()
	if err != nil {
		return err
	}
	if r.Outcome == "route_not_found" || r.Outcome == "method_not_allowed" {
		var document any
		if err := json.Unmarshal(r.Body, &document); err != nil {
			return err
		}
		return spec.Components.Schemas["Problem"].Value.VisitJSON(document)
	}
	route, parameters, err := spec.router.FindRoute(request)
	if err != nil {
		return err
	}
	input := &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, Route: route, PathParams: parameters},
		Status:                 r.Status,
		Header:                 r.Header,
		Options:                &openapi3filter.Options{IncludeResponseStatus: true},
	}
	return openapi3filter.ValidateResponse(context.Background(), input.SetBodyBytes(r.Body))
}

// statusOf is written out here, so that the spec and the service cannot drift
// from the published codes together.
var statusOf = map[string]int{
	"invalid_request": 400, "unauthenticated": 401, "forbidden": 403,
	"voucher_not_found": 404, "order_not_found": 404, "route_not_found": 404, "method_not_allowed": 405,
	"already_ordered": 409, "sold_out": 409, "not_started": 409, "ended": 409, "paused": 409,
	"order_in_progress": 409, "order_closed": 409, "order_not_paid": 409, "total_below_live_orders": 409,
	"order_changed": 409, "limit_reached": 409, "no_attempts_left": 409, "amount_mismatch": 409, "voucher_in_use": 409,
	"already_redeemed": 409, "redemption_ended": 409, "not_eligible": 403, "code_not_found": 404,
	"draw_pending": 409, "no_line": 409, "entry_not_found": 404,
	"cursor_expired": 410, "too_large": 413, "rate_limited": 429, "internal": 500,
	"unavailable": 503, "overloaded": 503, "outcome_unknown": 503,
}

// checkProblem reports how an error reply breaks the rules that all of them share.
func checkProblem(r reply) error {
	switch {
	case statusOf[r.Outcome] != r.Status:
		return fmt.Errorf("code %q does not go with status %d", r.Outcome, r.Status)
	case r.Header.Get("Content-Type") != "application/problem+json":
		return fmt.Errorf("a problem has the type %q", r.Header.Get("Content-Type"))
	case r.meansTryAgain() && r.Header.Get("Retry-After") == "":
		return fmt.Errorf("%s has no Retry-After", r.Outcome)
	}
	for _, private := range []string{"127.0.0.1", "SELECT ", "INSERT ", "UPDATE ", "voucher_order"} {
		if strings.Contains(r.Problem.Detail, private) {
			return fmt.Errorf("the detail shows %q", private)
		}
	}
	return nil
}
