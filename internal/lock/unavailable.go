package lock

import "errors"

// Unavailable returns an [ErrUnavailable] whose method Cause() string gives cause:
// a clause such as "Redis is out of memory", which anyone may be shown. If err
// has a cause already, that one is kept.
//
// It keeps err's text and not its identity, so that a timeout of the back end's
// cannot be taken for the caller's own deadline.
func Unavailable(cause string, err error) error {
	if known, ok := errors.AsType[*outage](err); ok {
		return known
	}
	var explained interface{ Cause() string }
	if errors.As(err, &explained) {
		cause = explained.Cause()
	}
	return &outage{cause: cause, detail: err.Error()}
}

type outage struct{ cause, detail string }

func (e *outage) Error() string { return ErrUnavailable.Error() + ": " + e.cause + ": " + e.detail }
func (e *outage) Cause() string { return e.cause }
func (e *outage) Unwrap() error { return ErrUnavailable }
