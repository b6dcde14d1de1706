package importer

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/seckill/seckill/internal/auth"
)

var (
	errNotBoolean  = errors.New("must be yes or no")
	errRounded     = errors.New("looks like a long number that a spreadsheet has rounded; format the column as text, and type it again")
	errNotMetadata = errors.New("must be like sku=A-1; colour=red, or a JSON object of strings")
	errNotRequires = errors.New("must be like tier=gold|platinum; region=eu, or a JSON object of lists")
)

// A spreadsheet writes a truth value in its own language.
var (
	wordsForYes = strings.Fields("true yes y 1 x wahr ja vrai oui verdadero sí si vero verdadeiro sim waar sant sand tosi prawda pravda tak doğru истина да 是 真 はい")
	wordsForNo  = strings.Fields("false no n 0 falsch nein faux non falso não onwaar nee falskt usant falsk epätosi fałsz nepravda nie yanliş ложь нет 否 假 いいえ")
)

var (
	roundedNumber  = regexp.MustCompile(`^\d([.,]\d+)?E\+\d\d$`)
	pairAfterComma = regexp.MustCompile(`[,，] *[\pL\d_]+ *=`)
)

func asText(text string) (string, error) { return text, nil }

// asName is for text by which things are matched, where a small change makes another thing.
func asName(text string) (string, error) {
	switch {
	case roundedNumber.MatchString(text):
		return "", errRounded
	case isNull(text):
		return "", errors.New("is not a name; leave the cell empty for none")
	}
	return text, nil
}

func asBoolean(text string) (bool, error) {
	word := strings.ToLower(text)
	if !slices.Contains(wordsForYes, word) && !slices.Contains(wordsForNo, word) {
		return false, errNotBoolean
	}
	return slices.Contains(wordsForYes, word), nil
}

func asMetadata(text string) (metadata map[string]string, err error) {
	if strings.HasPrefix(text, "{") {
		if json.Unmarshal([]byte(text), &metadata) != nil {
			return nil, errNotMetadata
		}
		return metadata, nil
	}
	return asPairs(text, errNotMetadata)
}

func asRequires(text string) (map[string][]string, error) {
	if strings.HasPrefix(text, "{") {
		if requires, ok := auth.RequiredValues([]byte(text)); ok {
			return requires, nil
		}
		return nil, errNotRequires
	}
	pairs, err := asPairs(text, errNotRequires)
	requires := map[string][]string{}
	for claim, values := range pairs {
		for value := range strings.SplitSeq(values, "|") {
			// With a comma, it could be one value or two.
			if value = strings.TrimSpace(value); value == "" || strings.Contains(value, ",") {
				return nil, errNotRequires
			}
			requires[claim] = append(requires[claim], value)
		}
	}
	return requires, err
}

// asPairs reads name=value, with semicolons or line breaks between.
func asPairs(text string, otherwise error) (map[string]string, error) {
	if isNull(text) {
		return nil, nil
	}
	pairs := map[string]string{}
	for pair := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ';' || r == '；' || r == '\n' }) {
		name, value, isPair := strings.Cut(pair, "=")
		name = strings.TrimSpace(name)
		switch _, repeated := pairs[name]; {
		case isPair && !repeated && !pairAfterComma.MatchString(value):
			pairs[name] = strings.TrimSpace(value)
		case name != "":
			return nil, otherwise
		}
	}
	return pairs, nil
}
