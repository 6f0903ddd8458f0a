package check

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"remit/gateway/policy"
)

// CaseFor turns a recorded decision into a file of one case, which passes under
// the bundle that made the decision.
func CaseFor(name string, storedInput []byte, d policy.Decision) ([]byte, error) {
	if slices.Contains(policy.Rules(d.Findings), policy.RuleTimeout) {
		return nil, errors.New("the policy ran out of time on this call, so there is no decision to expect")
	}
	if _, err := policy.ParseInput(storedInput); err != nil {
		return nil, err
	}
	in, err := fromJSON(jsontext.NewDecoder(bytes.NewReader(storedInput)))
	if err != nil {
		return nil, fmt.Errorf("reading a stored input: %w", err)
	}
	type entry struct {
		Name   *yaml.Node
		Input  *yaml.Node
		Expect Verdict `yaml:",flow"`
	}
	var file bytes.Buffer
	enc := yaml.NewEncoder(&file)
	enc.SetIndent(2)
	err = enc.Encode(struct{ Cases []entry }{[]entry{{textNode(name), in, verdictOf(d)}}})
	if err := errors.Join(err, enc.Close()); err != nil {
		return nil, fmt.Errorf("writing the case: %w", err)
	}
	return file.Bytes(), nil
}

// fromJSON reads one value, keeping the order of its keys and the spelling of its numbers.
func fromJSON(dec *jsontext.Decoder) (*yaml.Node, error) {
	token, err := dec.ReadToken()
	if err != nil {
		return nil, err
	}
	n := &yaml.Node{Kind: yaml.MappingNode}
	switch token.Kind() {
	case '"':
		return textNode(token.String()), nil
	case '[':
		n.Kind = yaml.SequenceNode
	case '{':
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: token.String()}, nil
	}
	for dec.PeekKind() != ']' && dec.PeekKind() != '}' {
		child, err := fromJSON(dec)
		if err != nil {
			return nil, err
		}
		n.Content = append(n.Content, child)
	}
	if n.Kind == yaml.SequenceNode && !slices.ContainsFunc(n.Content, func(c *yaml.Node) bool { return c.Kind != yaml.ScalarNode }) {
		n.Style = yaml.FlowStyle
	}
	_, err = dec.ReadToken()
	return n, err
}

var bareWords = regexp.MustCompile(`^[A-Za-z][\w ./-]*$`)

// textNode quotes all but plain words, since only that style keeps any text as it is.
func textNode(s string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s}
	if !bareWords.MatchString(s) {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}
