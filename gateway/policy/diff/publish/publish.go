// Package publish puts a diff's report on a GitHub pull request.
package publish

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"

	"remit/gateway/policy/diff"
)

// PullRequest is where a report goes.
type PullRequest struct {
	URL   string // as a browser shows it, on github.com or GitHub Enterprise
	Token string // which may comment there
}

const (
	marker  = "<!-- remit policy diff -->\n\n"
	maxBody = 65536 // GitHub counts characters, of which there are no more than bytes
)

// Comment posts the report, or puts it in place of the one that was posted
// before, and returns the comment's web address.
func Comment(ctx context.Context, pr PullRequest, r *diff.Report) (url string, err error) {
	t, err := open(pr)
	if err != nil {
		return "", err
	}
	comment, err := t.put(ctx, &github.IssueComment{Body: new(marker + withoutRealCalls(*r).Markdown(maxBody-len(marker)))})
	if err != nil {
		return "", fmt.Errorf("commenting on %s/%s#%d: %w", t.owner, t.repo, t.number, err)
	}
	return comment.GetHTMLURL(), nil
}

// withoutRealCalls puts a reference in place of each example from the ledger,
// since more people can read a pull request than may read agents' arguments.
func withoutRealCalls(r diff.Report) *diff.Report {
	for _, groups := range []*[]diff.Group{&r.Widenings, &r.Narrowings, &r.OtherRules} {
		*groups = slices.Clone(*groups)
		for i := range *groups {
			if e := &(*groups)[i].Example; e.Source == diff.FromLedger {
				e.Facts, e.Input = diff.Facts{{Path: "input", Value: "(withheld; see remit ledger show)"}}, nil
			}
		}
	}
	return &r
}

// A thread is the comments on one pull request.
type thread struct {
	address
	client *github.Client
}

func open(pr PullRequest) (*thread, error) {
	a, err := parse(pr.URL)
	if err != nil {
		return nil, err
	}
	if pr.Token == "" {
		return nil, errors.New("commenting on a pull request needs a token")
	}
	client := github.NewClient(&http.Client{Timeout: time.Minute, CheckRedirect: sameServer}).WithAuthToken(pr.Token)
	client.BaseURL = a.api
	return &thread{a, client}, nil
}

// sameServer keeps the token, which the client adds to every request, from following a redirect elsewhere.
func sameServer(next *http.Request, via []*http.Request) error {
	if first := via[0]; next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host || next.Method != first.Method || len(via) > 5 {
		return errors.New("the server redirected the request; give the pull request's present address")
	}
	return nil
}

func (t *thread) put(ctx context.Context, comment *github.IssueComment) (*github.IssueComment, error) {
	earlier, err := t.earlier(ctx)
	if err != nil {
		return nil, err
	}
	for _, id := range earlier {
		edited, _, err := t.client.Issues.EditComment(ctx, t.owner, t.repo, id, comment)
		if !hasStatus(err, http.StatusForbidden) && !hasStatus(err, http.StatusNotFound) { // another app's, or deleted since
			return edited, err
		}
	}
	created, _, err := t.client.Issues.CreateComment(ctx, t.owner, t.repo, t.number, comment)
	return created, err
}

// earlier returns the ids of the reports that we posted. The marker alone would
// not do: anyone can write one, and could then rewrite the report under it.
func (t *thread) earlier(ctx context.Context) ([]int64, error) {
	ours, err := t.author(ctx)
	if err != nil {
		return nil, err
	}
	var ids []int64
	opts := &github.IssueListCommentsOptions{ListOptions: github.ListOptions{Page: 1, PerPage: 100}}
	for opts.Page != 0 {
		comments, response, err := t.client.Issues.ListComments(ctx, t.owner, t.repo, t.number, opts)
		if err != nil {
			return nil, err
		}
		for _, c := range comments {
			if ours(c.GetUser()) && strings.HasPrefix(c.GetBody(), strings.TrimSpace(marker)) {
				ids = append(ids, c.GetID())
			}
		}
		opts.Page = response.NextPage
	}
	return ids, nil
}

// author returns a test for whoever holds the token.
func (t *thread) author(ctx context.Context) (func(*github.User) bool, error) {
	me, _, err := t.client.Users.Get(ctx, "")
	if hasStatus(err, http.StatusForbidden) {
		// An app's token, such as a workflow's, may not ask who it is.
		return func(u *github.User) bool { return u.GetType() == "Bot" }, nil
	}
	return func(u *github.User) bool { return u.GetID() == me.GetID() }, err
}

// hasStatus is false for a rate limit, which has an error type of its own.
func hasStatus(err error, status int) bool {
	refusal, ok := errors.AsType[*github.ErrorResponse](err)
	return ok && refusal.Response.StatusCode == status
}
