package search

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"remit/gateway/policy/diff/internal/draft"
)

// A value is something that an evaluation handled, with where it came from:
// a place in the input, other values, or neither if it is a constant.
type value struct {
	ast.Value

	path  draft.Path // not nil for a place
	input ast.Value  // where that path starts
	isKey bool       // the key at that place, rather than what is under it

	op   string   // the builtin that computed it; "" for a collection that a rule put together
	from []*value // that builtin's operands, or the collection's members

	template *template // once it has been needed
}

func (v *value) constant() bool { return v.path == nil && v.from == nil }

func (v *value) member(key, member *ast.Term) *value {
	return &value{Value: member.Value, path: v.path.Child(key), input: v.input}
}

func allConstant(values []*value) bool {
	return !slices.ContainsFunc(values, func(v *value) bool { return !v.constant() })
}

// places maps an input's terms to their places, as they are read. OPA hands terms around
// by pointer, through variables, functions and rules, so this finds them again.
type places map[*ast.Term]*value

func placesIn(root *ast.Term) places {
	return places{root: {Value: root.Value, path: draft.Path{}, input: root.Value}}
}

// add notes a member of a value, if that is a place.
func (p places) add(container *value, key, member *ast.Term) {
	if container.path == nil || p[member] != nil {
		return
	}
	p[member] = container.member(key, member)
}

// addMembers notes the members of a place and, among the arguments, their keys.
func (p places) addMembers(container *value, deep bool) {
	if container.path == nil {
		return
	}
	for key, member := range draft.Members(container.Value) {
		p.add(container, key, member)
		if _, named := key.Value.(ast.String); named && len(container.path) > 0 && container.path[0].Value == ast.String("args") {
			p[key] = &value{Value: key.Value, path: p[member].path, input: container.input, isKey: true}
		}
		if deep {
			p.addMembers(p[member], true)
		}
	}
}

// A condition is a step of an evaluation that depended on the input.
type condition struct {
	at       site
	op       string // a builtin's name, or one of those below
	operands []*value
}

const (
	opRead    = "read"    // of a place
	opMissing = "missing" // a read of a place that the input does not have
	opLookup  = "lookup"  // of a key in a collection, which may be given as a reference to data
	opEqual   = "eq"
)

// A site is an expression or rule. Not all nodes last beyond one evaluation, but their locations do.
type site struct {
	location *ast.Location
	index    int
}

// A feature is something that happened at a site. A path is a set of them.
type feature struct {
	at     site
	what   topdown.Op
	detail int // which operand, or the hash of a constant
}

const (
	sawInput    topdown.Op = "SawInput"
	sawNumber   topdown.Op = "SawNumber"
	sawConstant topdown.Op = "SawConstant"
)

func (f feature) level() int {
	if f.what == sawConstant {
		return newConstant
	}
	return newCode
}

// A trace watches the evaluation of one version of a target.
type trace struct {
	version
	root       *ast.Term
	places     places
	others     map[*ast.Term]*value
	muted      map[uint64]bool // the queries of other targets, which have their own turn
	at         site
	call       *condition // whose result comes next
	events     int
	features   []feature
	conditions []condition
	byText     map[ast.String][]draft.Path
}

// A trace stops noting things after this many events.
const maxEvents = 50_000

func newTrace(v version, root *ast.Term, places places) *trace {
	return &trace{version: v, root: root, places: places, others: map[*ast.Term]*value{}, muted: map[uint64]bool{}}
}

func (*trace) Enabled() bool { return true }

func (*trace) Config() topdown.TraceConfig { return topdown.TraceConfig{} }

func (t *trace) TraceEvent(event topdown.Event) {
	if event.Op == topdown.EnterOp {
		rule, _ := event.Node.(*ast.Rule)
		t.muted[event.QueryID] = t.muted[event.ParentID] || t.MakesFindings(rule)
	}
	if t.events++; t.events > maxEvents || t.muted[event.QueryID] {
		return
	}
	expr, _ := event.Node.(*ast.Expr)
	switch event.Op {
	case topdown.EvalOp:
		t.at, t.call = site{expr.Location, expr.Index}, nil
		t.features = append(t.features, feature{at: t.at, what: event.Op})
		if expr.IsCall() && !expr.IsEquality() {
			t.builtin(&event, expr)
		}
	case topdown.FailOp:
		t.call = nil
		t.features = append(t.features, feature{at: site{expr.Location, expr.Index}, what: event.Op})
	case topdown.ExitOp:
		t.features = append(t.features, feature{at: site{location: event.Location}, what: event.Op})
	case topdown.UnifyOp:
		t.unify(&event, expr.Operand(0), expr.Operand(1))
	}
}

func (t *trace) note(op string, operands ...*value) {
	t.conditions = append(t.conditions, condition{t.at, op, operands})
	for i, operand := range operands {
		f := feature{t.at, sawInput, i}
		switch _, isNumber := operand.Value.(ast.Number); {
		case op == opRead:
			continue
		case op == opMissing:
			f = feature{t.at, sawConstant, operand.path[len(operand.path)-1].Hash()}
		case operand.constant():
			f = feature{t.at, sawConstant, operand.Hash()}
		case isNumber: // arguments start as text, and arithmetic fails until all are numbers
			f.what = sawNumber
		}
		t.features = append(t.features, f)
	}
}

func (t *trace) valueOf(term *ast.Term) *value {
	if v, ok := t.places[term]; ok {
		return v
	}
	if v, ok := t.others[term]; ok {
		return v
	}
	v := &value{Value: term.Value}
	if members := t.valuesOf(draft.Elements(term.Value)); !allConstant(members) {
		v.from = members
	}
	t.others[term] = v
	return v
}

func (t *trace) valuesOf(terms []*ast.Term) []*value {
	values := make([]*value, len(terms))
	for i, term := range terms {
		values[i] = t.valueOf(term)
	}
	return values
}

func (t *trace) builtin(event *topdown.Event, expr *ast.Expr) {
	if operator := expr.Operator(); operator.HasPrefix(ast.DefaultRootRef) {
		return // a function of the bundle's
	}
	name := expr.Operator().String()
	builtin, ok := ast.BuiltinMap[name]
	if !ok {
		return
	}
	terms := slices.Clone(expr.Operands()[:min(builtin.Decl.Arity(), len(expr.Operands()))])
	for i, term := range terms {
		terms[i] = event.Plug(term)
	}
	operands := t.valuesOf(terms)
	switch {
	case allConstant(operands):
		if builtin == ast.Count { // OPA has one term for each small number, which may have stood for another count
			t.call = &condition{}
		}
	case builtin == ast.ObjectGet:
		keys := terms[1:2]
		if path, ok := terms[1].Value.(*ast.Array); ok {
			keys = draft.Elements(path)
		}
		t.follow(terms[0], keys)
	default:
		t.note(name, operands...)
		t.call = &condition{op: name, operands: operands}
	}
}

// unify sees every read, every test of equality and the result of every builtin.
func (t *trace) unify(event *topdown.Event, a, b *ast.Term) {
	if t.call != nil {
		t.derive(b, t.call)
		t.call = nil
	}
	refs := 0
	for _, term := range []*ast.Term{a, b} {
		if ref, ok := term.Value.(ast.Ref); ok {
			refs++
			t.read(event, ref)
		}
	}
	if refs == 0 && a.IsGround() && b.IsGround() {
		if operands := t.valuesOf([]*ast.Term{a, b}); !allConstant(operands) {
			t.note(opEqual, operands...)
		}
	}
}

// derive records that a builtin's result, and each part of it, came from its operands.
func (t *trace) derive(result *ast.Term, call *condition) {
	if _, isBoolean := result.Value.(ast.Boolean); isBoolean || t.places[result] != nil {
		return
	}
	t.others[result] = &value{Value: result.Value, op: call.op, from: call.operands}
	for _, member := range draft.Members(result.Value) {
		if known := t.others[member]; known == nil || known.op != "" {
			t.derive(member, call)
		}
	}
}

func (t *trace) read(event *topdown.Event, ref ast.Ref) {
	plugged := make(ast.Ref, len(ref))
	for i, part := range ref {
		plugged[i] = event.Plug(part)
	}
	switch {
	case ref.HasPrefix(ast.InputRootRef):
		t.follow(t.root, plugged[1:])
	case ref.HasPrefix(ast.DefaultRootRef):
		for i := 1; i < len(plugged); i++ {
			if key := t.valueOf(plugged[i]); !key.constant() {
				t.note(opLookup, key, &value{Value: plugged[:i]})
			}
		}
	default:
		t.follow(plugged[0], plugged[1:])
	}
}

// follow notes where some keys lead from a term. A variable stands for every key.
func (t *trace) follow(term *ast.Term, keys []*ast.Term) {
	at := t.valueOf(term)
	if len(keys) == 0 || !keys[0].IsGround() {
		if at.path != nil {
			t.note(opRead, at)
			t.places.addMembers(at, len(keys) == 0)
		}
		if len(keys) == 0 {
			return
		}
		for _, member := range draft.Members(term.Value) {
			t.follow(member, keys[1:])
		}
		if at.path != nil && len(draft.Elements(term.Value)) == 0 {
			t.missing(at, keys)
		}
		return
	}
	if key := t.valueOf(keys[0]); !key.constant() {
		t.note(opLookup, key, at)
	}
	if member := term.Get(keys[0]); member != nil {
		t.places.add(at, ast.NewTerm(keys[0].Value), member)
		t.follow(member, keys[1:])
	} else if at.path != nil {
		t.missing(at, keys)
	}
}

func (t *trace) missing(parent *value, keys []*ast.Term) {
	path := parent.path.Child(keys...)
	for i, key := range path {
		if !key.IsGround() {
			path[i] = ast.InternedTerm(0)
		}
	}
	t.note(opMissing, &value{path: path})
}

// texts returns the places of each text in the input.
func (t *trace) texts() map[ast.String][]draft.Path {
	if t.byText == nil {
		t.byText = map[ast.String][]draft.Path{}
		draft.Walk(t.root.Value, func(path draft.Path, v ast.Value) {
			if text, ok := v.(ast.String); ok && text != "" && draft.FreeText(path) {
				t.byText[text] = append(t.byText[text], path)
			}
		})
	}
	return t.byText
}
