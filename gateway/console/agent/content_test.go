//go:build !race

package agent_test

import (
	"fmt"
	"net/http"
	"testing"

	ct "remit/gateway/console/consoletest"
	st "remit/gateway/server/servertest"
)

func TestPatternsAreGrantedShownAndKept(t *testing.T) {
	s := startStudio(t)
	admin := ct.As(t, s.Gateway, "admin")
	review := func(fields ...string) *ct.Page { return admin.Get(writer+"/terms").Submit("Review", fields...) }
	review("resources.tracker", "repo://**", "prompts.tracker", "review_*").
		Shows("Resources of tracker", "prompts of tracker review_*").Submit("Back").Submit("Review").Submit("Save the terms")
	admin.Get(writer).In("#system-tracker").Shows("repo://**", "review_*")

	// An edit of the scope keeps them, and a new pattern is more than an edit.
	s.Site(`refuse contains {"rule": "site.frozen", "reason": "the team is frozen"} if input.operation == "roster.apply"`)
	review("prompts.tracker", "*").Is(http.StatusForbidden).Shows("site.frozen")
	review("scope.tracker", "acme/lib").Submit("Save the terms")
	e, _ := s.Core().Roster().Engagement("writer", "PU")
	st.Same(t, "the grant", fmt.Sprint(e.Connections["tracker"]), "{[acme/lib] [repo://**] [review_*]}")
}
