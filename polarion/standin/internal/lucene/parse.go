package lucene

import (
	"errors"
	"fmt"
	"regexp"
)

const maxDepth = 100

// Parse reads a query. An empty one matches everything.
func Parse(query string) (Query, error) {
	p := parser{scanner: scanner{query}}
	if p.skipBlanks(); p.rest == "" {
		return Query{root: everything{}}, nil
	}
	root, err := p.group("")
	if err == nil && p.rest != "" {
		err = errors.New("a closing bracket has no opening one")
	}
	if err != nil {
		return Query{}, fmt.Errorf("at offset %d: %w", len(query)-len(p.rest), err)
	}
	return Query{root: root, SQL: p.sql}, nil
}

type parser struct {
	scanner
	depth int
	sql   bool
}

// group reads clauses up to a closing bracket or the end.
func (p *parser) group(field string) (group, error) {
	var g group
	for {
		and, or := p.conjunction()
		if (and || or) && len(g) == 0 {
			return nil, errors.New("an operator has nothing on its left")
		}
		occurs := p.modifier()
		m, err := p.clause(field)
		if err != nil {
			return nil, err
		}
		p.skipTuning()
		g = append(g, clause{occurs, m})
		if and {
			g[len(g)-2].require()
			g[len(g)-1].require()
		}
		if p.skipBlanks(); p.rest == "" || p.rest[0] == ')' {
			return g, nil
		}
	}
}

func (c *clause) require() {
	if c.occurs == optional {
		c.occurs = required
	}
}

func (p *parser) conjunction() (and, or bool) {
	if p.keyword("AND") || p.take("&&") {
		return true, false
	}
	return false, p.keyword("OR") || p.take("||")
}

func (p *parser) modifier() occurrence {
	switch {
	case p.take("+"):
		return required
	case p.take("-"), p.take("!"), p.keyword("NOT"):
		return forbidden
	}
	return optional
}

// clause reads a value, with or without a field name before it.
func (p *parser) clause(field string) (matcher, error) {
	if p.take("*:*") {
		return everything{}, nil
	}
	start := p.rest
	name, err := p.term()
	if err != nil || !p.take(":") {
		p.rest = start
		return p.value(field)
	}
	if name.text == "SQL" {
		p.sql = true
		return everything{}, p.statement()
	}
	return p.value(name.text)
}

func (p *parser) value(field string) (matcher, error) {
	switch {
	case p.take("("):
		return p.bracketed(field)
	case p.take("["):
		return p.span(span{field: field, withLow: true})
	case p.take("{"):
		return p.span(span{field: field})
	case p.take(`"`):
		text, err := p.quoted()
		return literal(field, text), err
	case p.keyword("AND"), p.keyword("OR"), p.keyword("NOT"):
		return nil, errors.New("an operator stands where a term should")
	}
	return p.word(field)
}

func (p *parser) word(field string) (matcher, error) {
	t, err := p.term()
	switch {
	case err != nil:
		return nil, err
	case t.leading:
		return nil, errors.New("a term cannot start with a wildcard")
	case t.wild:
		pattern, err := regexp.Compile("(?is)^" + t.pattern + "$")
		return wildcard{field, pattern}, err
	}
	return literal(field, t.text), nil
}

func literal(field, text string) matcher {
	if field == "HAS_VALUE" {
		return hasValue(text)
	}
	return phrase{field, text, Words(text)}
}

func (p *parser) bracketed(field string) (matcher, error) {
	if p.depth++; p.depth > maxDepth {
		return nil, errors.New("brackets are nested too deeply")
	}
	g, err := p.group(field)
	if err == nil && !p.take(")") {
		err = errors.New("a bracket is not closed")
	}
	p.depth--
	return g, err
}

func (p *parser) span(s span) (_ matcher, err error) {
	if s.low, err = p.bound(); err != nil {
		return nil, err
	}
	if !p.keyword("TO") {
		return nil, errors.New("a range needs TO between its ends")
	}
	if s.high, err = p.bound(); err != nil {
		return nil, err
	}
	if s.withHigh = p.take("]"); !s.withHigh && !p.take("}") {
		return nil, errors.New("a range is not closed")
	}
	return s, nil
}

func (p *parser) bound() (string, error) {
	if p.take(`"`) {
		return p.quoted()
	}
	t, err := p.term()
	return t.text, err
}
