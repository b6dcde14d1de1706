package page_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/handler/page"
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// captures returns the first group of each match.
func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, strings.TrimSpace(match[1]))
	}
	return found
}

func TestPageIsSelfContained(t *testing.T) {
	handler := page.Handler("jwt")
	get := func() (policy, body string) {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil))
		return w.Header().Get("Content-Security-Policy"), w.Body.String()
	}
	policy, body := get()
	assert.Regexp(t, `^default-src 'none'; script-src 'nonce-\w{26}'; style-src 'nonce-\w{26}'; `, policy)
	assert.Contains(t, body, `<html lang="en" data-auth="jwt"`)
	assert.NotRegexp(t, `\bsrc=|href="(https?:)?//|@import|url\(|\{\{`, body)

	next, _ := get()
	assert.NotEqual(t, policy, next, "a nonce is used once")
}

func TestEverySentenceHasItsChinese(t *testing.T) {
	var chinese map[string]string
	require.NoError(t, json.Unmarshal([]byte(captures(`(?s)export default (.*);`, readFile(t, "assets/common/zh.js"))[0]), &chinese))

	files, err := filepath.Glob("assets/*/*")
	require.NoError(t, err)
	untranslated := regexp.MustCompile(`(?m)^//.*|<[^<]* translate="no">[^<]*|\{\{\w+\}\}|\{"imports[^<]*`)
	var english []string
	for _, file := range append(files, "assets/index.html", "assets/main.js") {
		source := untranslated.ReplaceAllString(readFile(t, file), "")
		english = slices.Concat(english, captures(`\bt\("([^"]+)"`, source))
		if filepath.Ext(file) == ".html" {
			english = slices.Concat(english, captures(`>([^<]*\pL[^<]*)<`, source), captures(`(?:aria-label|placeholder)="([^"]+)"`, source))
		}
	}
	assert.ElementsMatch(t, slices.Compact(slices.Sorted(slices.Values(english))), slices.Collect(maps.Keys(chinese)))

	for phrase, translation := range chinese {
		assert.ElementsMatch(t, captures(`\{(\w+)`, phrase), captures(`\{(\w+)\}`, translation), phrase)
	}
}

func TestEveryProblemHasPlainWords(t *testing.T) {
	spec, err := openapi3.NewLoader().LoadFromFile("../openapi.yaml")
	require.NoError(t, err)
	// Each form has its own words for the first, and the page can cause none of the others.
	known := append(captures(`(?m)^  (\w+): `, readFile(t, "assets/common/problems.js")),
		"invalid_request", "route_not_found", "method_not_allowed", "cursor_expired")
	assert.Subset(t, known, spec.Components.Schemas["Problem"].Value.Properties["code"].Value.Enum)
}
