package handler

import (
	"regexp"
	"strings"
)

const month = `(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)`

var (
	// formulaStart is where a spreadsheet could begin a formula: at the start of a cell,
	// or of what it may take for one, since in many countries it splits lines at semicolons.
	// It also matches an apostrophe there, so that taking one away always gives the text back.
	formulaStart = regexp.MustCompile(`(^|[;\t\r\n])([ "]*[-+=@'＝＋－＠])`)

	// converted is what it would turn into a number, a date or a truth value, and so change.
	converted = regexp.MustCompile(`(?i)^\s*(?:[\p{Sc}(.,]*\d[\d\s.,:/%)\p{Sc}e+-]*(?:[ap]m)?|true|false|` +
		`\d+[ /-]?` + month + `[\d /-]*|` + month + `[ /-]?\d[\d ,/-]*)\s*$`)
	// shortNumber is shown as it was written, although it becomes a number.
	shortNumber = regexp.MustCompile(`^(?:0|[1-9]\d{0,10})$`)
)

// textCell adds an apostrophe wherever a spreadsheet would run or change a user's text.
func textCell(text string) string {
	guarded := formulaStart.ReplaceAllString(text, "$1'$2")
	if !strings.HasPrefix(guarded, "'") && (strings.IndexAny(text, "\t\r\n") == 0 || converted.MatchString(text) && !shortNumber.MatchString(text)) {
		return "'" + guarded
	}
	return guarded
}
