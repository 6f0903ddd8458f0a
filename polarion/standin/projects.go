package standin

import "slices"

type project struct {
	ID, Name, Prefix string

	Enumerations map[string]*enumeration // its own, by context/name/target
	FieldSets    map[string]*fieldSet    // by resource/target
	StepColumns  []string

	Items     []*item // oldest first
	LastItem  int
	Documents map[string]*document // by space/name
	Runs      map[string]*testRun
}

func newProject(id, name, prefix string) *project {
	return &project{
		ID: id, Name: name, Prefix: prefix,
		Enumerations: stockEnumerations(),
		FieldSets:    stockFieldSets(),
		StepColumns:  []string{"step", "description", "expectedResult"},
		Documents:    map[string]*document{},
		Runs:         map[string]*testRun{},
	}
}

func (p *project) identity() ref { return projectRef(p.ID) }

func (p *project) view(c *call) view {
	return view{
		attributes: attributes{"id": p.ID, "name": p.Name, "trackerPrefix": p.Prefix, "active": true},
		links:      links{Self: c.address("projects", p.ID)},
	}
}

func (c *call) getProject() (response, error) { return c.one(c.project) }

func (c *call) listProjects() (response, error) {
	return listMatching(c, c.visibleProjects(), func(p *project) index { return nameIndex(p.ID, p.Name) })
}

func (c *call) visibleProjects() []*project {
	return slices.DeleteFunc(inKeyOrder(c.Projects), func(p *project) bool { return !c.user.belongsTo(p.ID) })
}
