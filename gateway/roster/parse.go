package roster

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"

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

// FileOf returns such a file; name appears in messages.
func FileOf(name string, t Team) *File { return &File{Team: t, name: name} }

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
	docs, err := documents(jsonAsYAML(data))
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
