package roster

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// MaxFileSize is the size of the largest team file, in bytes. It also bounds
// what a file's aliases may add to it.
const MaxFileSize = 8 << 20

// File is a team together with where each part of it was written. A File made
// from a Team alone can be applied too; its problems have no lines.
type File struct {
	Team Team

	name string
	root *position
}

func (f *File) entries() []located { return f.Team.entries(f.root) }

// Parse reads a team file in YAML or JSON; name appears in messages. Its error
// is [Problems]. References between entries are left to [Roster.Apply], since a
// file may refer to what is already on the roster.
func Parse(name string, data []byte) (*File, error) {
	r := newReport(name)
	doc := readDocument(r, data)
	if doc == nil {
		return nil, r.err()
	}
	f := &File{name: name, root: &position{line: doc.Line}}
	decoder{r}.decode(doc, target{reflect.ValueOf(&f.Team).Elem(), f.root, field{name: "team"}})
	checkEntries(r, f.entries())
	if err := r.err(); err != nil {
		return nil, err
	}
	return f, nil
}

// readDocument returns the one document in data, or reports why it cannot.
func readDocument(r *report, data []byte) *yaml.Node {
	if len(data) > MaxFileSize {
		r.add(0, fmt.Sprintf("the file is larger than the limit of %d MiB", MaxFileSize>>20))
		return nil
	}
	docs, err := documents(data)
	switch {
	case err != nil:
		r.add(explainSyntax(err))
	case len(docs) == 0:
		r.add(0, "the file is empty; a team with nothing in it is written {}")
	case len(docs) > 1:
		r.add(docs[1].Line, "a second YAML document starts here; a team file holds only one")
	default:
		if alias := firstExcessiveAlias(docs[0]); alias != nil {
			r.add(alias.Line, fmt.Sprintf("aliases expand the file by more than the limit of %d MiB", MaxFileSize>>20))
			return nil
		}
		return docs[0].Content[0]
	}
	return nil
}

// documents returns the first two documents that are not blank.
func documents(data []byte) ([]*yaml.Node, error) {
	var docs []*yaml.Node
	for stream := yaml.NewDecoder(bytes.NewReader(data)); len(docs) < 2; {
		doc := new(yaml.Node)
		if err := stream.Decode(doc); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if !isBlank(doc.Content[0]) {
			docs = append(docs, doc)
		}
	}
	return docs, nil
}

var syntaxError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

const (
	adviseBrackets = `close each bracket, and quote values that hold one, as in ["{owner}/{repo}"]`
	adviseIndent   = "check the indentation from here on, and quote values that start with a bracket"
	adviseEncoding = "save the file as UTF-8"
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
	"found character that cannot start any token":           {0, "indent with spaces, not tabs, and quote values that start with @, % or `"},
	"mapping values are not allowed in this context":        {0, `check the indentation, and quote values that hold ": "`},
	"invalid leading UTF-8 octet":                           {0, adviseEncoding},
	"invalid trailing UTF-8 octet":                          {0, adviseEncoding},
	"incomplete UTF-8 octet sequence":                       {0, adviseEncoding},
}

func explainSyntax(err error) (line int, message string) {
	match := syntaxError.FindStringSubmatch(err.Error())
	line, _ = strconv.Atoi(match[1]) // 0 if the library names none
	message = "not valid YAML: " + clip(match[2])
	if known, ok := syntaxAdvice[match[2]]; ok {
		return line + known.shift, message + "; " + known.advice
	}
	return line, message
}
