package policy

import (
	"context"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"remit/gateway/input"
)

var closedQuery = ast.MustParseBody("data.remit.stock.connection_closed = true")

// Closed reports whether the bundle says that it would refuse an offer whichever of
// the connection's tools it named. It permits nothing: after a no, which is also the
// answer if the rule is missing or fails, each tool has to be judged.
func (b *Bundle) Closed(ctx context.Context, offer input.Input) bool {
	offer.Tool, offer.Terms = "", nil
	cancel := topdown.NewCancel()
	defer time.AfterFunc(b.timeout, cancel.Cancel).Stop()
	results, err := b.Query(closedQuery, ast.NewTerm(Value(&offer))).WithCancel(cancel).Run(ctx)
	return err == nil && len(results) > 0
}
