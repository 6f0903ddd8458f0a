package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"remit/gateway/policy"
	"remit/gateway/policy/diff/internal/draft"
	"remit/gateway/policy/diff/internal/outline"
)

// A target is the rules of one name in both bundles. The frame is a target too:
// whatever turns findings into a decision.
type target struct {
	targetID

	holds       bool
	edited      bool       // in itself or in a helper
	guarded     bool       // it was edited, and tests the type of something
	changed     bool       // edited, or able to reach data that changed
	readsOfWork int        // how often it reads the facts of a task
	remote      bool       // it can reach that data only as a setting whose name it computes
	versions    [2]version // the old and the new

	example ast.Object   // on which it fires alone
	borders []ast.Object // on which its versions differ
	spoke   bool         // its old version has had something to say
}

type targetID struct {
	name    string
	permits bool
}

// dormant reports whether no input so far has set off the old version, which may then be a guard against malformed ones.
func (t *target) dormant() bool { return len(t.versions[0].queries) > 0 && !t.spoke }

type version struct {
	*outline.Outline
	queries []query
}

// A query binds answerVar to each thing that a rule has to say.
type query struct {
	role       outline.Role
	body       ast.Body
	cannotHold func(ast.Value) bool
}

const answerVar = ast.Var("answer")

func newQuery(role outline.Role, body ast.Body, answer *ast.Term) query {
	last := ast.Equality.Expr(ast.NewTerm(answerVar), answer)
	last.Index = len(body)
	return query{role, append(slices.Clip(body), last), policy.Screen(body)}
}

func targetsOf(before, after *outline.Outline) (targets []*target, frame *target) {
	for _, r := range slices.Concat(after.Rules, before.Rules) {
		permits := r.Role == outline.Permit
		same := func(t *target) bool { return t.name == r.Name && t.permits == permits }
		if r.Role == outline.Helper || slices.ContainsFunc(targets, same) {
			continue
		}
		t := &target{targetID: targetID{r.Name, permits}, holds: r.Role == outline.Hold}
		t.setVersions(before, after, t.rulesIn, func(r *outline.Rule) query { return newQuery(r.Role, r.Body, r.Head.Key) })
		targets = append(targets, t)
	}
	// Calls outside a task make plainer examples, so their rules get the first turn.
	slices.SortStableFunc(targets, func(a, b *target) int { return cmp.Compare(a.readsOfWork, b.readsOfWork) })
	frame = &target{targetID: targetID{name: "decision"}}
	frame.setVersions(before, after, (*outline.Outline).Entrypoint, func(*outline.Rule) query {
		return newQuery(outline.Helper, nil, ast.NewTerm(policy.Entrypoint))
	})
	return targets, frame
}

func (t *target) rulesIn(o *outline.Outline) []*outline.Rule {
	return slices.DeleteFunc(slices.Clone(o.Rules), func(r *outline.Rule) bool {
		return r.Role == outline.Helper || r.Name != t.name || (r.Role == outline.Permit) != t.permits
	})
}

func (t *target) setVersions(before, after *outline.Outline, rulesIn func(*outline.Outline) []*outline.Rule, queryOf func(*outline.Rule) query) {
	was, is := before.Fingerprint(rulesIn(before)), after.Fingerprint(rulesIn(after))
	t.edited, t.changed = was.Text != is.Text, was != is
	t.remote = t.changed && !t.edited && was.Data == is.Data && !namesAny(is.Text, outline.DataChanges(before.Data, after.Data))
	if t.remote && !is.AnySetting { // then it names all that it reads
		t.changed, t.remote = false, false
	}
	t.readsOfWork = strings.Count(is.Text, "input.work")
	t.guarded = t.edited && strings.Contains(was.Text+is.Text, typeTest)
	for i, o := range []*outline.Outline{before, after} {
		t.versions[i].Outline = o
		for _, r := range rulesIn(o) {
			t.versions[i].queries = append(t.versions[i].queries, queryOf(r))
		}
	}
}

// namesAny reports whether a text quotes a key on the way to some change, or within it.
func namesAny(text string, changes []outline.DataChange) bool {
	return slices.ContainsFunc(changes, func(c outline.DataChange) bool {
		keys := slices.Clone(c.Path)
		for _, whole := range slices.Concat(c.Removed, c.Added) {
			ast.WalkTerms(whole, func(inner *ast.Term) bool {
				if object, ok := inner.Value.(ast.Object); ok {
					keys = append(keys, object.Keys()...)
				}
				return false
			})
		}
		return slices.ContainsFunc(keys, func(key *ast.Term) bool { return names(text, key.String()) })
	})
}

// names reports whether a text has a quoted key, or the words at one end of it
// from which a rule may build it, as in $"{role}_operations".
func names(text, key string) bool {
	for i, r := range key {
		if r == '_' && (strings.Contains(text, `"`+key[i:]) || strings.Contains(text, key[:i+1]+`"`)) {
			return true
		}
	}
	return strings.Contains(text, key)
}

// answers is what a target's versions said, reasons aside. Silence is "".
type answers struct{ before, after string }

const failed = "error"

func (a answers) differ() bool { return a.before != a.after }

func (a answers) silent() bool { return a == answers{} }

func (a answers) fires() bool { return !a.silent() && a.before != failed && a.after != failed }

// Patience is how long one evaluation may take before a comparison gives up. It
// is far above the gateway's limit, so that a busy machine changes no answer.
const Patience = 20 * time.Second

// An evaluator runs queries and keeps count. After an error it does nothing more.
type evaluator struct {
	ctx      context.Context
	effort   int
	err      error
	retype   bool                // whether a test of a fact's type suggests giving it another
	features map[feature]int     // numbered as they were first seen
	patterns map[string][]string // examples of regular expressions
	notable  map[ast.String]bool // the texts in and around data that changed
}

func newEvaluator(ctx context.Context) evaluator {
	return evaluator{ctx: ctx, features: map[feature]int{}, patterns: map[string][]string{}, notable: map[ast.String]bool{}}
}

// ask evaluates a target without watching.
func (e *evaluator) ask(t *target, in ast.Object) answers {
	root := ast.NewTerm(in)
	return t.each(func(v version) string { return e.answer(v, root, nil) })
}

// each asks both versions, or one if they are the same.
func (t *target) each(answer func(version) string) answers {
	first := answer(t.versions[0])
	if !t.changed {
		return answers{first, first}
	}
	return answers{first, answer(t.versions[1])}
}

func (e *evaluator) answer(v version, in *ast.Term, watch *trace) string {
	var said []string
	for _, q := range v.queries {
		if watch == nil && q.cannotHold(in.Value) {
			continue // most rules are about other calls, and asking those costs no effort
		}
		query := v.Query(q.body, in)
		if watch != nil {
			query = query.WithQueryTracer(watch).WithIndexing(false) // an index would hide conditions
		}
		if err := e.run(query, func(answer ast.Value) { said = append(said, string(q.role)+gist(answer)) }); err != nil {
			return failed
		}
	}
	slices.Sort(said)
	return strings.Join(slices.Compact(said), "")
}

func (e *evaluator) run(query *topdown.Query, each func(ast.Value)) error {
	if e.err == nil {
		e.err = e.ctx.Err()
	}
	if e.err != nil {
		return e.err
	}
	e.effort++
	cancel := topdown.NewCancel()
	timer := time.AfterFunc(Patience, cancel.Cancel)
	err := query.WithCancel(cancel).Iter(e.ctx, func(result topdown.QueryResult) error {
		each(result[answerVar].Value)
		return nil
	})
	if !timer.Stop() {
		e.err = fmt.Errorf("a rule took longer than %s on a generated input", Patience)
	}
	return err
}

// gist prints a finding or a decision without its reasons, which quote the input.
func gist(v ast.Value) string {
	if ast.IsScalar(v) {
		return v.String()
	}
	var parts []string
	for key, member := range draft.Members(v) {
		if name, _ := key.Value.(ast.String); name != "reason" {
			parts = append(parts, string(name)+gist(member.Value))
		}
	}
	slices.Sort(parts)
	return "(" + strings.Join(slices.Compact(parts), " ") + ")"
}
