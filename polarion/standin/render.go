package standin

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// one answers with a single resource.
func (c *call) one(e entity) (response, error) {
	data, included := c.render([]entity{e})
	return jsonResponse(http.StatusOK, payload[resource]{Data: data[0], Included: included, Links: links{Self: c.self()}}), nil
}

// found answers with the outcome of a look-up.
func (c *call) found(e entity, err error) (response, error) {
	if err != nil {
		return response{}, err
	}
	return c.one(e)
}

// list answers with the requested page of all.
func list[E entity](c *call, all []E) (response, error) {
	p, err := paginate(c, all)
	if err != nil {
		return response{}, err
	}
	data, included := c.render(entities(p.Data))
	return jsonResponse(http.StatusOK, payload[[]resource]{p.Meta, data, included, p.Links}), nil
}

// An inclusion is the tree of relationships that "include" names.
type inclusion struct{ below map[string]*inclusion }

// parseInclude ignores a dotted path whose first steps are not also named, as
// the real server does.
func parseInclude(param string) *inclusion {
	paths := strings.Split(param, ",")
	slices.Sort(paths) // a path now follows its prefixes
	root := &inclusion{map[string]*inclusion{}}
	nodes := map[string]*inclusion{"": root}
	for _, path := range slices.Compact(paths) {
		dot := strings.LastIndex(path, ".")
		if parent := nodes[path[:max(dot, 0)]]; parent != nil && path != "" {
			nodes[path] = &inclusion{map[string]*inclusion{}}
			parent.below[path[dot+1:]] = nodes[path]
		}
	}
	return root
}

// A visit is an entity and what is to be included from it.
type visit struct {
	entity
	include *inclusion
}

// render returns the resources for primary, and those that they include.
// Nothing appears twice, even across the two, and "included" is cut off at its
// limit without a word.
func (c *call) render(primary []entity) (data, included []resource) {
	root := parseInclude(c.query.Get("include"))
	shown, visited := map[ref]bool{}, map[visit]bool{}
	var queue []visit
	for _, e := range primary {
		res, next := c.resource(visit{e, root})
		data, queue, shown[res.ref] = append(data, res), append(queue, next...), true
	}
	for ; len(queue) > 0 && len(included) < c.opts.MaxIncluded; queue = queue[1:] {
		e, key := c.resolve(queue[0].entity), visit{queue[0].identity(), queue[0].include}
		if e == nil || visited[key] {
			continue
		}
		res, next := c.resource(visit{e, key.include})
		if !shown[res.ref] {
			included = append(included, res)
		}
		queue, shown[res.ref], visited[key] = append(queue, next...), true, true
	}
	return data, included
}

// resolve follows a ref. It returns nil if the caller can see nothing there.
func (c *call) resolve(e entity) entity {
	r, ok := e.(ref)
	if !ok {
		return e
	}
	project, _, _ := strings.Cut(r.ID, "/")
	switch {
	case r.Type == "users" && c.Users[r.ID] != nil:
		return c.Users[r.ID]
	case !c.user.belongsTo(project):
		return nil
	case r.Type == "projects" && c.Projects[r.ID] != nil:
		return c.Projects[r.ID]
	case r.Type == "workitems" && c.items[r.ID] != nil:
		return c.items[r.ID]
	case r.Type == "documents" && c.findDocument(r.ID) != nil:
		return c.findDocument(r.ID)
	}
	return nil
}

// resource renders the fields that the request selects, and says what to visit next.
func (c *call) resource(v visit) (res resource, next []visit) {
	full := v.view(c)
	res = resource{v.identity(), attributes{}, map[string]relationship{}, full.links}
	selected := c.selection(res.Type)
	for name, value := range full.attributes {
		if selected(name) && value != "" {
			res.Attributes[name] = value
		}
	}
	for _, rel := range full.relations {
		below := v.include.below[rel.name]
		var targets []entity
		if below != nil || selected(rel.name) && !rel.onlyIfIncluded {
			targets = rel.targets()
		}
		inlined := targets[:min(len(targets), c.opts.MaxRelationship)]
		if selected(rel.name) {
			res.Relationships[rel.name] = rel.render(res, inlined, len(targets))
		}
		for i := 0; below != nil && i < len(inlined); i++ {
			next = append(next, visit{inlined[i], below})
		}
	}
	maps.DeleteFunc(res.Relationships, func(_ string, r relationship) bool { return r.Data == nil && r.Links == links{} })
	return res, next
}

// render gives a count only if the list of targets was cut short.
func (r relation) render(owner resource, inlined []entity, total int) relationship {
	out := relationship{Links: links{Related: r.related}}
	if owner.Type == "workitems" {
		out.Links.Self = owner.Links.Self + "/relationships/" + r.name
	}
	if total > len(inlined) {
		out.Meta.Total = total
	}
	switch ids := identities(inlined); {
	case len(ids) == 0:
	case r.many:
		out.Data = ids
	default:
		out.Data = ids[0]
	}
	return out
}

// basicFields are what "@basic" selects. For other types it selects everything.
var basicFields = map[string][]string{
	"workitems": {"id", "type", "title", "status", "severity"},
	"documents": {"moduleFolder", "moduleName", "type", "title", "status"},
	"testruns":  {"id", "type", "title", "status"},
	"users":     {"id", "name"},
	"projects":  {"id", "name"},
}

// selection tests a field against fields[kind]. Without that parameter the
// real server sends no fields at all.
func (c *call) selection(kind string) func(name string) bool {
	names := strings.Split(c.query.Get("fields["+kind+"]"), ",")
	basic := slices.Contains(names, "@basic")
	all := slices.Contains(names, "@all") || basic && basicFields[kind] == nil
	return func(name string) bool {
		return all || slices.Contains(names, name) || basic && slices.Contains(basicFields[kind], name)
	}
}
