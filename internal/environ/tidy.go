// Package environ reads a command's settings from the environment as people and
// their tools really write it: with quotes, from files, and sometimes misspelt.
package environ

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/alecthomas/kong"
)

var errQuotes = errors.New("has quotes that do not simply enclose its value; remove them, and any comment after them")

var (
	// enclosed has the value in one of its groups. The last two pairs are a word processor's.
	enclosed = regexp.MustCompile(`^(?:"([^"]*)"|'([^']*)'|“([^”]*)”|‘([^’]*)’)$`)
	// tangled leaves out a lone quote, which a random password may have.
	tangled = regexp.MustCompile(`^(?:".*"|'.*')(?:\s*#.*|\s*[,;])?$|^\[\s*["'].*]$`)
)

// switches are the words for true and false that kong does not know.
var switches = map[string]string{"on": "true", "off": "false"}

// Tidy undoes what env files do to the SECKILL_ and OTEL_ variables. It drops a
// line end from Windows, and the quotes that `docker run --env-file` passes on.
// A blank value then means the default. Call it before app parses.
func Tidy(app *kong.Application) error {
	flags := flagsByVariable(app)
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		flag := flags[name]
		if flag == nil && !strings.HasPrefix(name, "OTEL_") {
			continue
		}
		value, err := unquote(value, flag != nil && isList(flag) && name == flag.Envs[0])
		switch {
		case err != nil && flag == nil:
			continue // the OTEL_ variable may be another program's
		case err != nil:
			return fmt.Errorf("%s %w", name, err)
		case value == "":
			err = os.Unsetenv(name)
		case flag != nil && flag.IsBool():
			err = os.Setenv(name, cmp.Or(switches[strings.ToLower(value)], value))
		default:
			err = os.Setenv(name, value)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func isList(flag *kong.Flag) bool { return flag.IsSlice() || flag.Tag.Has("list") }

// unquote removes one pair of quotes: from the whole, or from each entry of a list.
func unquote(value string, asList bool) (string, error) {
	value = strings.TrimSpace(value)
	if groups := enclosed.FindStringSubmatch(value); groups != nil {
		return strings.TrimSpace(strings.Join(groups[1:], "")), nil
	}
	if asList && !strings.HasPrefix(value, "[") {
		entries := strings.Split(value, ",")
		for i, entry := range entries {
			plain, err := unquote(entry, false)
			if err != nil {
				return "", err
			}
			if plain != strings.TrimSpace(entry) {
				entries[i] = plain
			}
		}
		value = strings.Join(entries, ",")
	}
	if tangled.MatchString(value) {
		return "", errQuotes
	}
	return value, nil
}

// flagsByVariable covers all of app's commands, and the _FILE form of each secret.
func flagsByVariable(app *kong.Application) map[string]*kong.Flag {
	flags := map[string]*kong.Flag{}
	var add func(command *kong.Node)
	add = func(command *kong.Node) {
		for _, flag := range command.Flags {
			for _, name := range flag.Envs {
				flags[name] = flag
				if isSecret(flag) {
					flags[name+fileSuffix] = flag
				}
			}
		}
		for _, child := range command.Children {
			add(child)
		}
	}
	add(app.Node)
	return flags
}
