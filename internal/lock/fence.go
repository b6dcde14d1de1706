package lock

import (
	"context"
	"errors"
)

// Fence returns a token above that of every earlier holder of the name, or
// [ErrNoFencing]. Asking again gives the same token.
func (l *Lock) Fence(ctx context.Context) (uint64, error) {
	h := l.hold
	fencer, ok := h.lease.(Fencer)
	if !ok {
		return 0, ErrNoFencing
	}
	h.leaseMu.Lock()
	defer h.leaseMu.Unlock()
	if h.ctx.Err() != nil {
		return 0, ErrLost
	}
	if h.token != 0 {
		return h.token, nil
	}
	bounded, cancel := context.WithDeadline(ctx, h.callDeadline())
	defer cancel()
	token, err := fencer.Fence(bounded)
	if errors.Is(err, ErrLost) {
		h.lose(err)
	}
	if err != nil {
		return 0, timeoutAsUnavailable(ctx, err)
	}
	h.token = token
	return token, nil
}
