// Package importer makes the vouchers of a running service agree with a spreadsheet.
// It uses only the public API. Rows are matched to vouchers by external_ref, so running
// it again changes nothing, or finishes what was cut off.
package importer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"
)

const progressEvery = 100 // rows

// Options say how to read the file, and what may be done with it.
type Options struct {
	Encoding    string
	Zone        *time.Location // of times that name none; nil refuses them
	DecimalMark string         // "." or ","; empty goes by the file's other numbers
	Overwrite   bool           // change an existing total or paused
	DryRun      bool

	Report   io.Writer // is told of each change
	Progress io.Writer
}

// Run checks the whole file, and only then sends its changes, in the file's order.
func Run(ctx context.Context, file io.Reader, shop *Client, o Options) error {
	rows, err := readSheet(file, o.Encoding)
	if err != nil {
		return fmt.Errorf("nothing was sent: %w", err)
	}
	changes, err := plan(ctx, rows, shop, o)
	if err != nil {
		return fmt.Errorf("nothing was sent:\n%w", err)
	}
	done := map[string]int{}
	for i, c := range changes {
		if err := carryOut(ctx, c, shop, o); err != nil {
			return fmt.Errorf("row %d: %w\n%d of %d rows are done; run the same command again to finish", c.row, err, i, len(changes))
		}
		done[c.method]++
		showProgress(o.Progress, "Imported", i+1, len(changes))
	}
	summary := "%d created, %d edited, %d unchanged.\n"
	if o.DryRun {
		summary = "%d to create, %d to edit, %d unchanged. Nothing was sent.\n"
	}
	fmt.Fprintf(o.Report, summary, done[http.MethodPost], done[http.MethodPatch], done[""])
	return nil
}

func carryOut(ctx context.Context, c change, shop *Client, o Options) error {
	if c.warning != "" {
		fmt.Fprintf(o.Report, "row %d: %s\n", c.row, c.warning)
	}
	path, verb, past := "/voucher", "create", "created"
	if c.method == http.MethodPatch {
		path, verb, past = "/voucher/"+strconv.FormatInt(c.voucherID, 10), "edit", "edited"
	}
	switch {
	case c.method == "":
	case o.DryRun:
		fmt.Fprintf(o.Report, "row %d: would %s %q: %s\n", c.row, verb, c.ref, c.body)
	default:
		var voucher struct{ ID int64 }
		if err := shop.call(ctx, c.method, path, c.body, &voucher); err != nil {
			return err
		}
		fmt.Fprintf(o.Report, "row %d: %s %q, voucher %d\n", c.row, past, c.ref, voucher.ID)
	}
	return nil
}

func showProgress(to io.Writer, verb string, done, all int) {
	if done%progressEvery == 0 {
		fmt.Fprintf(to, "%s %d of %d rows.\n", verb, done, all)
	}
}

// maxListedErrors keeps a fault in every row from pushing the first off the screen.
const maxListedErrors = 100

func joinSome(errs []error) error {
	if more := len(errs) - maxListedErrors; more > 0 {
		errs = append(errs[:maxListedErrors], fmt.Errorf("and %d more", more))
	}
	return errors.Join(errs...)
}
