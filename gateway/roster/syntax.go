package roster

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// jsonAsYAML respells the strings of a JSON document, keeping its lines. YAML
// is otherwise a superset, but it refuses surrogate pairs and folds U+0085.
func jsonAsYAML(data []byte) []byte {
	if !jsontext.Value(bytes.TrimPrefix(data, []byte("\ufeff"))).IsValid() {
		return data
	}
	return jsonString.ReplaceAllFunc(data, func(quoted []byte) []byte {
		text, _ := jsontext.AppendUnquote(nil, quoted) // valid, as the whole is
		return strconv.AppendQuote(nil, string(text))
	})
}

var syntaxError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

const (
	adviseBrackets = `close each bracket, and quote values that hold one, as in ["{owner}/{repo}"]`
	adviseIndent   = "check the indentation from here on, and quote values that start with a bracket"
)

// syntaxAdvice explains the YAML library's messages for the usual slips. For
// some of them the library counts lines from 0, which shift puts right.
var syntaxAdvice = map[string]struct {
	shift  int
	advice string
}{
	"did not find expected ',' or ']'":                      {1, adviseBrackets},
	"did not find expected ',' or '}'":                      {1, adviseBrackets},
	"did not find expected node content":                    {1, adviseBrackets},
	"did not find expected key":                             {1, adviseIndent},
	"did not find expected '-' indicator":                   {1, adviseIndent},
	"did not find expected alphabetic or numeric character": {0, "quote values that start with * or &"},
	"found character that cannot start any token":           {0, "indent with spaces, not tabs, remove any ``` lines, and quote values that start with @, % or `"},
	"mapping values are not allowed in this context":        {0, `check the indentation, put an ordinary space after each key, and quote values that hold ": "`},
}

func explainSyntax(err error) (line int, message string) {
	match := syntaxError.FindStringSubmatch(err.Error())
	line, _ = strconv.Atoi(match[1]) // 0 if the library names none
	message = "not valid YAML: " + clip(match[2])
	if known, ok := syntaxAdvice[match[2]]; ok {
		return max(line+known.shift, 1), message + "; " + known.advice
	}
	if strings.Contains(message, "UTF-8") {
		message += "; save the file as UTF-8"
	}
	return line, message
}
