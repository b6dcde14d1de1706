package apijson

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/seckill/seckill/internal/sale"
)

// WithoutRequiredValues returns the page as it is shown to others than staff.
func WithoutRequiredValues(page sale.FeedPage) (sale.FeedPage, error) {
	page.Entries = slices.Clone(page.Entries) // other readers share them
	for i, entry := range page.Entries {
		if !bytes.Contains(entry.JSON, []byte(`"requires":{`)) {
			continue
		}
		var err error
		if page.Entries[i].JSON, err = redact(entry.JSON); err != nil {
			return sale.FeedPage{}, fmt.Errorf("the event at position %d: %w", entry.Cursor.Position, err)
		}
	}
	return page, nil
}

// redact works on the text, so that it keeps the fields that a later release has added.
func redact(event []byte) ([]byte, error) {
	var parts struct {
		Voucher, Previous struct{ Requires json.RawMessage }
	}
	if err := json.Unmarshal(event, &parts); err != nil {
		return nil, err
	}
	for _, stored := range []json.RawMessage{parts.Voucher.Requires, parts.Previous.Requires} {
		if stored == nil {
			continue
		}
		var requires map[string][]string
		if err := json.Unmarshal(stored, &requires); err != nil {
			return nil, err
		}
		shown, err := json.Marshal(withoutValues(requires))
		if err != nil {
			return nil, err
		}
		event = bytes.ReplaceAll(event, stored, shown)
	}
	return event, nil
}
