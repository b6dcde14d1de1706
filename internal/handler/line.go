package handler

import (
	"cmp"
	"context"
	"net/http"
	"strconv"

	"github.com/seckill/seckill/internal/apijson"
	"github.com/seckill/seckill/internal/sale"
)

// An Entrance is the lock service, for those who enter a line.
type Entrance interface {
	Enter(ctx context.Context, buyer sale.Buyer) (entry sale.Entry, isNew bool, err error)
}

// Lines reads and withdraws entries.
type Lines interface {
	Entry(ctx context.Context, voucher sale.Voucher, buyer sale.Buyer) (sale.Entry, error)
	Withdraw(ctx context.Context, buyer sale.Buyer) (sale.Entry, error)
	ListDraw(ctx context.Context, voucher sale.Voucher, q sale.DrawQuery) (sale.Page[sale.Entry], error)
}

func (h *Handler) enterLine(r *request) error {
	buyer, err := r.beginEntryChange()
	if err != nil {
		return err
	}
	entry, isNew, err := h.config.Entrance.Enter(r.ctx, buyer)
	if err != nil || !isNew {
		return r.replyEntry(entry, err)
	}
	r.locate("/voucher/" + strconv.FormatInt(buyer.VoucherID, 10) + "/entry")
	return r.reply(http.StatusCreated, apijson.FromEntry(entry))
}

func (h *Handler) withdrawEntry(r *request) error {
	buyer, err := r.beginEntryChange()
	if err != nil {
		return err
	}
	if _, err := h.config.Vouchers.Get(r.ctx, buyer.VoucherID); err != nil { // a made-up ID gets no queue
		return err
	}
	return r.replyEntry(h.config.Lines.Withdraw(r.ctx, buyer))
}

// beginEntryChange checks the request, and enters its voucher's share of the gate.
func (r *request) beginEntryChange() (sale.Buyer, error) {
	id, err := r.voucherID("id")
	if err := cmp.Or(err, parseObject(r.body).err); err != nil {
		return sale.Buyer{}, err
	}
	return r.buyer(id), r.enter(voucherShare(id))
}

func (h *Handler) getEntry(r *request) error {
	id, err := r.voucherID("id")
	if err != nil {
		return err
	}
	if err := r.enterApart(h.entryReaders, voucherShare(id)); err != nil {
		return err
	}
	voucher, err := h.config.Vouchers.Get(r.ctx, id)
	if err != nil {
		return err
	}
	return r.replyEntry(h.config.Lines.Entry(r.ctx, voucher, r.buyer(id)))
}

func (r *request) replyEntry(entry sale.Entry, err error) error {
	if err != nil {
		return err
	}
	return r.reply(http.StatusOK, apijson.FromEntry(entry))
}

func (h *Handler) listDraw(r *request) error {
	q, err := r.drawQuery()
	if err != nil {
		return err
	}
	if err := r.enterApart(h.drawReaders, voucherShare(q.VoucherID)); err != nil {
		return err
	}
	voucher, err := h.config.Vouchers.Get(r.ctx, q.VoucherID)
	if err != nil || !voucher.IsPublic() { // a missing voucher's headers are a hidden one's
		h.recognize(r)
		r.keepPrivate()
		if err != nil || !r.isStaff() {
			return cmp.Or(err, sale.ErrHidden)
		}
	}
	page, err := h.config.Lines.ListDraw(r.ctx, voucher, q)
	if err != nil {
		return err
	}
	// By now the seed is public, and so is every place.
	return r.reply(http.StatusOK, listOf(page, apijson.PublicEntry, func(e sale.Entry) string { return strconv.FormatInt(e.Place+1, 10) }))
}

func (r *request) drawQuery() (q sale.DrawQuery, err error) {
	id, idErr := r.voucherID("id")
	list, err := parseListQuery(r.gin.Request.URL.RawQuery, maxDrawLimit)
	if err := cmp.Or(idErr, err); err != nil {
		return q, err
	}
	q = sale.DrawQuery{VoucherID: id, Limit: list.limit}
	if list.before != "" {
		if q.FromPlace, err = strconv.ParseInt(list.before, 10, 64); err != nil || q.FromPlace < 1 {
			return q, errCursor
		}
	}
	return q, nil
}
