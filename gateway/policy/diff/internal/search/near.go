package search

import (
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/open-policy-agent/opa/v1/ast"
)

// near returns v and values on either side of it.
func near(v ast.Value) []ast.Value {
	switch v := v.(type) {
	case ast.Number:
		if r, one := rational(v), big.NewRat(1, 1); r != nil {
			return []ast.Value{v, number(new(big.Rat).Add(r, one)), number(new(big.Rat).Sub(r, one))}
		}
	case ast.String:
		s := string(v)
		return append(texts(s, s+"x", withoutLast(s), otherCase(s)), timesNear(v)...)
	case ast.Boolean:
		return []ast.Value{v, !v}
	}
	return []ast.Value{v}
}

// around returns some members, then a few values that are almost members.
func around(members []*ast.Term) []ast.Value {
	var values []ast.Value
	for _, member := range members {
		values = append(values, member.Value)
	}
	if len(members) > 0 {
		values = slices.Concat(values, near(members[0].Value)[1:], near(members[len(members)-1].Value)[1:])
	}
	return values
}

// affixed returns texts that have part as a prefix, suffix or infix, and some
// that almost do. Most keep own, which other conditions may depend on.
func affixed(part, own string) []ast.Value {
	return texts(
		part+own, own+part, part, own+part+own, part+"x", "x"+part, strings.ReplaceAll(own, part, "x"),
		withoutLast(part)+own, own+withoutFirst(part), otherCase(part)+own, own+otherCase(part),
	)
}

func texts(all ...string) []ast.Value {
	var values []ast.Value
	for _, s := range all {
		if len(s) <= maxLength && utf8.ValidString(s) {
			values = append(values, ast.String(s))
		}
	}
	return values
}

func withoutFirst(s string) string {
	_, size := utf8.DecodeRuneInString(s)
	return s[size:]
}

func withoutLast(s string) string {
	_, size := utf8.DecodeLastRuneInString(s)
	return s[:len(s)-size]
}

func otherCase(s string) string {
	if upper := strings.ToUpper(s); upper != s {
		return upper
	}
	return strings.ToLower(s)
}

// rational returns a number, or a text that is one, exactly. Otherwise it returns nil.
func rational(v ast.Value) *big.Rat {
	var digits string
	switch v := v.(type) {
	case ast.Number:
		digits = string(v)
	case ast.String:
		digits = string(v)
	}
	r, _ := new(big.Rat).SetString(digits)
	return r
}

func number(r *big.Rat) ast.Number {
	decimals, exact := r.FloatPrec()
	if !exact {
		decimals = 6
	}
	return ast.Number(r.FloatString(decimals))
}
