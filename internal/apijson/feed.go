package apijson

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"io"

	"github.com/seckill/seckill/internal/sale"
)

// cursorForm begins with its own version, so that a later form can name several shards.
const cursorForm = "1 %d .%s"

// FormatCursor returns the text that readers keep.
func FormatCursor(c sale.Cursor) string {
	return base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, cursorForm, c.Position, c.BatchID))
}

// ParseCursor accepts only what [FormatCursor] can give.
func ParseCursor(text string) (c sale.Cursor, ok bool) {
	if text == FormatCursor(c) {
		return c, true
	}
	decoded, err := base64.RawURLEncoding.DecodeString(text)
	if err == nil {
		_, err = fmt.Sscanf(string(decoded), cursorForm, &c.Position, &c.BatchID)
	}
	return c, err == nil && c.Position > 0 && c.Position < 1<<62 && len(c.BatchID) == sale.BatchIDLength && FormatCursor(c) == text
}

// WritePage writes the events as they were stored, so that a reader costs no parsing.
func WritePage(w io.Writer, page sale.FeedPage) error {
	out := bufio.NewWriterSize(w, 16<<10) // it keeps its first error for Flush
	fmt.Fprint(out, `{"items":[`)
	for i, entry := range page.Entries {
		if i > 0 {
			_ = out.WriteByte(',')
		}
		_, _ = out.Write(entry.JSON)
	}
	fmt.Fprintf(out, `],"next_cursor":%q}`, FormatCursor(page.Next()))
	return out.Flush()
}
