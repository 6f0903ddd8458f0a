package polarion

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Search asks for one page of the items that match a Lucene query.
type Search struct {
	Query        string // "" matches everything
	WithoutTypes []string
	Sort         string // a field, after "-" to descend; by id if empty
	Page         int    // from 1, which is the default
	Size         int    // by default, and at most, what the server allows
}

// Hits is one page of a search.
type Hits struct {
	Items []*Item // summaries
	Size  int     // of a full page
	Total int     // 0 if Polarion did not say
	More  bool
}

// Search runs a search. It fails with [ErrQuery] for one that [CheckQuery] rejects.
func (p Project) Search(ctx context.Context, s Search) (Hits, error) {
	if err := CheckQuery(s.Query); err != nil {
		return Hits{}, err
	}
	m, err := p.client.Metadata(ctx)
	if err != nil {
		return Hits{}, err
	}
	s.Page = cmp.Or(s.Page, 1)
	hits := Hits{Size: min(cmp.Or(s.Size, m.Limits.PageSize), m.Limits.PageSize)}
	r := withDetail(p.at("workitems"), Summary).with("query", s.query()).with("sort", "id").with("sort", s.Sort)
	answer, err := getPage[resource[attributes]](ctx, p.client, r, s.Page, hits.Size)
	if err != nil {
		return Hits{}, err
	}
	hits.Total, hits.More = answer.Meta.Total, answer.Links.Next != ""
	for _, found := range answer.Data {
		id, ours := p.local(found.ID)
		if !ours { // even the count would tell of another project
			return Hits{}, fmt.Errorf("%w: it reaches beyond the project %s", ErrQuery, p.ID)
		}
		item := &Item{ID: id}
		if err := item.fill(found, nil); err != nil {
			return Hits{}, err
		}
		hits.Items = append(hits.Items, item)
	}
	if !hits.More && len(hits.Items) > 0 {
		hits.Total = (s.Page-1)*hits.Size + len(hits.Items)
	}
	return hits, nil
}

func (s Search) query() string {
	var clauses []string
	if strings.TrimSpace(s.Query) != "" {
		clauses = append(clauses, "("+s.Query+")")
	}
	if len(s.WithoutTypes) > 0 {
		clauses = append(clauses, "NOT type:("+strings.Join(each(s.WithoutTypes, phrase), " ")+")")
	}
	return strings.Join(clauses, " AND ")
}

var phraseEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func phrase(text string) string { return `"` + phraseEscapes.Replace(text) + `"` }

// ErrQuery marks a query that is not sent.
var ErrQuery = errors.New("the query cannot be used")

// MaxQuery is the limit on a query's length. It has to fit in a URL.
const MaxQuery = 2000

var sqlFilter = regexp.MustCompile(`(?i)s\\*q\\*l[\s\pZ\pC\\"]*:`)

// CheckQuery accepts only a Lucene query that means the same inside brackets.
// Polarion runs an SQL filter against the whole database, and a stray bracket
// or quote can undo whatever is put round a query.
func CheckQuery(query string) error {
	switch {
	case len(query) > MaxQuery:
		return fmt.Errorf("%w: it is longer than the limit of %d bytes", ErrQuery, MaxQuery)
	case sqlFilter.MatchString(query):
		return fmt.Errorf("%w: it may not hold SQL: anywhere; use Lucene's syntax", ErrQuery)
	}
	if problem := unbalanced(query); problem != "" {
		return fmt.Errorf(`%w: %s; to search for such a character, put \ before it or the phrase in quotes`, ErrQuery, problem)
	}
	return nil
}

func unbalanced(query string) (problem string) {
	var depth int
	var escaped, quoted, inRange bool
	for _, c := range query {
		switch {
		case escaped && c == 'u': // Lucene decodes it, even in a field's name, where it could spell SQL
			return `it has a \u escape`
		case escaped:
			escaped = false
		case inRange && strings.ContainsRune(`\"()[{`, c): // Lucene takes these for text there
			return fmt.Sprintf("a range holds %c", c)
		case c == '\\':
			escaped = true
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '/': // it would start a regular expression, in which brackets do not count
			return "it has a / outside quotes"
		case c == '[', c == '{':
			inRange = true
		case c == ']' && inRange, c == '}' && inRange:
			inRange = false
		case c == '(':
			depth++
		case c == ')' && depth > 0:
			depth--
		case c == ')', c == ']', c == '}':
			return fmt.Sprintf("%c closes a bracket that is not open", c)
		}
	}
	switch {
	case escaped:
		return `it ends with \`
	case quoted:
		return "a quote is not closed"
	case depth > 0, inRange:
		return "a bracket is not closed"
	}
	return ""
}
