package bridge_test

import (
	"context"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/gateway/mcpwire"
	st "remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
)

func TestClientUsesResourcesAndPrompts(t *testing.T) {
	t.Parallel()
	const uri = "file:///specs/%C3%A9.md"
	g := st.Lease(t)
	library := upstreamtest.NewLibrary(t, "up", true, uri, "review")
	for _, revision := range []string{mcpwire.Stateless, "2025-11-25"} {
		r := g.Rig(t, "up", st.RigOptions{Reach: "url: " + library.URL, Connection: "tools: {}", Grant: `resources: ["file:///specs/*"], prompts: [review]`})
		updated := make(chan string, 1000)
		s := st.Must(connect(t, r.URL, r.Token, revision, &sdk.ClientOptions{
			ResourceUpdatedHandler: func(_ context.Context, n *sdk.ResourceUpdatedNotificationRequest) { updated <- n.Params.URI },
		}))(t)
		expect(t, st.Must(s.ListResources(t.Context(), nil))(t).Resources[0].URI, uri)
		expect(t, st.Must(s.ReadResource(t.Context(), &sdk.ReadResourceParams{URI: uri}))(t).Contents[0].Text, "up has "+uri)
		expect(t, st.Must(s.GetPrompt(t.Context(), &sdk.GetPromptParams{Name: "up__review"}))(t).Messages[0].Content, "up has review")
		completion := &sdk.CompleteParams{Ref: &sdk.CompleteReference{Type: "ref/prompt", Name: "up__review"}, Argument: sdk.CompleteParamsArgument{Name: "a", Value: "b"}}
		expect(t, st.Must(s.Complete(t.Context(), completion))(t).Completion.Values, "[b]")
		_, err := s.ReadResource(t.Context(), &sdk.ReadResourceParams{URI: "file:///keys/id"})
		expect(t, err, "content.not_granted")
		if err := s.Subscribe(t.Context(), &sdk.SubscribeParams{URI: uri}); err != nil {
			t.Fatal(err)
		}
		st.Eventually(t, "an update comes", func() bool {
			return library.ResourceUpdated(t.Context(), &sdk.ResourceUpdatedNotificationParams{URI: uri}) == nil && len(updated) > 0
		})
		expect(t, <-updated, uri)
	}
}
