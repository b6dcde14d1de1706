package handler

import (
	"errors"
	"io"
	"net/http"

	"github.com/seckill/seckill/internal/sale"
)

const (
	maxBodyBytes = 64 << 10

	// MaxStaffInFlight is the size of the staff's own gate, which keeps a crowd of
	// buyers from shutting out a payment or a pause.
	MaxStaffInFlight = 1024

	// Readers of the feed and exports last long, so each kind has a gate to itself.
	feedGateSize   = 4096
	exportGateSize = 5

	// So have those who ask how a draw came out, who are paced and would fill the buyers' places.
	entryGateSize = 1024
	drawGateSize  = 64
)

// guarded lets a request reach e only if its caller may. It chooses the gate
// at which e must enter, and gives up e's place there.
func (h *Handler) guarded(who access, e endpoint) endpoint {
	return func(r *request) (err error) {
		if who != anyone {
			if r.caller, err = h.config.Auth.Identify(r.gin.Request); err != nil {
				return err
			}
			if err := r.admit(who); err != nil {
				return err
			}
			if r.gin.Request.Method == http.MethodGet {
				r.keepPrivate()
			}
		}
		if r.caller.UserID != "" && r.roles == 0 && !h.userRates.allow(r.caller.UserID, r.began) {
			return errRateLimited
		}
		// The body is read first, so that a slow client holds no place at the gate.
		if r.body, err = readBody(r); err != nil {
			return err
		}

		r.gate = h.public
		if r.roles != 0 {
			r.gate = h.staff
		}
		defer r.leave()
		return e(r)
	}
}

// entering runs e with a place in the given share.
func entering(share shareID, e endpoint) endpoint {
	return func(r *request) error {
		if err := r.enter(share); err != nil {
			return err
		}
		return e(r)
	}
}

// enterApart moves r to another gate.
func (r *request) enterApart(g *gate, share shareID) error {
	r.leave()
	r.gate = g
	return r.enter(share)
}

// enter takes a place in the given share, instead of any that r holds.
func (r *request) enter(share shareID) error {
	r.leave()
	if !r.gate.enter(share) {
		return sale.ErrOverloaded
	}
	r.share, r.entered = share, true
	return nil
}

func (r *request) leave() {
	if r.entered {
		r.gate.leave(r.share)
		r.entered = false
	}
}

func readBody(r *request) ([]byte, error) {
	switch length := r.gin.Request.ContentLength; {
	case length == 0:
		return nil, nil
	case length > maxBodyBytes:
		return nil, errTooLarge
	}
	body, err := io.ReadAll(http.MaxBytesReader(r.gin.Writer, r.gin.Request.Body, maxBodyBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, errTooLarge
	}
	if err != nil {
		return nil, sale.Invalid("body", "did not arrive whole and in time")
	}
	return body, nil
}
