package check

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/plain"
	"remit/gateway/policy"
)

// The sets that a rule can add its finding to.
const (
	Permits = "permit"
	Holds   = "hold"
	Refuses = "refuse"
)

// noPermit is the id of the refusal that stands when no rule has anything to say.
const noPermit = "no_permit"

// Rule describes a rule that decisions can name.
type Rule struct {
	ID          string `json:"id"`
	Effect      string `json:"effect"`      // Permits, Holds or Refuses
	Description string `json:"description"` // from its METADATA
	File        string `json:"file"`
	Line        int    `json:"line"`
}

// Catalogue lists a bundle's rules in order of file and line. A rule that
// computes its id, or takes its finding from a helper, is left out.
func Catalogue(b *policy.Bundle) []Rule {
	var rules []Rule
	for rule := range rulesOf(b.Source.Rules) {
		for _, finding := range findingsOf(rule) {
			id, literal := member(finding, "rule")
			entry := Rule{ID: id, Effect: nameOf(rule), Description: describe(rule), File: rule.Location.File, Line: rule.Location.Row}
			if id == noPermit {
				entry.Effect = Refuses
			} else if !literal || !addsFindings(rule) {
				continue
			}
			rules = append(rules, entry)
		}
	}
	return rules
}

func describe(rule *ast.Rule) string {
	for _, a := range rule.Annotations {
		if a.Scope == "rule" {
			return plain.Collapse(a.Description)
		}
	}
	return ""
}

const catalogueIntro = `# Policy rules

Every decision names the rules behind it. Any refusal wins, then any hold, then a permit.
A bundle that gives no verdict refuses the call as ` + "`" + policy.RuleError + "` or `" + policy.RuleTimeout + "`" + `.

This page is generated from the rules' annotations.
`

// WriteCatalogue writes rules as a Markdown page, with a table for each file.
func WriteCatalogue(w io.Writer, rules []Rule) error {
	page := bytes.NewBufferString(catalogueIntro)
	for i, r := range rules {
		if i == 0 || rules[i-1].File != r.File {
			fmt.Fprintf(page, "\n## %s\n\n| Rule | Effect | Description | Line |\n|---|---|---|---|\n", cell(r.File))
		}
		fmt.Fprintf(page, "| `%s` | %s | %s | %d |\n", strings.ReplaceAll(r.ID, "|", `\|`), r.Effect, cell(r.Description), r.Line)
	}
	_, err := page.WriteTo(w)
	return err
}

// cell keeps text from being read as Markdown or HTML.
var cell = strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", `\<`, "*", `\*`, "__", `\_\_`, "[", `\[`).Replace
