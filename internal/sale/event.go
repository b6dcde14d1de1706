package sale

// An EventType says what kind of change an [Event] tells of.
type EventType string

// The types of event.
const (
	OrderPlaced     EventType = "order.placed"
	OrderPaid       EventType = "order.paid"
	OrderCancelled  EventType = "order.cancelled"
	OrderExpired    EventType = "order.expired"
	OrderRefunded   EventType = "order.refunded"
	OrderReinstated EventType = "order.reinstated"
	OrderExtended   EventType = "order.extended"
	OrderRedeemed   EventType = "order.redeemed"
	PaymentRefused  EventType = "payment.refused"
	VoucherCreated  EventType = "voucher.created"
	VoucherEdited   EventType = "voucher.edited"
	VoucherDeleted  EventType = "voucher.deleted"
	VoucherDrawn    EventType = "voucher.drawn"
)

// An Actor is who made a change, and why.
type Actor struct {
	Role   string // "buyer", "system", or one of the shop's roles
	ID     string // empty if only the role is known
	Reason string // in the words of someone with a role; usually empty
}

// System is the actor of what the service does by itself.
var System = Actor{Role: "system"}

// AsBuyer returns the actor of what a user does with their own order.
func AsBuyer(userID string) Actor { return Actor{Role: "buyer", ID: userID} }

// An Event tells of one change. It has either an order or a voucher, as the change
// left it, and the same as it was before unless it is new.
type Event struct {
	Type                   EventType
	Actor                  Actor
	Order, OrderBefore     *Order
	Voucher, VoucherBefore *Voucher
	Refused                *RefusedPayment
}

// VoucherID is the sale that the event belongs to.
func (e Event) VoucherID() int64 {
	if e.Order != nil {
		return e.Order.VoucherID
	}
	return e.Voucher.ID
}

// tell records the event of a change that the ledger has just made.
func (l *Ledger) tell(event Event) {
	event.Actor = l.Actor
	l.Changes.Events = append(l.Changes.Events, event)
}
