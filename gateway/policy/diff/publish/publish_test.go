package publish_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"remit/gateway/policy"
	"remit/gateway/policy/diff"
	"remit/gateway/policy/diff/publish"
)

type user struct {
	ID   int64  `json:"id"`
	Type string `json:"type"`
}

type comment struct {
	ID   int    `json:"id"`
	User user   `json:"user"`
	Body string `json:"body"`
	URL  string `json:"html_url"`
}

var (
	person, stranger = user{1, "User"}, user{2, "User"}
	app, otherApp    = user{3, "Bot"}, user{4, "Bot"}
)

const marked = "<!-- remit policy diff -->\n\nan earlier report"

// A hub is the part of GitHub Enterprise Server that one pull request's comments need.
type hub struct {
	*httptest.Server
	caller user

	mu       sync.Mutex
	comments []comment
}

func newHub(t *testing.T, caller user, comments ...comment) *hub {
	h := &hub{caller: caller}
	for _, c := range comments {
		h.add(c)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/v3/user", h.user)
	mux.HandleFunc("GET /api/v3/repos/acme/policy/issues/7/comments", h.list)
	mux.HandleFunc("POST /api/v3/repos/acme/policy/issues/7/comments", h.create)
	mux.HandleFunc("PATCH /api/v3/repos/acme/policy/issues/comments/{id}", h.edit)
	mux.HandleFunc("/", func(_ http.ResponseWriter, r *http.Request) { t.Errorf("unexpected: %s %s", r.Method, r.URL) })
	h.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.mu.Lock()
		defer h.mu.Unlock()
		if r.Header.Get("Authorization") != "Bearer dummy" {
			refuse(w, http.StatusUnauthorized, "Bad credentials")
			return
		}
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(h.Close)
	return h
}

func answer[T any](w http.ResponseWriter, status int, body T) {
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, body) // the client would notice
}

func refuse(w http.ResponseWriter, status int, message string) {
	answer(w, status, map[string]string{"message": message})
}

func (h *hub) add(c comment) comment {
	c.ID = len(h.comments) + 1
	c.URL = fmt.Sprint("comment-", c.ID)
	h.comments = append(h.comments, c)
	return c
}

func (h *hub) user(w http.ResponseWriter, _ *http.Request) {
	if h.caller.Type == "Bot" {
		refuse(w, http.StatusForbidden, "Resource not accessible by integration")
		return
	}
	answer(w, http.StatusOK, h.caller)
}

func (h *hub) list(w http.ResponseWriter, r *http.Request) {
	page, _ := strconv.Atoi(r.FormValue("page"))
	end := min(page*100, len(h.comments))
	if end < len(h.comments) {
		w.Header().Set("Link", fmt.Sprintf(`<%s%s?per_page=100&page=%d>; rel="next"`, h.URL, r.URL.Path, page+1))
	}
	answer(w, http.StatusOK, h.comments[(page-1)*100:end])
}

func readBody(w http.ResponseWriter, r *http.Request) (string, bool) {
	var sent struct {
		Body string `json:"body"`
	}
	if err := json.UnmarshalRead(r.Body, &sent, json.RejectUnknownMembers(true)); err != nil || sent.Body == "" || utf8.RuneCountInString(sent.Body) > 65536 {
		refuse(w, http.StatusUnprocessableEntity, "Validation Failed")
		return "", false
	}
	return sent.Body, true
}

func (h *hub) create(w http.ResponseWriter, r *http.Request) {
	if body, ok := readBody(w, r); ok {
		answer(w, http.StatusCreated, h.add(comment{User: h.caller, Body: body}))
	}
}

// edit lets the caller change other people's comments, as GitHub does a maintainer.
func (h *hub) edit(w http.ResponseWriter, r *http.Request) {
	id, _ := strconv.Atoi(r.PathValue("id"))
	if c := &h.comments[id-1]; c.User == otherApp {
		refuse(w, http.StatusForbidden, "Resource not accessible by integration")
	} else if body, ok := readBody(w, r); ok {
		c.Body = body
		answer(w, http.StatusOK, c)
	}
}

func (h *hub) pullRequest(token string) publish.PullRequest {
	return publish.PullRequest{URL: h.URL + "/acme/policy/pull/7", Token: token}
}

func TestOneCommentIsPostedAndThenUpdated(t *testing.T) {
	for _, caller := range []user{person, app} {
		others := slices.Concat(
			[]comment{{User: stranger, Body: marked}, {User: otherApp, Body: marked}, {User: caller, Body: "> " + marked}},
			slices.Repeat([]comment{{User: stranger, Body: "looks good"}}, 220),
		)
		h := newHub(t, caller, others...)
		for _, revision := range []string{"first", "second"} {
			url, err := publish.Comment(t.Context(), h.pullRequest("dummy"), &diff.Report{New: diff.Side{Bundle: revision}})
			if ours := h.comments[len(h.comments)-1]; err != nil || url != "comment-224" || !strings.Contains(ours.Body, revision) {
				t.Fatalf("%v, %s report: %q, %v, %+v", caller, revision, url, err, ours)
			}
		}
		if !slices.EqualFunc(others, h.comments[:len(h.comments)-1], func(a, b comment) bool { return a.Body == b.Body }) {
			t.Errorf("%v changed another comment", caller)
		}
	}
}

func TestALongReportIsShortenedToFit(t *testing.T) {
	h := newHub(t, person)
	r := &diff.Report{Grants: slices.Repeat([]diff.Grant{{Entry: "engagement analyst/PU", What: "website", Value: "example.com"}}, 5000)}
	if _, err := publish.Comment(t.Context(), h.pullRequest("dummy"), r); err != nil {
		t.Fatal(err)
	}
	if body := h.comments[0].Body; !strings.Contains(body, "5000 widenings") || !strings.Contains(body, "does not fit") {
		t.Errorf("%.200s … %s", body, body[len(body)-200:])
	}
}

func TestABadTokenPostsNothing(t *testing.T) {
	h := newHub(t, person)
	for token, want := range map[string]string{"": "needs a token", "stale": "Bad credentials"} {
		if _, err := publish.Comment(t.Context(), h.pullRequest(token), &diff.Report{}); err == nil || !strings.Contains(err.Error(), want) || len(h.comments) > 0 {
			t.Errorf("token %q: %v", token, err)
		}
	}
}

func TestTheTokenFollowsNoRedirectToAnotherServer(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	moved := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer moved.Close()
	_, err := publish.Comment(t.Context(), publish.PullRequest{URL: moved.URL + "/acme/policy/pull/7", Token: "dummy"}, &diff.Report{})
	if err == nil || !strings.Contains(err.Error(), "redirected") {
		t.Errorf("got %v", err)
	}
}

func TestArgumentsFromTheLedgerStayOutOfTheComment(t *testing.T) {
	group := func(source diff.Source, value string) diff.Group {
		outcome := diff.Outcome{Effect: policy.Hold, Findings: []policy.Finding{{Rule: "site.pay", Reason: "pays " + value}}}
		return diff.Group{Rules: []string{"site.pay"}, Example: diff.Example{
			Source: source, Origin: "4711", Facts: diff.Facts{{Path: "args.payee", Value: value}},
			Old: outcome, New: outcome, Input: []byte(`{"call":{"scope":{"named":[` + strconv.Quote(value) + `]}}}`),
		}}
	}
	groups := []diff.Group{group(diff.FromLedger, "confidential"), group(diff.FromGenerator, "made-up")}
	h := newHub(t, person)
	report := &diff.Report{Widenings: groups, Narrowings: groups, OtherRules: groups}
	if _, err := publish.Comment(t.Context(), h.pullRequest("dummy"), report); err != nil {
		t.Fatal(err)
	}
	for word, want := range map[string]int{"confidential": 0, "4711": 3, "made-up": 4} {
		if body := h.comments[0].Body; strings.Count(body, word) != want {
			t.Errorf("want %q %d times in:\n%s", word, want, body)
		}
	}
	if groups[0].Example.Facts[0].Value != "confidential" {
		t.Error("the caller's report was changed")
	}
}
