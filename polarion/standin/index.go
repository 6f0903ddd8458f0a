package standin

import (
	"strconv"
	"strings"
	"time"

	"remit/polarion/standin/internal/lucene"
)

// An index gives a search the fields of one resource.
type index = lucene.Document

// sortSuffix asks an index for a field in the form that it sorts by.
const sortSuffix = ".SORT"

func keys(list ...string) lucene.Field {
	if len(list) == 1 && list[0] == "" {
		return lucene.Field{}
	}
	return lucene.Field{Keys: list}
}

func day(t time.Time) lucene.Field { return keys(t.UTC().Format("20060102")) }

func nameIndex(id, name string) index {
	return func(field string) lucene.Field {
		switch strings.TrimSuffix(field, sortSuffix) {
		case "id":
			return keys(id)
		case "name", "":
			return lucene.Field{Keys: []string{name}, Texts: [][]string{lucene.Words(name)}}
		}
		return lucene.Field{}
	}
}

// itemIndex has no field "module", and neither has the real index.
func (c *call) itemIndex(it *item) index {
	return func(name string) lucene.Field {
		switch name {
		case "":
			return lucene.Field{Keys: []string{it.ID}, Texts: [][]string{it.Fields["title"].words, c.descriptionWords(it)}}
		case "description":
			if c.opts.Quirks.UnsearchableDescriptions {
				return lucene.Field{Opaque: !it.Fields[name].empty()}
			}
		case "id":
			return keys(it.ID)
		case "id" + sortSuffix:
			return keys(strconv.Itoa(it.Serial))
		case "outlineNumber", "outlineNumber" + sortSuffix:
			return keys(it.Outline)
		case "document.id":
			return keys(strings.TrimPrefix(it.Module, it.Project+"/"))
		case "linkedWorkItems":
			return keys(it.linkTerms()...)
		}
		if targets := it.Refs[strings.TrimSuffix(name, ".id")]; len(targets) > 0 {
			return refKeys(targets)
		}
		return c.indexed(&it.record, "workitems", name)
	}
}

func (c *call) descriptionWords(it *item) []string {
	if c.opts.Quirks.UnsearchableDescriptions {
		return nil
	}
	return it.Fields["description"].words
}

// linkTerms name each target with and without its project and the link's role.
func (it *item) linkTerms() []string {
	var terms []string
	for _, l := range it.Links {
		_, id, _ := strings.Cut(l.Target, "/")
		terms = append(terms, id, l.Target, l.Role+"="+id, l.Role+"="+l.Target)
	}
	return terms
}

func refKeys(targets []ref) (f lucene.Field) {
	for _, r := range targets {
		f.Keys = append(f.Keys, r.ID)
	}
	return f
}

// indexed looks up a field that any record can have.
func (c *call) indexed(r *record, resource, name string) lucene.Field {
	switch name {
	case "":
		return lucene.Field{Texts: [][]string{r.Fields["title"].words}}
	case "project.id":
		return keys(r.Project)
	case "author", "author.id":
		return keys(r.Author)
	case "created":
		return day(r.Created)
	case "updated":
		return day(r.Updated)
	case "created" + sortSuffix:
		return keys(timestamp(r.Created))
	case "updated" + sortSuffix:
		return keys(timestamp(r.Updated))
	}
	for _, suffix := range []string{".KEY", sortSuffix} {
		if id, ok := strings.CutSuffix(name, suffix); ok {
			return keys(r.Fields[id].keys...)
		}
	}
	v, ok := r.Fields[name]
	if !ok {
		return lucene.Field{}
	}
	return c.indexedValue(c.Projects[r.Project].schema(resource, r.kind()).field(name), v)
}

func (c *call) indexedValue(f field, v value) lucene.Field {
	switch f.Type.element().Kind {
	case "string", "text", htmlText:
		return lucene.Field{Keys: v.keys, Texts: [][]string{v.words}}
	case "date", "date-time":
		date, _, _ := strings.Cut(v.String(), "T")
		return keys(strings.ReplaceAll(date, "-", ""))
	case "enumeration":
		if !f.builtIn && !c.opts.Quirks.BareEnumQueries {
			return lucene.Field{Opaque: true}
		}
	}
	return lucene.Field{Keys: v.keys, Opaque: true}
}
