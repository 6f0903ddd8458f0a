package policy

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
)

const siteDataFile = SiteFolder + "data.yaml"

// siteText is site/data.yaml as it is written. Its root is nil if there is no such file.
type siteText struct{ root *yaml.Node }

// readSiteText fails for what OPA would drop without a word: all but the last of a
// repeated key, as after two files were joined, and all but the first document.
func readSiteText(files Files) (siteText, error) {
	var first, second yaml.Node
	stream := yaml.NewDecoder(bytes.NewReader(files[siteDataFile]))
	if stream.Decode(&first) != nil {
		return siteText{}, nil //nolint:nilerr // it is empty; OPA has reported anything else
	}
	if stream.Decode(&second) == nil && second.Content[0].ShortTag() != "!!null" {
		return siteText{}, fmt.Errorf("%s:%d: a second YAML document starts here, and would be ignored; remove the ---", siteDataFile, second.Line)
	}
	return siteText{first.Content[0]}, repeatedKeys(&first)
}

func repeatedKeys(n *yaml.Node) error {
	var problems []error
	lines := map[string]int{}
	for i, child := range n.Content {
		if n.Kind != yaml.MappingNode || i%2 == 1 {
			problems = append(problems, repeatedKeys(child))
		} else if first, seen := lines[child.Value]; seen {
			problems = append(problems, fmt.Errorf("%s:%d: %s is on line %d already; merge the two", siteDataFile, child.Line, child.Value, first))
		} else {
			lines[child.Value] = child.Line
		}
	}
	return errors.Join(problems...)
}

// at returns the file's name, with the line of the last of some nested keys that it has.
func (s siteText) at(keys ...string) string {
	place, n := siteDataFile, s.root
	for _, key := range keys {
		if n == nil || n.Kind != yaml.MappingNode {
			break
		}
		members := n.Content
		n = nil
		for member := range slices.Chunk(members, 2) {
			if member[0].Value == key {
				place, n = fmt.Sprintf("%s:%d", siteDataFile, member[0].Line), member[1]
			}
		}
	}
	return place
}
