package docs

import (
	"regexp"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// firstColumn returns the code that opens each table row of a section.
func firstColumn(t *testing.T, page, heading string) (cells []string) {
	t.Helper()
	for _, row := range regexp.MustCompile("(?m)^\\| `([^`]+)`").FindAllStringSubmatch(section(t, page, heading), -1) {
		cells = append(cells, row[1])
	}
	return cells
}

func TestReferenceAgreesWithTheSpec(t *testing.T) {
	spec, err := openapi3.NewLoader().LoadFromData([]byte(readFile(t, "internal/handler/openapi.yaml")))
	require.NoError(t, err)
	require.NoError(t, spec.Validate(t.Context()))

	var routes []string
	for path, item := range spec.Paths.Map() {
		for method := range item.Operations() {
			routes = append(routes, method+" "+path)
		}
	}
	assert.ElementsMatch(t, routes, firstColumn(t, "docs/api.md", "Routes"))

	schemas := spec.Components.Schemas
	assert.ElementsMatch(t, schemas["Problem"].Value.Properties["code"].Value.Enum, firstColumn(t, "docs/api.md", "Errors"))

	for schema, at := range map[string]struct{ page, heading string }{
		"Voucher": {"docs/api.md", "Vouchers"}, "Order": {"docs/api.md", "Orders"}, "Audit": {"docs/api.md", "Audits"}, "Entry": {"docs/lines.md", "Entries"},
	} {
		var fields []string
		for field := range schemas[schema].Value.Properties {
			fields = append(fields, field)
		}
		assert.ElementsMatch(t, fields, firstColumn(t, at.page, at.heading), schema)
	}
}
