package auth

import "strings"

// Roles is a set of the shop's roles.
type Roles uint8

// The roles. A caller with several acts in the first that may do what is asked.
const (
	Admin Roles = 1 << iota
	Payment
	Support
	Merchant
	Reader
)

// Staff are the roles that see hidden vouchers, and give second chances.
const Staff = Admin | Support

var allRoles = []Roles{Admin, Payment, Support, Merchant, Reader}

var roleNames = map[Roles]string{Admin: "admin", Payment: "payment", Support: "support", Merchant: "merchant", Reader: "reader"}

// Any reports whether r has one of the given roles.
func (r Roles) Any(of Roles) bool { return r&of != 0 }

// Name returns the name of r's first role, or "" if it has none.
func (r Roles) Name() string { return roleNames[r&-r] }

// Names returns the name of each of r's roles. It is never nil.
func (r Roles) Names() []string {
	names := []string{}
	for _, role := range allRoles {
		if r.Any(role) {
			names = append(names, role.Name())
		}
	}
	return names
}

func (r Roles) setting() string { return "SECKILL_" + strings.ToUpper(r.Name()) + "_TOKEN" }
