// Package items has the built-in tools through which an agent works in Polarion,
// as its own bot user. Each tool has a file of its own, which registers it.
//
// A tool is a plan and its work. The plan only reads: it takes its turn at what
// the call names, tells the policy about each target, checks every value against
// the project's configuration, and notes old and new values. The work runs only
// on a permit, writes what the plan prepared, and reads it back. A held call is
// planned again on approval, and runs only if that gives the same changes.
//
// A plan names its targets before it looks for mistakes, so that an attempt at
// something forbidden is refused and recorded, and learns nothing from an error.
package items

import (
	"cmp"
	"context"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	lru "github.com/hashicorp/golang-lru/v2"

	"remit/gateway"
	"remit/gateway/alm"
	"remit/gateway/input"
	"remit/gateway/provenance"
	"remit/gateway/roster"
	"remit/gateway/sandboxes"
	"remit/gateway/tools"
)

// Workbench is what the tools share.
type Workbench struct {
	g         *gateway.Gateway
	accounts  *alm.Accounts
	boxes     *sandboxes.Registry
	publicURL string
	turns     turns
	lastTypes *lru.Cache[provenance.Object, string] // of items; only ever a hint at what to read early
}

// New returns a workbench. Links to held calls start with publicURL.
func New(g *gateway.Gateway, accounts *alm.Accounts, boxes *sandboxes.Registry, publicURL string) *Workbench {
	lastTypes, _ := lru.New[provenance.Object, string](10_000) // fails only for a size of 0
	return &Workbench{g: g, accounts: accounts, boxes: boxes, publicURL: publicURL, lastTypes: lastTypes}
}

// Tools returns the tools. They exist only for a team that has Polarion.
func (w *Workbench) Tools() (box tools.Builtins) {
	for _, t := range registered {
		spec := tools.Spec{Name: t.name, Description: t.description, Arguments: t.arguments, Required: t.required, ReadOnly: t.readOnly}
		builtin := spec.Builtin(func(caller gateway.Caller, facts gateway.Facts) gateway.Action {
			if t.readOnly {
				facts.Retry = gateway.RetryAlways
			}
			return &action{bench: w, tool: t, caller: caller, facts: facts}
		})
		builtin.Exists, builtin.InWorkspace = hasPolarion, t.inWorkspace
		builtin.Access, builtin.Kind = t.access, t.kind
		box = append(box, builtin)
	}
	return box.InOrder()
}

func hasPolarion(s *roster.Snapshot) bool { return s.Roster.Team.Polarion != nil }

type tool struct {
	name, description string
	arguments         string // the members of the schema's properties
	required          []string
	readOnly          bool
	inWorkspace       bool
	access            input.Access // to its main target
	kind              string       // of that target
	plan              plan
}

var registered []tool

// register is for the init function of a tool's file.
func register(t tool) { registered = append(registered, t) }

type (
	plan func(context.Context, *call) (work, error)
	// work returns what the agent is told beside the steps in [call.done].
	work func(context.Context) (string, error)
)

// taking returns a plan that is given the call's arguments, which fit the schema.
func taking[Args any](planWith func(context.Context, *call, Args) (work, error)) plan {
	return func(ctx context.Context, c *call) (work, error) {
		var args Args
		encoded := jsontext.Value(c.facts.Args.JSON()).Clone()
		err := encoded.Format(jsontext.CanonicalizeRawFloats(true)) // some models write 2 as 2.0, which the schema allows
		if err := cmp.Or(err, json.Unmarshal(encoded, &args)); err != nil {
			return nil, mistaken("the arguments cannot be read: %w", err)
		}
		return planWith(ctx, c, args)
	}
}

// The schemas of arguments that several tools take.
const (
	anItem    = `{"type": "string", "maxLength": 200, "description": "A work item's id, such as PU-12."}`
	aDocument = `{"type": "string", "maxLength": 1000, "description": "The document's space/name, as list_documents gives it."}`
	aName     = `{"type": "string", "maxLength": 200}`
	aLine     = `{"type": "string", "maxLength": 2000}`
	markdown  = `{"type": "string", "description": "Markdown. [[PU-12]] refers to an item."}`
)
