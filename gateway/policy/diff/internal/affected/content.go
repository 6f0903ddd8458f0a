package affected

import (
	"iter"
	"slices"

	"remit/gateway/input"
)

// contentCalls returns an engagement's reads of the resources and prompts on a connection, starting with the new ones.
func (p *Pair) contentCalls(e engagement, connection string) (calls []request) {
	was, is := p.sides[0].engagement(e).Connections[connection], p.sides[1].engagement(e).Connections[connection]
	for _, kind := range []input.Kind{input.KindResource, input.KindPrompt} {
		names := examples(telling(kind.Granted(was), kind.Granted(is)))
		for _, name := range names[:len(names)-1] { // the last is granted by neither
			calls = append(calls, inRun(e, input.Facts{Kind: kind, Connection: connection}, errand{content: name}))
		}
	}
	return calls
}

func (p *Pair) contentCallsOn(connection string) iter.Seq[request] {
	return across(p.usersOf(connection), []string{connection}, func(e engagement, id string) iter.Seq[request] {
		return slices.Values(p.contentCalls(e, id))
	})
}
