package search

import (
	"cmp"
	"encoding/binary"
	"net/netip"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/policy/diff/internal/draft"
	"remit/gateway/policy/diff/internal/outline"
)

// A move is edits that are made together.
type move []draft.Edit

// key tells moves apart. Texts can be long, and printing them would take longer than all else.
func (m move) key() string {
	var key []byte
	add := func(v ast.Value) {
		if text, ok := v.(ast.String); ok {
			key = binary.AppendUvarint(append(key, '"'), uint64(text.Hash())) //nolint:gosec // any bits will do
		} else if v != nil {
			key = append(key, v.String()...)
		}
		key = append(key, 0)
	}
	for _, e := range m {
		for _, part := range e.Path {
			add(part.Value)
		}
		add(e.Value)
	}
	return string(key)
}

func singly(edits []draft.Edit) []move {
	moves := make([]move, len(edits))
	for i := range edits {
		moves[i] = edits[i : i+1]
	}
	return moves
}

const (
	maxMoves  = 4000 // from one input
	fewPerRun = 24   // for one expression, unless the input reached new code
)

// A suggestion is a move with what decides how soon it is tried.
type suggestion struct {
	move
	rank     int // among the moves of its expression, so that a long list starves no other
	version  *trace
	everyone bool // both versions suggest it, so it has less to do with what changed
}

// movesFrom returns the moves that a probe suggests, the most promising first.
func (e *evaluator) movesFrom(t *target, p *probe, all bool) []move {
	var suggestions []*suggestion
	byKey := map[string]*suggestion{}
	for _, trace := range p.traces {
		ranks := map[site]int{}
		for _, c := range slices.Backward(trace.conditions) { // the last one decided
			for _, m := range withTwins(trace, e.suggest(trace, c)) {
				key := m.key()
				if known := byKey[key]; known != nil {
					known.everyone = known.everyone || known.version != trace
					continue
				}
				byKey[key] = &suggestion{move: m, rank: ranks[c.at], version: trace, everyone: !t.changed}
				if text, _ := m[0].Value.(ast.String); e.notable[text] {
					byKey[key].rank = 0
				}
				suggestions = append(suggestions, byKey[key])
				ranks[c.at]++
			}
		}
	}
	suggestions = slices.DeleteFunc(suggestions, func(s *suggestion) bool { return !all && s.everyone && s.rank >= fewPerRun })
	slices.SortStableFunc(suggestions, func(a, b *suggestion) int { return cmp.Compare(a.turn(), b.turn()) })
	moves := make([]move, min(len(suggestions), maxMoves))
	for i := range moves {
		moves[i] = suggestions[i].move
	}
	return moves
}

// noteChanges marks the keys that lead to changed data and the texts in changed
// rows, so that they get their turn however long the table is.
func (e *evaluator) noteChanges(before, after ast.Value) {
	for _, change := range outline.DataChanges(before, after) {
		for _, part := range slices.Concat(change.Path, change.Removed, change.Added) {
			for _, scalar := range scalarsIn(part.Value) {
				if text, ok := scalar.(ast.String); ok && text != "" {
					e.notable[text] = true
				}
			}
		}
	}
}

func (s *suggestion) turn() int {
	if s.everyone {
		return s.rank
	}
	return min(s.rank, fewPerRun)
}

// withTwins adds, for each move that replaces a text which the input has in
// several places, one that replaces it in all of them: they may be equal for a reason.
func withTwins(t *trace, moves []move) []move {
	var all []move
	for _, m := range moves {
		all = append(all, m)
		if _, isText := m[0].Value.(ast.String); !isText && !m[0].Force || len(m) > 1 {
			continue
		}
		if old, _ := m[0].Path.Get(t.root.Value).(ast.String); len(t.texts()[old]) > 1 {
			var twins move
			for _, path := range t.texts()[old] {
				twins = append(twins, draft.Edit{Path: path, Value: m[0].Value, Force: m[0].Force})
			}
			all = append(all, twins)
		}
	}
	return all
}

// suggest returns moves that may change the outcome of a condition, or bring it to the brink.
func (e *evaluator) suggest(t *trace, c condition) []move {
	first := c.operands[0]
	switch c.op {
	case opMissing:
		return singly(draft.Fill(first.path))
	case opRead:
		edits := draft.Alternatives(first.path, first.Value)
		if e.retype {
			edits = append(edits, breaches(t, first.path)...)
		}
		return append(singly(edits), first.becomeEach(otherTimes(first.Value))...)
	case opLookup:
		moves := first.becomeEach(around(e.keysOf(t, c.operands[1])))
		if e.retype && first.path != nil {
			moves = append(moves, singly(draft.Retypings(first.path))...)
		}
		return moves
	case ast.Member.Name:
		return membership(first, c.operands[1])
	case ast.NetCIDRContains.Name:
		text, _ := first.Value.(ast.String)
		if network, err := netip.ParsePrefix(string(text)); err == nil {
			return c.operands[1].becomeEach(nearNetwork(network))
		}
	case ast.InternalTemplateString.Name, ast.Sprintf.Name, ast.Concat.Name:
		return nil // what matters is what the result is compared with
	}
	if e.retype && strings.HasPrefix(c.op, typeTest) && first.path != nil {
		return singly(draft.Retypings(first.path))
	}
	var moves []move
	for i, operand := range c.operands {
		for j, other := range c.operands {
			if i != j && !operand.constant() {
				moves = append(moves, e.against(c.op, operand, other, j == patternOperand(c.op))...)
			}
		}
	}
	return moves
}

// breaches returns the ways to break the schema at a place that a rule may only read to guard against them.
func breaches(t *trace, path draft.Path) []draft.Edit {
	switch {
	case len(path) > 0 && slices.ContainsFunc(path[:len(path)-1], isIndex): // a loop skips an element that lacks it
		return []draft.Edit{{Path: path, Force: true}}
	case t.queries[0].role == outline.Permit && !draft.FreeText(path): // a permit names the values that it knows
		return []draft.Edit{{Path: path, Value: ast.String("other"), Force: true}}
	}
	return nil
}

// The names of the builtins that test a type start with this.
const typeTest = "is_"

var comparisons = []string{
	opEqual, ast.Equal.Name, ast.NotEqual.Name,
	ast.LessThan.Name, ast.LessThanEq.Name, ast.GreaterThan.Name, ast.GreaterThanEq.Name,
}

// patternOperand returns which operand of a builtin is a pattern, or -1.
func patternOperand(op string) int {
	switch {
	case op == ast.RegexReplace.Name:
		return 1
	case op == ast.GlobMatch.Name, strings.HasPrefix(op, "regex."):
		return 0
	default:
		return -1
	}
}

// against returns the moves of one operand that another suggests.
func (e *evaluator) against(op string, operand, other *value, isPattern bool) []move {
	if slices.Contains(comparisons, op) {
		return operand.becomeEach(near(other.Value))
	}
	var moves []move
	for _, part := range operand.parts() {
		own, isText := part.Value.(ast.String)
		for _, scalar := range scalarsIn(other.Value) {
			switch text, ok := scalar.(ast.String); {
			case ok && isPattern:
				moves = append(moves, part.becomeEach(e.nearPattern(op, string(text), string(own)))...)
			case ok && isText:
				moves = append(moves, part.becomeEach(affixed(string(text), string(own)))...)
			default:
				moves = append(moves, part.becomeEach(near(scalar))...)
			}
		}
	}
	return moves
}

// membership returns the moves that put an element in a collection, or take it out.
func membership(element, collection *value) []move {
	members := draft.Elements(collection.Value)
	var moves []move
	if !collection.constant() {
		term := ast.NewTerm(element.Value)
		without := slices.DeleteFunc(slices.Clone(members), term.Equal)
		if collection.path != nil {
			lists := []ast.Value{ast.NewArray(append(slices.Clip(without), term)...), ast.NewArray(term), ast.NewArray(without...)}
			moves = collection.becomeEach(lists)
		}
		for _, part := range collection.parts() {
			moves = append(moves, part.become(element.Value)...)
		}
		if len(members) == 0 && collection.path == nil {
			moves = append(moves, collection.become(element.Value)...)
		}
	}
	return append(element.becomeEach(around(members)), moves...)
}

// keysOf returns the keys of a collection, looking it up if it is a reference to data.
func (e *evaluator) keysOf(t *trace, collection *value) (keys []*ast.Term) {
	collect := func(v ast.Value) {
		for key := range draft.Members(v) {
			keys = append(keys, key)
		}
	}
	if ref, ok := collection.Value.(ast.Ref); ok {
		_ = e.run(t.Query(newQuery("", nil, ast.NewTerm(ref)).body, t.root), collect) // a rule that fails has no keys
	} else {
		collect(collection.Value)
	}
	return keys
}

// scalarsIn returns the scalars in a value, the keys of objects included.
func scalarsIn(v ast.Value) []ast.Value {
	if ast.IsScalar(v) {
		return []ast.Value{v}
	}
	var scalars []ast.Value
	_, isObject := v.(ast.Object)
	for key, member := range draft.Members(v) {
		if isObject {
			scalars = append(scalars, key.Value)
		}
		scalars = append(scalars, scalarsIn(member.Value)...)
	}
	return scalars
}
