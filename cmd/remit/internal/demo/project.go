package demo

import (
	"bytes"
	"context"
	"fmt"

	"go.yaml.in/yaml/v3"

	"remit/polarion"
	"remit/polarion/richtext"
)

const (
	projectID   = "PU"
	serviceUser = "remit"
)

// A project is the content of sample/project.yaml.
type project struct {
	Users []struct {
		ID, Name string
		Roles    []string
	}
	Items     []item
	Documents []document
}

type comment struct{ Author, Text string }

func readSample[T any](name string) (content T, _ error) {
	data, err := sample.ReadFile("sample/" + name)
	if err != nil {
		return content, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(&content); err != nil {
		return content, fmt.Errorf("%s: %w", name, err)
	}
	return content, nil
}

// A loader writes the sample over REST, each piece as its author.
type loader struct {
	project
	as map[string]polarion.Project // by user
}

// loadProject fills an empty stand-in.
func loadProject(ctx context.Context, s *systems) error {
	content, err := readSample[project]("project.yaml")
	if err != nil {
		return err
	}
	rest, err := polarion.New(polarion.Options{URL: polarionURL(s.address)})
	if err != nil {
		return err
	}
	defer rest.Close()

	// REST can make neither projects nor the first user.
	standin := s.standin.Load()
	standin.AddProject(projectID, "Infusion pump (sample)", projectID)
	standin.AddProject("POOL", "Agent pool", "POOL")
	standin.AddUser(serviceUser, "Remit", "admin")
	l := loader{content, map[string]polarion.Project{}}
	for _, u := range content.Users {
		standin.AddUser(u.ID, u.Name, u.Roles...)
		l.as[u.ID] = rest.As(s.token(u.ID)).Project(projectID)
	}
	return l.load(ctx)
}

// load makes every item before any document, since headings take ids too.
func (l loader) load(ctx context.Context) error {
	for _, step := range []func(context.Context, item) error{l.createItem, l.completeItem} {
		for _, it := range l.Items {
			if err := step(ctx, it); err != nil {
				return fmt.Errorf("%s: %w", it.ID, err)
			}
		}
	}
	for _, d := range l.Documents {
		if err := l.createDocument(ctx, d); err != nil {
			return fmt.Errorf("%s: %w", d.Title, err)
		}
	}
	return nil
}

func richText(markdown string) (polarion.Text, error) {
	html, err := richtext.HTML(markdown)
	return polarion.HTML(html), err
}
