package check

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"go.yaml.in/yaml/v3"

	"remit/gateway/plain"
	"remit/gateway/policy"
)

// dataMutants lists the ways to break a data file. It works on the file's
// syntax, since the bundle's data has no lines.
func dataMutants(name string, files policy.Files) []Mutant {
	var mutants []Mutant
	_, faults := dataFaults(name, files[name])
	for i, f := range faults {
		mutants = append(mutants, f.mutant(inData, func(b *policy.Bundle) (*policy.Bundle, []byte, error) {
			root, faults := dataFaults(name, files[name])
			faults[i].apply()
			file, err := encodeData(name, root)
			if err != nil {
				return nil, nil, err
			}
			data := maps.Clone(files)
			maps.DeleteFunc(data, func(name string, _ []byte) bool { return path.Ext(name) == ".rego" })
			data[name] = file
			parsed, _, err := policy.Parse(data)
			if err == nil {
				b, err = b.WithData(parsed.Data)
			}
			return b, file, err
		}))
	}
	return mutants
}

func encodeData(name string, root *yaml.Node) ([]byte, error) {
	if path.Ext(name) == ".json" {
		text, _ := toJSON(root)
		return text, nil
	}
	return yaml.Marshal(root)
}

func dataFaults(name string, file []byte) (*yaml.Node, []fault) {
	var doc yaml.Node
	if err := yaml.Unmarshal(file, &doc); err != nil || doc.IsZero() {
		return nil, nil
	}
	prefix := strings.ReplaceAll(path.Join("data", path.Dir(name)), "/", ".")
	return doc.Content[0], valueFaults(doc.Content[0], prefix)
}

func valueFaults(n *yaml.Node, name string) (faults []fault) {
	switch n.Kind {
	case yaml.MappingNode:
		for pair := range slices.Chunk(n.Content, 2) {
			faults = append(faults, valueFaults(pair[1], name+"."+pair[0].Value)...)
		}
	case yaml.SequenceNode:
		for i, item := range n.Content {
			drop := func() { n.Content = slices.Delete(n.Content, i, i+1) }
			faults = append(faults, fault{item.Line, name, "drop " + shownYAML(item) + " from the list", drop})
			if item.Kind != yaml.ScalarNode {
				faults = append(faults, valueFaults(item, name)...)
			}
		}
	case yaml.ScalarNode:
		if other := another(scalarOf(n)); other != nil {
			change := func() { n.Value = unquoted(other) }
			faults = append(faults, fault{n.Line, name, "change " + shownYAML(n) + " to " + shown(other), change})
		}
	}
	return faults
}

func scalarOf(n *yaml.Node) ast.Value {
	switch {
	case isNumber(n):
		return ast.Number(n.Value)
	case n.ShortTag() == "!!bool":
		return ast.Boolean(strings.EqualFold(n.Value, "true"))
	case n.ShortTag() == "!!str":
		return ast.String(n.Value)
	}
	return nil
}

func shownYAML(n *yaml.Node) string {
	text, _ := toJSON(n)
	return excerpt(plain.Collapse(string(text)), maxValue)
}
