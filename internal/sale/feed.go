package sale

import "time"

// A Cursor is the place in the feed just after one event. The zero cursor is before the first.
type Cursor struct {
	Position int64
	BatchID  string // tells that event from another that a restored database has put in its place
}

// A FeedEntry is a published event, as readers get it.
type FeedEntry struct {
	Cursor Cursor
	JSON   []byte
}

// A FeedQuery asks for the next events.
type FeedQuery struct {
	After *Cursor // nil begins with the oldest that is kept
	Limit int
	Wait  time.Duration // for the first, if there is none yet

	StopWaiting <-chan struct{} // closing it ends the wait early
}

// A FeedPage is a run of events with no gap, oldest first.
type FeedPage struct {
	After   Cursor // where it begins
	Entries []FeedEntry
}

// Next is where the following page begins.
func (p FeedPage) Next() Cursor {
	if len(p.Entries) == 0 {
		return p.After
	}
	return p.Entries[len(p.Entries)-1].Cursor
}

// First returns the page cut to at most n entries.
func (p FeedPage) First(n int) FeedPage {
	p.Entries = p.Entries[:min(n, len(p.Entries))]
	return p
}

// From returns the part of the page that follows cursor, and whether cursor is on it.
func (p FeedPage) From(cursor Cursor) (FeedPage, bool) {
	skip := cursor.Position - p.After.Position
	if skip < 0 || skip > int64(len(p.Entries)) || p.First(int(skip)).Next() != cursor {
		return FeedPage{}, false
	}
	return FeedPage{After: cursor, Entries: p.Entries[skip:]}, true
}

// A FeedState says how far the feed and its jobs had come at the moment Now.
type FeedState struct {
	Now         time.Time
	Published   Cursor
	Pruned      Cursor    // the events up to here are deleted
	Unpublished time.Time // when the next change to be published was made; zero if there is none
	Webhook     WebhookState
}

// A WebhookState is the webhook's stored position, and what is known of its last attempt.
type WebhookState struct {
	Delivered Cursor
	NotBefore time.Time // the end of an attempt's time, or of the pause after its failure
	Attempts  int64     // ever begun, so it names the last
	Failures  int       // since the last success
	PageSize  int       // of the page that is being tried; zero if there is none
}
