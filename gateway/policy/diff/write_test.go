package diff_test

import (
	"strings"
	"testing"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	mdtext "github.com/yuin/goldmark/text"

	"remit/gateway/policy"
	"remit/gateway/policy/diff"
	"remit/gateway/roster"
)

// reportOf returns a report with s wherever text can come from a rule, a roster or a call.
func reportOf(s string) *diff.Report {
	outcome := diff.Outcome{Effect: policy.Hold, Findings: []policy.Finding{{Rule: s, Reason: s, Approvers: &policy.Approvers{Role: s}}}}
	group := diff.Group{Rules: []string{s, s}, Entry: s, Example: diff.Example{
		Source: diff.FromLedger, Origin: s, Facts: diff.Facts{{Path: s, Value: s, Was: s}}, Old: outcome, New: outcome,
	}}
	return &diff.Report{
		Old: diff.Side{Bundle: s}, Widenings: []diff.Group{group}, Narrowings: []diff.Group{group},
		Grants:   []diff.Grant{{Entry: s, What: "website", Value: s}},
		Rules:    []diff.RuleChange{{Action: "add", Rule: s, File: s}},
		Data:     []diff.DataChange{{Path: s, Removed: []string{s}, Added: []string{s}}},
		Roster:   []roster.Change{{Action: "change", ID: s, Field: s, Old: s, New: s}, {Action: "add", ID: s, New: s}},
		Files:    []diff.FileChange{{Path: s, Diff: s}, {Path: s}},
		Coverage: diff.Coverage{Unreached: []string{s}, CutShort: []string{s}},
	}
}

var awkward = []string{
	"@LIVE", "`@LIVE", "@LIVE`", "` @LIVE `", "`` @LIVE", "\n```\n@LIVE\n", "\r````\r@LIVE", "\n\n# @LIVE", "\\` @LIVE \\",
	"<img src=LIVE>", "--> @LIVE <!--", "[LIVE](https://example.com)", "\x1b[2J\u009b2J\u202e\u2028\x00\xff@LIVE",
}

// prose returns what a Markdown document has outside code.
func prose(document string) string {
	source := []byte(document)
	var out strings.Builder
	root := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(mdtext.NewReader(source))
	_ = ast.Walk(root, func(n ast.Node, _ bool) (ast.WalkStatus, error) {
		switch n := n.(type) {
		case *ast.CodeSpan:
			return ast.WalkSkipChildren, nil
		case *ast.Text:
			out.Write(n.Value(source))
		case *ast.RawHTML, *ast.HTMLBlock, *ast.Link, *ast.AutoLink, *ast.Image:
			out.WriteString("LIVE")
		}
		return ast.WalkContinue, nil
	})
	return out.String()
}

func TestTextFromRulesAndCallsStaysText(t *testing.T) {
	for _, s := range awkward {
		r := reportOf(s)
		var whole strings.Builder
		if err := r.WriteMarkdown(&whole); err != nil || !strings.Contains(whole.String(), "LIVE") || !strings.Contains(prose(whole.String()), "Text") {
			t.Fatalf("%q: %v\n%s", s, err, &whole)
		}
		if strings.ContainsFunc(text(r)+whole.String(), func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
			t.Errorf("%q got through as control characters", s)
		}
		for limit := 100; limit < whole.Len()+200; limit += 50 {
			if part := r.Markdown(limit); len(part) > limit || strings.Contains(prose(part), "LIVE") {
				t.Fatalf("%q got out of its code within %d bytes:\n%s", s, limit, part)
			}
		}
	}
}
