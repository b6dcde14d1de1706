package remote

import "context"

// maxProbes leaves room for a new probe beside some that hang.
const maxProbes = 4

// Probe pings the server, and then runs a trial that takes a lock and frees it.
// undo is as for [Link.Claim].
//
// The trial waits behind no other call, so a busy server does not pass for a
// broken one. Its failure begins no outage: a server that grants no more locks
// may still renew and release those that are held.
func (l *Link) Probe(ctx context.Context, trial Call, undo func()) error {
	if err := l.Ping(ctx); err != nil {
		return err
	}
	if err := l.WaitForSlot(ctx, l.probeSlots); err != nil {
		return err
	}
	return l.run(ctx, l.Up(), l.probeSlots, trial, undo)
}
