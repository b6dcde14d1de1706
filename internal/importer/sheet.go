package importer

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/encoding/htmlindex"
	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/width"
)

const (
	maxFileBytes = 16 << 20
	maxRows      = 20_000
	// maxTitleLines is how far down the header may be.
	maxTitleLines = 100
)

// A row is one voucher as the file has it.
type row struct {
	number int               // as a spreadsheet shows it
	cells  map[string]string // by the column's name; only those that are filled
	err    error             // if its cells do not fit the header
}

var (
	lineEnds   = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	splitPrice = regexp.MustCompile(`^\d+,\d{1,3}(\.\d+)?$`)
)

func readSheet(file io.Reader, encoding string) ([]row, error) {
	text, err := decode(file, encoding)
	if err != nil {
		return nil, err
	}
	lines := 0
	for line := range strings.Lines(text) {
		if lines == maxTitleLines {
			break
		}
		if delimiter, isHeader := delimiterOfHeader(line); isHeader {
			return readTable(text, delimiter, lines)
		}
		text, lines = text[len(line):], lines+1
	}
	return nil, errors.New("no header has the column external_ref, with commas, semicolons or tabs around it")
}

// decode lets a byte-order mark overrule the encoding that was named.
func decode(file io.Reader, name string) (string, error) {
	encoding, err := htmlindex.Get(name)
	if err != nil {
		return "", fmt.Errorf("--encoding %q is not known; try utf-8, utf-16, windows-1252, gbk or shift_jis", name)
	}
	decoded, err := io.ReadAll(io.LimitReader(transform.NewReader(file, xunicode.BOMOverride(encoding.NewDecoder())), maxFileBytes+1))
	if err != nil {
		return "", fmt.Errorf("read the file: %w", err)
	}
	if len(decoded) > maxFileBytes {
		return "", fmt.Errorf("the file is over %d MiB; split it", maxFileBytes>>20)
	}
	text := lineEnds.Replace(string(decoded))
	if at := strings.IndexAny(text, "\x00\uFFFD"); at >= 0 {
		return "", fmt.Errorf("row %d is not text in %s; save the file as CSV UTF-8, or name its encoding, as in --encoding windows-1252",
			1+strings.Count(text[:at], "\n"), name)
	}
	return strings.TrimSuffix(text, "\x1a"), nil // with which DOS ends a file
}

func delimiterOfHeader(line string) (delimiter rune, isHeader bool) {
	for _, delimiter := range ",;\t|" {
		cells, err := newReader(line, delimiter).Read()
		if err == nil && slices.ContainsFunc(cells, func(cell string) bool { return columnCalled(cell) == "external_ref" }) {
			return delimiter, true
		}
	}
	return 0, false
}

func newReader(text string, delimiter rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = delimiter, -1, delimiter != '\t'
	r.LazyQuotes = true // for a 27" screen
	return r
}

// readTable reads text that begins with the header, and had so many lines above it.
func readTable(text string, delimiter rune, above int) (rows []row, err error) {
	if err := checkQuotes(text, delimiter, above); err != nil {
		return nil, err
	}
	var header, names []string
	for r := newReader(text, delimiter); ; {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		line, _ := r.FieldPos(0)
		number := above + line
		for i, cell := range cells {
			above -= strings.Count(cell, "\n") // a cell of several lines is one row
			cells[i] = strings.TrimFunc(cell, isBlank)
		}
		switch {
		case header == nil:
			header = cells
			if names, err = columnsOf(header); err != nil {
				return nil, fmt.Errorf("row %d: %w", number, err)
			}
		case slices.Equal(cells, header):
		case len(rows) == maxRows:
			return nil, fmt.Errorf("the file has over %d rows; split it", maxRows)
		default:
			if next := newRow(number, names, cells); len(next.cells) > 0 || next.err != nil {
				rows = append(rows, next)
			}
		}
	}
}

// checkQuotes finds a quote that is left open, which would otherwise take the next rows into its cell.
func checkQuotes(text string, delimiter rune, above int) error {
	r := newReader(text, delimiter)
	r.LazyQuotes, r.ReuseRecord = false, true
	for {
		_, err := r.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if failure, ok := errors.AsType[*csv.ParseError](err); ok && errors.Is(err, csv.ErrQuote) {
			return fmt.Errorf(`row %d: a cell begins with " and does not end with one; inside such a cell, write "" for "`, above+failure.StartLine)
		}
	}
}

func newRow(number int, names, cells []string) row {
	r := row{number: number, cells: map[string]string{}}
	for i, cell := range cells {
		switch {
		case cell == "" || i < len(names) && names[i] == notesColumn:
		case i >= len(names) || names[i] == "":
			r.err = fmt.Errorf("cell %d, %s, has no column above it; a cell with the delimiter in it needs quotes", i+1, quote(cell))
		default:
			r.cells[names[i]] = cell
		}
	}
	// The cell that a decimal comma pushed out may have been empty.
	if i := slices.Index(names, "price"); i >= 0 && len(cells) > len(names) && splitPrice.MatchString(cells[i]+","+cells[i+1]) {
		r.err = fmt.Errorf("it has more cells than the header, so its price may be %s,%s; a cell with the delimiter in it needs quotes", cells[i], cells[i+1])
	}
	return r
}

// isBlank includes the characters of no width that come with pasted text.
func isBlank(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune("\u200b\u200e\u200f\u2060\ufeff", r)
}

// plain gives a number or a time ordinary digits, and single ordinary spaces.
func plain(cell string) string {
	return strings.Join(strings.FieldsFunc(width.Fold.String(cell), isBlank), " ")
}

// quote makes a cell fit to repeat in a terminal.
func quote(cell string) string { return fmt.Sprintf("%.60q", cell) }
