package source

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"

	"remit/gateway/mask"
)

// ErrSpec reports a spec that has none of the forms that [Open] takes.
var ErrSpec = errors.New("a policy source is a folder, a .tar.gz archive, an http(s):// URL of a bundle server, " +
	"git+URL#REF[:SUBDIR], or git:REF[:SUBDIR] for the current repository")

// Open understands a spec, which is one of:
//
//	FOLDER
//	FILE.tar.gz
//	https://HOST/PATH       a bundle server; needs [Options.Key]
//	git+URL[#REF[:SUBDIR]]  over HTTP or SSH, or a local repository; REF is a branch, tag or commit
//	git:REF[:SUBDIR]        the repository that holds the current directory; REF may be like HEAD~1, and SUBDIR like ./here
//
// Nothing is fetched yet, so a source that is down or missing can still be
// watched. A missing folder must be spelt as a path: absolute, or from ./ or ../.
func Open(spec string, opts Options) (*Source, error) {
	s := &Source{name: spec, key: opts.Key, secrets: []string{opts.Token}, poll: opts.Poll}
	if s.poll <= 0 {
		s.poll = defaultPoll
	}
	var err error
	switch scheme, _, isURL := strings.Cut(spec, "://"); {
	case strings.HasPrefix(spec, "git+"):
		s.origin, err = s.openRepository(strings.TrimPrefix(spec, "git+"), opts)
	case isURL && (scheme == "http" || scheme == "https"):
		s.origin, err = s.openServer(spec, opts)
	case isURL:
		err = fmt.Errorf("%s:// is not supported: %w", scheme, ErrSpec)
	case strings.HasPrefix(spec, "git:"):
		s.origin, err = openCurrentRepository(strings.TrimPrefix(spec, "git:"))
	default:
		s.poll = lookInterval
		s.origin, err = openDisk(spec)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

func openDisk(spec string) (origin, error) {
	abs, err := filepath.Abs(spec)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(spec)
	first, _, _ := strings.Cut(filepath.ToSlash(spec), "/")
	switch {
	case err == nil && info.IsDir():
		return &disk{path: abs, load: loadFolder}, nil
	case strings.HasSuffix(spec, ".tar.gz"), strings.HasSuffix(spec, ".tgz"):
		return &disk{path: abs, load: loadArchive}, nil
	case err != nil && (filepath.IsAbs(spec) || first == "." || first == ".."):
		return &disk{path: abs, load: loadFolder}, nil
	}
	return nil, fmt.Errorf("there is no folder %q: %w", spec, ErrSpec)
}

func (s *Source) openServer(address string, opts Options) (origin, error) {
	var err error
	if s.name, err = s.conceal(address); err != nil {
		return nil, err
	}
	if opts.Key == nil && !opts.Unverified {
		return nil, fmt.Errorf("%s: a bundle server needs a public key to verify its bundles with", s.name)
	}
	return &server{url: address, token: opts.Token}, nil
}

func (s *Source) openRepository(spec string, opts Options) (origin, error) {
	address, fragment, _ := strings.Cut(spec, "#")
	if address == "" {
		return nil, fmt.Errorf("git+ needs a repository: %w", ErrSpec)
	}
	if strings.Contains(address, "://") {
		public, err := s.conceal(address)
		if err != nil {
			return nil, err
		}
		s.name = "git+" + public + strings.TrimPrefix(spec, address)
	}
	at, err := parseTreeish(fragment)
	if err != nil {
		return nil, err
	}
	endpoint, err := transport.NewEndpoint(address)
	if err != nil {
		return nil, err
	}
	switch endpoint.Protocol {
	case "file":
		return &localRepository{dir: endpoint.Path, at: at}, nil
	case "http", "https", "ssh":
		return &remoteRepository{endpoint: *endpoint, token: opts.Token, at: at}, nil
	}
	return nil, fmt.Errorf("git over %s:// is not supported: %w", endpoint.Protocol, ErrSpec)
}

func openCurrentRepository(spec string) (origin, error) {
	at, err := parseTreeish(spec)
	if err != nil {
		return nil, err
	}
	dir, here, err := enclosingRepository()
	if err != nil {
		return nil, fmt.Errorf("git:%s: %w", spec, err)
	}
	if strings.Contains(spec, ":./") { // as git reads it
		at.subdir = path.Join(here, at.subdir)
	}
	return &localRepository{dir: dir, at: at}, nil
}

func parseTreeish(spec string) (treeish, error) {
	ref, subdir, _ := strings.Cut(spec, ":")
	at := treeish{ref: cmp.Or(ref, "HEAD"), subdir: path.Clean(strings.TrimLeft(subdir, "/"))}
	switch {
	case strings.Contains(ref, "@{"): // go-git would read main@{1} as main
		return at, fmt.Errorf("%s: refs with @{…} are not supported; name the commit", ref)
	case !fs.ValidPath(at.subdir):
		return at, fmt.Errorf("%s is not a folder inside the repository", subdir)
	}
	return at, nil
}

// conceal returns a URL without its credentials, and notes them as secrets.
// The query counts as one, since that is where a presigned URL has its own.
func (s *Source) conceal(address string) (string, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" && u.Scheme != "file" {
		return "", fmt.Errorf("the URL is malformed: %w", ErrSpec) // err would quote it
	}
	password, _ := u.User.Password()
	s.secrets = append(s.secrets, password, u.RawQuery)
	u.User, u.RawQuery = nil, ""
	return u.String(), nil
}

// masked keeps secrets out of an error, which may quote what a server sent back.
func (s *Source) masked(err error) error {
	if text := mask.New(s.secrets...).Text(err.Error()); text != err.Error() {
		return errors.New(text)
	}
	return err
}
