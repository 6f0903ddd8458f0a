package source

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/memory"
)

// Location says where a source keeps its bundle, for finding out who could change it.
// That of a bundle server has only Signed.
type Location struct {
	Signed bool     // whether only signed bundles are taken
	Paths  []string // on this machine: the folder, archive or repository

	IsGit bool
	// Of a repository on a git host.
	Scheme, Host, Repository string
	Port                     int // 0 for the usual one
}

// Location returns the source's location, which has no credentials.
func (s *Source) Location() Location {
	at := Location{Signed: s.key != nil}
	switch o := s.origin.(type) {
	case *disk:
		at.Paths = []string{o.path}
	case *localRepository:
		own, _ := gitDir(o.dir)
		at.IsGit, at.Paths = true, []string{o.dir, own, follow(own, "commondir", "", own)}
	case *remoteRepository:
		at.IsGit, at.Scheme, at.Host, at.Port, at.Repository = true, o.endpoint.Protocol, strings.Trim(o.endpoint.Host, "[]"), o.endpoint.Port, o.endpoint.Path
	}
	return at
}

// Refs returns the full names of the refs that decide which commit a git source reads: the
// one in use, and those that would be preferred if someone made them, as a tag is to a branch.
// With an error it returns all that the name could mean.
func (s *Source) Refs(ctx context.Context) ([]string, error) {
	switch o := s.origin.(type) {
	case *localRepository:
		repo, err := openStorage(o.dir)
		if err != nil {
			return deciding(memory.ReferenceStorage{}, o.at.ref), err
		}
		defer repo.Close()
		return deciding(repo, o.at.ref), nil
	case *remoteRepository:
		refs, err := o.references(ctx)
		if err != nil {
			err = s.masked(withoutPage(err))
		}
		return deciding(refs, o.at.ref), err
	}
	return nil, nil
}

func (r *remoteRepository) references(ctx context.Context) (memory.ReferenceStorage, error) {
	session, err := r.connect()
	if err != nil {
		return nil, err
	}
	defer session.Close()
	offer, err := session.AdvertisedReferencesContext(ctx)
	if err != nil {
		return nil, err
	}
	return offer.AllReferences()
}

func deciding(refs storer.ReferenceStorer, revision string) (names []string) {
	name := revision[:strings.IndexAny(revision+"~", "~^")]
	for _, rule := range plumbing.RefRevParseRules {
		full := fmt.Sprintf(rule, name)
		ref, err := storer.ResolveReference(refs, plumbing.ReferenceName(full))
		if names = append(names, full); err == nil {
			names = append(names, ref.Name().String())
			break
		}
	}
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !strings.HasPrefix(name, "refs/") })
}
