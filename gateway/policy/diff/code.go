package diff

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"remit/gateway/input"
	"remit/gateway/plain"
)

var discarded = map[input.Discards]string{
	input.DiscardsOwn:     ", discarding its own commits",
	input.DiscardsOthers:  ", discarding other people's commits",
	input.DiscardsUnknown: ", perhaps discarding other people's commits",
}

// overGit says what a fetch or a push does.
func overGit(g input.Git, rules []string) string {
	const most = 3
	var parts []string
	for _, ref := range g.Refs[:min(len(g.Refs), most)] {
		name := strings.NewReplacer("refs/heads/", "the branch ", "refs/tags/", "the tag ").Replace(ref.Name) + " of " + g.Repository
		if ref.Change == input.RefDelete {
			parts = append(parts, "delete "+name)
		} else {
			parts = append(parts, "push to "+name+discarded[ref.Discards])
		}
	}
	if parts == nil {
		parts = []string{"fetch " + g.Repository}
	}
	text := strings.Join(parts, " and ")
	if slices.Contains(rules, "git.rate") {
		text += afterRequests(g.Recent)
	}
	return text
}

func afterRequests(recent int) string {
	return fmt.Sprintf(" after %s in a minute", plain.Count(recent, "request"))
}

// fromWorkspace ends a sentence with where a workspace's files go.
func fromWorkspace(w *input.Workspace) string {
	var text string
	if w != nil && w.Push != nil {
		text = fmt.Sprintf(", to push to the branch %s of %s", w.Push.Branch, w.Push.Repository)
	}
	if w != nil && !w.Sandboxed {
		text += ", without a sandbox"
	}
	return text
}

// onTheWeb says what a request to a website asks for, and what about it some rules go by.
func onTheWeb(w input.Web, rules []string) string {
	const longest = 60
	text := fmt.Sprintf("%.*s", longest, w.URL)
	if text != w.URL {
		text += "…"
	}
	if w.Method == http.MethodGet {
		text = "read " + text
	} else {
		text = "send " + w.Method + " to " + text
	}
	if w.Body {
		text += " with a body"
	}
	if w.Upgrade {
		text += " with a change of protocol"
	}
	for _, rule := range rules {
		text += objection(w, rule)
	}
	return text
}

func objection(w input.Web, rule string) string {
	switch rule {
	case "web.outside_client":
		return " from outside a sandbox"
	case "web.private_address":
		return " at the address " + strings.Join(slices.DeleteFunc(w.Addresses, func(a string) bool { return a == input.ExampleAddress }), " or ")
	case "web.unresolved":
		return " at an address that only the proxy sees"
	case "web.rate":
		return afterRequests(w.Recent)
	case "web.long":
		return ", with " + longestPart(w)
	case "web.encoded":
		return ", with text that looks encoded"
	case "web.secret":
		return ", with what looks like a secret"
	case "web.credential":
		return ", with a credential that the site did not give"
	default:
		return ""
	}
}

func longestPart(w input.Web) string {
	var headers int
	for _, h := range w.Headers {
		headers += utf8.RuneCountInString(h.Value)
	}
	host, path := len(w.Host), utf8.RuneCountInString(w.Decoded)
	switch most := max(headers, host, path); most {
	case headers:
		return plain.Count(most, "character") + " in its headers"
	case path:
		return plain.Count(most, "character") + " in its path and query"
	default:
		return plain.Count(most, "character") + " in its host"
	}
}
