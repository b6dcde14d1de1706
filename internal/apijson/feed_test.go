package apijson

import (
	"encoding/base64"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/seckill/seckill/internal/sale"
)

func TestACursorKeepsItsFormAndNothingElseIsOne(t *testing.T) {
	// Readers store these, so every later build must take them.
	for text, want := range map[string]sale.Cursor{
		"MSAwIC4":                        {},
		"MSA0MiAuMDEyMzQ1Njc4OWFiY2RlZg": {Position: 42, BatchID: "0123456789abcdef"},
	} {
		got, ok := ParseCursor(text)
		assert.True(t, ok, text)
		assert.Equal(t, want, got)
		assert.Equal(t, text, FormatCursor(want))
	}
	for _, inner := range []string{"", "42", "1 42 .short", "1 -1 .0123456789abcdef", "2 42 .0123456789abcdef", "1 42 .0123456789abcdef more"} {
		_, ok := ParseCursor(base64.RawURLEncoding.EncodeToString([]byte(inner)))
		assert.False(t, ok, inner)
	}
}
