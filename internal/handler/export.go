package handler

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/seckill/seckill/internal/sale"
)

const (
	// exportPageSize is all that an export holds in memory. Between pages it holds nothing of MySQL's.
	exportPageSize = 2000
	// exportPageTimeout is how long a client may take to read one page.
	exportPageTimeout = time.Minute

	// byteOrderMark is how Excel knows UTF-8.
	byteOrderMark = "\uFEFF"
	exportFailed  = "THE EXPORT FAILED HERE AND THIS FILE IS INCOMPLETE"
)

var exportColumns = []string{
	"id", "user_id", "voucher_id", "status", "version", "price_cents", "payment_ref", "expires_at", "paid_at", "created_at", "updated_at",
	"currency", "redemption_ref", "redeemed_at",
}

func exportRow(o sale.Order) []string {
	return []string{
		o.ID, textCell(o.UserID), numberCell(o.VoucherID), string(o.Status), numberCell(o.Version), numberCell(o.PriceCents),
		referenceCell(o.PaymentRef), timeCell(o.ExpiresAt), timeCell(o.PaidAt), timeCell(&o.CreatedAt), timeCell(&o.UpdatedAt),
		o.Currency, referenceCell(o.RedemptionRef), timeCell(o.RedeemedAt),
	}
}

func numberCell(n int64) string { return strconv.FormatInt(n, 10) }

func referenceCell(ref *string) string {
	if ref == nil {
		return ""
	}
	return textCell(*ref)
}

func timeCell(t *time.Time) string {
	if t == nil {
		return ""
	}
	return t.Format(time.RFC3339Nano)
}

// exportOrders streams every match. If it fails once it has begun, the file's last
// line says so, and the reply is broken off.
func (h *Handler) exportOrders(r *request, q sale.OrderQuery) error {
	if !r.gin.Request.ProtoAtLeast(1, 1) {
		return sale.Invalid("format", "csv needs HTTP/1.1, without which a cut file looks whole; in nginx, set proxy_http_version 1.1")
	}
	if err := r.enterApart(h.exports, routeShare(0)); err != nil {
		return err
	}
	q.Limit = exportPageSize
	page, err := h.config.Orders.List(r.ctx, q)
	if err != nil {
		return err
	}
	r.gin.Header("Content-Type", "text/csv; charset=utf-8; header=present")
	r.gin.Header("Content-Disposition", `attachment; filename="orders.csv"`)
	fmt.Fprint(r.gin.Writer, byteOrderMark)

	for rows := [][]string{exportColumns}; ; rows = rows[:0] {
		for _, order := range page.Items {
			rows = append(rows, exportRow(order))
		}
		if err := sendRows(r.gin.Writer, rows); err != nil || !page.More {
			return err
		}
		q.BeforeID = page.Items[len(page.Items)-1].ID
		if page, err = h.nextExportPage(r, q); err != nil {
			_ = sendRows(r.gin.Writer, [][]string{{exportFailed}}) // the reply is broken off either way
			return fmt.Errorf("export: %w", err)
		}
	}
}

// nextExportPage fails once the instance is stopping, while there is still time to say so.
func (h *Handler) nextExportPage(r *request, q sale.OrderQuery) (sale.Page[sale.Order], error) {
	if h.config.Stopping.Err() != nil {
		return sale.Page[sale.Order]{}, fmt.Errorf("%w: the instance is stopping", sale.ErrUnavailable)
	}
	return h.config.Orders.List(r.gin.Request.Context(), q)
}

func sendRows(w http.ResponseWriter, rows [][]string) error {
	reply := http.NewResponseController(w)
	err := reply.SetWriteDeadline(time.Now().Add(exportPageTimeout))
	if err == nil {
		err = csv.NewWriter(w).WriteAll(rows)
	}
	if err == nil {
		err = reply.Flush()
	}
	if err != nil {
		return fmt.Errorf("%w: the export's client has gone: %w", sale.ErrUnavailable, err)
	}
	return nil
}
