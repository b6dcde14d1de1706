package handler

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"strconv"

	"github.com/seckill/seckill/internal/sale"
)

// A Seller is the lock service.
type Seller interface {
	Buy(ctx context.Context, buyer sale.Buyer) (sale.Order, error)
}

func (h *Handler) buy(r *request) error {
	voucherID, err := parseBuy(r.body)
	if err != nil {
		return err
	}
	return h.sell(r, voucherID)
}

func (h *Handler) buyByPath(r *request) error {
	voucherID, err := r.voucherID("voucher_id")
	if err := cmp.Or(err, parseObject(r.body).err); err != nil {
		return err
	}
	return h.sell(r, voucherID)
}

func (h *Handler) sell(r *request, voucherID int64) error {
	if err := r.enter(voucherShare(voucherID)); err != nil {
		return err
	}
	order, err := h.config.Seller.Buy(r.ctx, r.buyer(voucherID))
	if err != nil {
		return err
	}
	r.locate("/voucher-order/" + order.ID)
	return r.reply(http.StatusCreated, r.showOrder(order))
}

func (r *request) buyer(voucherID int64) sale.Buyer {
	return sale.Buyer{UserID: r.caller.UserID, VoucherID: voucherID, Staff: r.isStaff(), Claims: r.caller.Claims}
}

func parseBuy(raw []byte) (int64, error) {
	// Nearly every request of a crowd is this one text, and the general parser
	// would be a quarter of the cost of refusing it.
	number, begins := bytes.CutPrefix(raw, []byte(`{"voucher_id":`))
	number, ends := bytes.CutSuffix(bytes.TrimLeft(number, " "), []byte("}"))
	if id, err := strconv.ParseInt(string(number), 10, 64); begins && ends && err == nil && number[0] >= '1' {
		return id, nil
	}

	body := parseObject(raw, "voucher_id")
	voucherID := required(body, "voucher_id", asID)
	return voucherID, body.err
}
