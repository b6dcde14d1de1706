// Package page serves the web page on which people try, join and run a sale.
//
// Its source is under assets: a folder for each view, and one for what they share.
// The files are put into one response at start-up, so there is no build step, no
// second route, and no mixing of two versions while instances are being replaced.
package page

import (
	"bytes"
	"crypto/rand"
	"embed"
	"encoding/base64"
	"fmt"
	"html"
	"io"
	"io/fs"
	"net/http"
	"path"
	"strings"

	"github.com/bojanz/currency"
)

//go:embed assets
var assets embed.FS

// Only what has the reply's nonce runs, and what that imports. It can reach only this
// service, and Trusted Types stops even it from turning a string into markup.
const policy = "default-src 'none'; script-src 'nonce-%[1]s'; style-src 'nonce-%[1]s'; connect-src 'self'; img-src data:; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// Handler serves the page for a service in authMode, "jwt" or "header".
func Handler(authMode string) http.Handler {
	aroundNonces := bytes.Split([]byte(assemble(authMode)), []byte("{{nonce}}"))

	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		nonce := rand.Text()
		h := w.Header()
		h.Set("Content-Type", "text/html; charset=utf-8")
		h.Set("Content-Security-Policy", fmt.Sprintf(policy, nonce))
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "no-referrer")
		h.Set("Cache-Control", "no-cache")
		for i, part := range aroundNonces {
			if i > 0 {
				_, _ = io.WriteString(w, nonce)
			}
			_, _ = w.Write(part) // both fail only when the browser has gone
		}
	})
}

// assemble fills in index.html. A file that cannot be read is a bug that any test would show.
func assemble(authMode string) string {
	names, err := fs.Glob(assets, "assets/*/*")
	if err != nil {
		panic(err)
	}
	var style, views strings.Builder
	var modules []string
	for _, name := range names {
		switch path.Ext(name) {
		case ".css":
			style.WriteString(read(name))
		case ".html":
			views.WriteString(read(name))
		case ".js":
			modules = append(modules, importMapEntry(strings.TrimPrefix(name, "assets/"), read(name)))
		}
	}
	return strings.NewReplacer(
		"{{auth}}", html.EscapeString(authMode),
		"{{decimals}}", unusualDecimals(),
		"{{style}}", read("assets/style.css")+style.String(),
		"{{views}}", views.String(),
		"{{modules}}", strings.Join(modules, ",\n"),
		"{{main}}", read("assets/main.js"),
	).Replace(read("assets/index.html"))
}

// importMapEntry lets scripts import a module by its path, and lets a debugger show it there.
func importMapEntry(name, source string) string {
	encoded := base64.StdEncoding.EncodeToString([]byte(source + "//# sourceURL=" + name))
	return fmt.Sprintf("%q: %q", name, "data:text/javascript;base64,"+encoded)
}

// unusualDecimals lists the currencies whose minor unit is not a hundredth, as in "JPY=0&KWD=3".
// Browsers disagree about some, and the page must read a price as the importer does.
func unusualDecimals() string {
	var pairs []string
	for _, code := range currency.GetCurrencyCodes() {
		if digits, _ := currency.GetDigits(code); digits != 2 {
			pairs = append(pairs, fmt.Sprintf("%s=%d", code, digits))
		}
	}
	return html.EscapeString(strings.Join(pairs, "&"))
}

func read(name string) string {
	text, err := assets.ReadFile(name)
	if err != nil {
		panic(err)
	}
	return string(text)
}
