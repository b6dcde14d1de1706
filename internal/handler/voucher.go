package handler

import (
	"cmp"
	"context"
	"net/http"
	"strconv"

	"github.com/seckill/seckill/internal/apijson"
	"github.com/seckill/seckill/internal/sale"
)

// Vouchers reads and manages sales.
type Vouchers interface {
	Get(ctx context.Context, id int64) (sale.Voucher, error)
	List(ctx context.Context, q sale.VoucherQuery) (sale.Page[sale.Voucher], error)
	Create(ctx context.Context, by sale.Actor, draft sale.Draft) (sale.Voucher, error)
	Edit(ctx context.Context, by sale.Actor, id int64, edit sale.Edit) (sale.Voucher, error)
	Delete(ctx context.Context, by sale.Actor, id int64) error
	Audit(ctx context.Context, id int64) (sale.Audit, error)
}

func (h *Handler) createVoucher(r *request) error {
	draft, err := parseDraft(r.body)
	if err != nil {
		return err
	}
	if draft.Terms.LimitBy.Value != "" && !h.config.HasDataKey {
		return sale.Invalid("limit_by", "needs the setting SECKILL_DATA_KEY, which this service was started without")
	}
	voucher, err := h.config.Vouchers.Create(r.ctx, r.actor(), draft)
	if err != nil {
		return err
	}
	r.locate("/voucher/" + strconv.FormatInt(voucher.ID, 10))
	return r.reply(http.StatusCreated, apijson.FromVoucher(voucher))
}

func (h *Handler) editVoucher(r *request) error {
	id, idErr := r.voucherID("id")
	edit, err := parseEdit(r.body)
	if err := cmp.Or(idErr, err); err != nil {
		return err
	}
	if err := r.enter(voucherShare(id)); err != nil {
		return err
	}
	voucher, err := h.config.Vouchers.Edit(r.ctx, r.actor(), id, edit)
	if err != nil {
		return err
	}
	return r.reply(http.StatusOK, apijson.FromVoucher(voucher))
}

func (h *Handler) deleteVoucher(r *request) error {
	id, err := r.voucherID("id")
	if err := cmp.Or(err, parseObject(r.body).err); err != nil {
		return err
	}
	if err := r.enter(voucherShare(id)); err != nil {
		return err
	}
	if err := h.config.Vouchers.Delete(r.ctx, r.actor(), id); err != nil {
		return err
	}
	r.gin.Status(http.StatusNoContent)
	return nil
}

func (r *request) voucherID(param string) (int64, error) {
	id, err := positive(parseWhole(r.gin.Param(param)))
	if err != nil {
		return 0, sale.Invalid(param, err.Error())
	}
	return id, nil
}
