package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/google/go-github/v62/github"

	"remit/gateway/input"
	"remit/gateway/mask"
	"remit/gateway/store"
	"remit/gateway/tracing"
	"remit/gateway/trust"
)

// Limits.
const (
	maxArchive = 500 << 20 // as it is downloaded
	maxAnswer  = 32 << 20  // of the API
	answerTime = time.Minute
)

var transports = trust.Transports{Base: http.DefaultTransport.(*http.Transport)} //nolint:errcheck // nothing replaces it

// A repository is read through GitHub's API, with a connection's secret.
type repository struct {
	api         *github.Client
	transport   http.RoundTripper
	owner, name string
	secrets     mask.Masker
}

func (c *call) open() (*repository, error) {
	base, err := url.Parse(input.GitHubAPI(c.connection))
	if err != nil || base.Host == "" {
		return nil, fmt.Errorf("connection %s has no github_api", c.connection.ID)
	}
	base.Path = strings.TrimSuffix(base.Path, "/") + "/"
	r := &repository{transport: transports.For(c.connection.CA)}
	r.api = github.NewClient(&http.Client{Transport: tracing.Transport{System: "git", Base: limited{r.transport, maxAnswer}}, CheckRedirect: stay})
	r.owner, r.name, _ = strings.Cut(c.repository, "/")
	if name := c.connection.Secret; name != "" {
		secret, err := c.g.Store.Secret(name)
		if errors.Is(err, store.ErrNotFound) {
			return nil, fmt.Errorf("the secret of connection %s is not set; an administrator sets it with remit secret set %s", c.connection.ID, name)
		} else if err != nil {
			return nil, err
		}
		token := secret[strings.LastIndex(secret, " ")+1:] // for a secret_header, it has its scheme in front
		r.api, r.secrets = r.api.WithAuthToken(token), mask.New(token)
	}
	r.api.BaseURL = base
	return r, nil
}

// stay follows no redirect: it would take the secret along, or lead to a repository that was not judged.
func stay(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// limited is a transport whose bodies fail past that many bytes.
type limited struct {
	next  http.RoundTripper
	bytes int64
}

func (l limited) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := l.next.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, l.bytes)
	}
	return response, err
}

// explain says why a request failed. It repeats no URL, since an archive's holds a token.
func (r *repository) explain(doing string, response *github.Response, err error) error {
	if err == nil {
		return nil
	}
	if failed, is := errors.AsType[*url.Error](err); is {
		err = failed.Err
	}
	cause := err.Error()
	if answer, is := errors.AsType[*github.ErrorResponse](err); is {
		cause = fmt.Sprintf("GitHub answered %d: %s", answer.Response.StatusCode, answer.Message)
	}
	if tooLarge, is := errors.AsType[*http.MaxBytesError](err); is {
		cause = fmt.Sprintf("it is larger than the limit of %d MiB", tooLarge.Limit>>20)
	}
	if statusOf(response) == http.StatusMovedPermanently {
		cause = "it has been renamed or moved; use its new name"
	}
	return fmt.Errorf("%s of %s/%s: %.500s", doing, r.owner, r.name, r.secrets.Text(cause))
}

func statusOf(response *github.Response) int {
	if response == nil || response.Response == nil {
		return 0
	}
	return response.StatusCode
}

func (r *repository) defaultBranch(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	found, response, err := r.api.Repositories.Get(ctx, r.owner, r.name)
	if err == nil && found.GetDefaultBranch() == "" {
		err = errors.New("the answer names none")
	}
	return r.secrets.Text(found.GetDefaultBranch()), r.explain("reading the default branch", response, err)
}

// commit returns the id of the commit that a branch, tag or id stands for now.
func (r *repository) commit(ctx context.Context, ref string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	id, response, err := r.api.Repositories.GetCommitSHA1(ctx, r.owner, r.name, ref, "")
	if err == nil && !plumbing.IsHash(id) {
		err = errors.New("the answer is not a commit's id")
	}
	return id, r.explain("finding "+ref, response, err)
}

// download gives use a commit's tar.gz. The API names a link that carries its own
// proof, often on another host, so it is fetched without the secret.
func (r *repository) download(ctx context.Context, commit string, use func(io.Reader) error) error {
	const doing = "downloading the archive"
	link, response, err := r.api.Repositories.GetArchiveLink(ctx, r.owner, r.name, github.Tarball, &github.RepositoryContentGetOptions{Ref: commit}, 0)
	if err != nil {
		return r.explain(doing, response, err)
	}
	archive, err := r.get(ctx, r.api.BaseURL.ResolveReference(link))
	if err != nil {
		return r.explain(doing, nil, err)
	}
	defer archive.Close()
	stream := &endingEarly{from: archive}
	err = use(stream)
	if broken := stream.broken.Load(); err != nil && broken != nil {
		return r.explain(doing, nil, *broken)
	}
	return err
}

// endingEarly turns a failure into the end of the stream. The job then finds
// the archive cut short and tidies up, which it could not do if it were stopped.
type endingEarly struct {
	from   io.Reader
	broken atomic.Pointer[error]
}

func (e *endingEarly) Read(p []byte) (int, error) {
	n, err := e.from.Read(p)
	if err != nil && err != io.EOF {
		e.broken.Store(&err)
		return n, io.EOF
	}
	return n, err
}

func (r *repository) get(ctx context.Context, link *url.URL) (io.ReadCloser, error) {
	if link.Scheme != "https" && link.Scheme != r.api.BaseURL.Scheme {
		return nil, errors.New("its link is not https")
	}
	response, err := limited{r.transport, maxArchive}.RoundTrip((&http.Request{Method: http.MethodGet, URL: link, Header: http.Header{}}).WithContext(ctx))
	switch {
	case err != nil:
		return nil, err
	case response.StatusCode != http.StatusOK:
		err = fmt.Errorf("its host answered %d", response.StatusCode)
	case response.ContentLength > maxArchive:
		err = &http.MaxBytesError{Limit: maxArchive}
	default:
		return response.Body, nil
	}
	return nil, errors.Join(err, response.Body.Close())
}

// A tree has what is at each path of a commit, folders too.
type tree map[string]*github.TreeEntry

// tree returns that of a branch, or nil if there is no such branch.
func (r *repository) tree(ctx context.Context, branch string) (tree, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	doing := "reading the branch " + branch
	ref, response, err := r.api.Git.GetRef(ctx, r.owner, r.name, "heads/"+branch)
	if statusOf(response) == http.StatusNotFound {
		return nil, nil
	} else if err != nil {
		return nil, r.explain(doing, response, err)
	}
	commit, response, err := r.api.Git.GetCommit(ctx, r.owner, r.name, url.PathEscape(ref.GetObject().GetSHA()))
	if err != nil {
		return nil, r.explain(doing, response, err)
	}
	listed, response, err := r.api.Git.GetTree(ctx, r.owner, r.name, url.PathEscape(commit.GetTree().GetSHA()), true)
	if err == nil && listed.GetTruncated() {
		err = errors.New("it has more files than GitHub lists, so there is no telling what a push would overwrite")
	}
	if err != nil {
		return nil, r.explain(doing, response, err)
	}
	t := tree{}
	for _, entry := range listed.Entries {
		t[entry.GetPath()] = entry
	}
	return t, nil
}
