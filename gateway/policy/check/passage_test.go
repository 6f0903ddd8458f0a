package check_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/policy/check"
)

func TestOneGuideQuotesRulesToManyReadersAtOnce(t *testing.T) {
	t.Parallel()
	b := stock(t)
	guide := check.NewGuide(b)
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			in := ast.MustParseTerm(`{"kind": "person", "operation": "secret.set", "person": {"id": "lead", "status": "active", "roles": ["auditor"]}}`)
			e := guide.Explain(t.Context(), in.Value)
			if len(e.Closest) == 0 {
				t.Errorf("no permit came close: %+v", e)
			}
			for _, miss := range e.Closest {
				lines := strings.SplitAfterN(string(b.Files[miss.File]), "\n", miss.Passage.First)
				if p := miss.Passage; !strings.HasPrefix(lines[p.First-1], p.Text) || !strings.HasSuffix(p.Text, "\n}") || p.Description == "" {
					t.Errorf("%s is quoted as %+v", miss.Rule, p)
				}
			}
		})
	}
	readers.Wait()
}
