package handler

import (
	"github.com/seckill/seckill/internal/auth"
	"github.com/seckill/seckill/internal/sale"
)

// An access says who may use a route: some roles, and perhaps any buyer.
type access uint16

const (
	admin    = access(auth.Admin)
	payment  = access(auth.Payment)
	support  = access(auth.Support)
	merchant = access(auth.Merchant)
	reader   = access(auth.Reader)

	user   access = 1 << 8
	anyone access = 0
)

// admit notes which of the caller's roles count on this route. With none, the
// caller acts as a buyer, if the route is for buyers.
func (r *request) admit(who access) error {
	r.access, r.roles = who, r.caller.Roles&auth.Roles(who&^user)
	if r.roles == 0 && (who&user == 0 || r.caller.UserID == "") {
		return errForbidden
	}
	return nil
}

// admitTo decides about one order. It does not reveal that another user's exists,
// and lets nobody use a role of their own on an order of their own, except to read.
func (r *request) admitTo(order sale.Order) error {
	isOwner := order.UserID == r.caller.UserID
	switch {
	case isOwner && r.caller.Personal:
		r.caller.Roles &= auth.Reader
		return r.admit(r.access)
	case !isOwner && r.roles == 0:
		return sale.ErrOrderNotFound
	default:
		return nil
	}
}

// recognize finds out who is calling a route that is open to anyone. Credentials that
// do not hold are no error there: the caller is then just anyone.
func (h *Handler) recognize(r *request) {
	r.gin.Writer.Header().Add("Vary", "Authorization, X-User-Id")
	if caller, err := h.config.Auth.Identify(r.gin.Request); err == nil {
		r.caller = caller
		r.keepPrivate()
	}
}

// keepPrivate keeps a reply that depends on who asked out of every cache.
func (r *request) keepPrivate() { r.gin.Header("Cache-Control", "private, no-store") }

func (r *request) isStaff() bool { return r.caller.Roles.Any(auth.Staff) }

// actor is who the request's events name.
func (r *request) actor() sale.Actor {
	switch {
	case r.roles == 0:
		return sale.AsBuyer(r.caller.UserID)
	case r.caller.Personal:
		return sale.Actor{Role: r.roles.Name(), ID: r.caller.UserID}
	default:
		return sale.Actor{Role: r.roles.Name()}
	}
}
