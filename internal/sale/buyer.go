package sale

import "slices"

// A Buyer is a user who asks for a unit of a voucher.
type Buyer struct {
	UserID    string
	VoucherID int64
	Staff     bool   // may buy a voucher that is not public
	Claims    Claims // nil if there are none
}

// Claims are what the shop's login says of a user.
type Claims interface {
	// Values returns a claim's value as text, or each value of a list.
	Values(name string) []string
	// Person returns a pseudonym for a claim's value, or fails with [ErrNotEligible].
	Person(name string) (string, error)
}

// Owner returns whose order the buyer asks for.
func (b Buyer) Owner() Owner { return Owner{UserID: b.UserID, VoucherID: b.VoucherID} }

// IsHiddenFrom reports whether a buyer must not learn of the voucher.
func (v *Voucher) IsHiddenFrom(buyer Buyer) bool { return !buyer.Staff && !v.IsPublic() }

// Admit returns why a buyer may not have the voucher whatever its state, or nil.
func (v *Voucher) Admit(buyer Buyer) error {
	if v.IsHiddenFrom(buyer) {
		return ErrHidden
	}
	for claim, accepted := range v.Requires {
		isAccepted := func(value string) bool { return slices.Contains(accepted, value) }
		if buyer.Claims == nil || !slices.ContainsFunc(buyer.Claims.Values(claim), isAccepted) {
			return ErrNotEligible
		}
	}
	_, err := v.personOf(buyer)
	return err
}

// personOf is empty for a voucher that counts users, not people.
func (v *Voucher) personOf(buyer Buyer) (string, error) {
	switch {
	case v.LimitBy == "":
		return "", nil
	case buyer.Claims == nil:
		return "", ErrNotEligible
	default:
		return buyer.Claims.Person(v.LimitBy)
	}
}
