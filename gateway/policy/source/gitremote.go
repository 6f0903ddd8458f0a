package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"
	sshagent "github.com/xanzy/ssh-agent"
)

// A remoteRepository is asked for its refs, and for a commit only when ours has
// moved. Nothing is kept on disk. Its version is the commit.
type remoteRepository struct {
	endpoint transport.Endpoint
	token    string
	at       treeish
}

var commitID = regexp.MustCompile(`^[0-9a-f]{7,40}$`)

func (r *remoteRepository) read(ctx context.Context, last snapshot) snapshot {
	// Not every step of go-git's SSH transport heeds a context.
	done := make(chan snapshot, 1)
	go func() { done <- r.connectAndRead(ctx, last) }()
	select {
	case now := <-done:
		now.err = withoutPage(now.err)
		return now
	case <-ctx.Done():
		return snapshot{err: ctx.Err()}
	}
}

func (r *remoteRepository) connectAndRead(ctx context.Context, last snapshot) snapshot {
	session, err := r.connect()
	if err != nil {
		return snapshot{err: err}
	}
	defer session.Close()
	offer, err := session.AdvertisedReferencesContext(ctx)
	if err != nil {
		return snapshot{err: err}
	}
	request, id, err := r.request(offer)
	if err != nil {
		return snapshot{err: err}
	}
	if strings.HasPrefix(last.version, id) {
		return last
	}
	objects, err := download(ctx, session, request)
	if errors.Is(err, errPackTooLarge) {
		return snapshot{version: id, err: errPackTooLarge}
	} else if err != nil {
		return snapshot{err: fmt.Errorf("downloading: %w", err)}
	}
	commit, err := resolve(objects, id)
	if err != nil {
		return snapshot{err: err}
	}
	files, err := readCommit(objects, commit, r.at.subdir)
	return snapshot{files: files, version: commit.String(), err: err}
}

func (r *remoteRepository) connect() (transport.UploadPackSession, error) {
	endpoint := r.endpoint // a copy, since a session rewrites it when redirected
	if endpoint.Protocol == "ssh" {
		return connectSSH(&endpoint)
	}
	var auth transport.AuthMethod
	if password := cmp.Or(r.token, endpoint.Password); password != "" || endpoint.User != "" {
		auth = &githttp.BasicAuth{Username: cmp.Or(endpoint.User, "x-access-token"), Password: password}
	}
	endpoint.User, endpoint.Password = "", "" // errors quote the endpoint
	return githttp.DefaultClient.NewUploadPackSession(&endpoint, auth)
}

// connectSSH signs in with the agent's keys, to a host in known_hosts. The
// default in go-git does the same, but never hangs up on the agent.
func connectSSH(endpoint *transport.Endpoint) (transport.UploadPackSession, error) {
	agent, socket, err := sshagent.New()
	if err != nil {
		return nil, err
	}
	if socket != nil { // Pageant has none
		defer socket.Close()
	}
	auth := &gitssh.PublicKeysCallback{User: cmp.Or(endpoint.User, gitssh.DefaultUsername), Callback: agent.Signers}
	return gitssh.DefaultClient.NewUploadPackSession(endpoint, auth)
}

// request returns what to ask the host for, and the id of the commit that we
// are after, abbreviated if the spec's was.
func (r *remoteRepository) request(offer *packp.AdvRefs) (*packp.UploadPackRequest, string, error) {
	refs, err := offer.AllReferences()
	if err != nil {
		return nil, "", err
	}
	if ref, ok := findRef(refs, r.at.ref); ok {
		commit := cmp.Or(offer.Peeled[ref.Name().String()], ref.Hash())
		request, err := requestOne(offer, ref.Hash())
		return request, commit.String(), err
	}
	switch id := r.at.ref; {
	case !commitID.MatchString(id):
		return nil, "", errNoRef(id)
	case plumbing.IsHash(id) && offer.Capabilities.Supports(capability.AllowReachableSHA1InWant):
		request, err := requestOne(offer, plumbing.NewHash(id))
		return request, id, err
	default:
		return requestHistory(offer), id, nil
	}
}

// requestOne asks for a commit without its history.
func requestOne(offer *packp.AdvRefs, hash plumbing.Hash) (*packp.UploadPackRequest, error) {
	request := packp.NewUploadPackRequestFromCapabilities(offer.Capabilities)
	request.Wants, request.Depth = []plumbing.Hash{hash}, packp.DepthCommits(1)
	return request, request.Capabilities.Set(capability.Shallow)
}

// requestHistory asks for every branch and tag, for a commit that cannot be asked for by name.
func requestHistory(offer *packp.AdvRefs) *packp.UploadPackRequest {
	request := packp.NewUploadPackRequestFromCapabilities(offer.Capabilities)
	for name, hash := range offer.References {
		if name := plumbing.ReferenceName(name); name.IsBranch() || name.IsTag() {
			request.Wants = append(request.Wants, hash)
		}
	}
	return request
}

// withoutPage drops the host's error page, which go-git appends to these errors.
func withoutPage(err error) error {
	for _, bare := range []error{transport.ErrAuthenticationRequired, transport.ErrAuthorizationFailed, transport.ErrRepositoryNotFound} {
		if errors.Is(err, bare) {
			return bare
		}
	}
	return err
}
