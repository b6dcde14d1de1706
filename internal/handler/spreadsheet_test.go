package handler

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestASpreadsheetNeitherRunsNorChangesAUsersText(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+8613800000000": "'+8613800000000", "-2": "'-2", "@SUM(A1)": "'@SUM(A1)", "＝1": "'＝1",
		" =1": "' =1", "\t=1": "'\t'=1", "a;=1": "a;'=1", "a\n=1": "a\n'=1", "'quoted": "''quoted",
		"007": "'007", "1234567890123456789": "'1234567890123456789", "1e5": "'1e5", "3/4": "'3/4",
		"MAR1": "'MAR1", "true": "'true", "12:30": "'12:30",
	} {
		assert.Equal(t, want, textCell(text))
	}
	for _, plain := range []string{"", "42", "0", "ann", "ann@shop.example", "a-b", "张三", "charge-1", "march", "o'neil"} {
		assert.Equal(t, plain, textCell(plain))
	}
}
