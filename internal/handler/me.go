package handler

import "net/http"

// A me is who the service takes a caller for.
type me struct {
	UserID string   `json:"user_id,omitempty"`
	Roles  []string `json:"roles"`
}

// showCaller lets a page check a token, and offer only what its roles may do.
func showCaller(r *request) error {
	return r.reply(http.StatusOK, me{UserID: r.caller.UserID, Roles: r.caller.Roles.Names()})
}
