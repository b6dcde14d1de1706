package feed

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/sale"
)

// notedPruner notes how far it was allowed to delete.
type notedPruner struct {
	state   sale.FeedState
	through int64
}

func (p *notedPruner) FeedMarks(context.Context) (sale.FeedState, error) { return p.state, nil }

func (p *notedPruner) Prune(_ context.Context, _ time.Time, through int64) (bool, error) {
	p.through = through
	return false, nil
}

func TestRetentionKeepsWhatAnyInstancesWebhookHasNotTaken(t *testing.T) {
	for name, tc := range map[string]struct {
		hasWebhook     bool
		attempts, want int64
	}{
		"no webhook":                    {want: 9},
		"ours, which has yet to begin":  {hasWebhook: true, want: 4},
		"another's, which is long idle": {attempts: 1, want: 4},
	} {
		store := &notedPruner{state: sale.FeedState{
			Now: time.Now(), Published: sale.Cursor{Position: 9},
			Webhook: sale.WebhookState{Delivered: sale.Cursor{Position: 4}, Attempts: tc.attempts},
		}}
		_, err := Retention{Store: store, KeepFor: time.Hour, HasWebhook: tc.hasWebhook}.takeTurn(t.Context())
		require.NoError(t, err)
		assert.Equal(t, tc.want, store.through, name)
	}
}
