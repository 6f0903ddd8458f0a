package team

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway"
	"remit/gateway/holds"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/tools"
)

// maxWait stays under the minute after which some clients give up on a silent call.
const maxWait = 50 * time.Second

func init() { register(checkHeldCall) }

func checkHeldCall(d *desk) tools.Builtin {
	return tools.Builtin{
		Name: "check_held_call",
		Definition: tools.MustParse(`{
			"name": "check_held_call",
			"description": "Finds out what became of a call that was held for a person's approval. If the call was approved, it has been run for you, and this returns its result.",
			"inputSchema": {
				"type": "object",
				"properties": {
					"id": {"type": "string", "description": "The id of the held call."},
					"wait": {"type": "number", "minimum": 0, "description": "Seconds to wait for a decision; at most 50 are used."},
					"withdraw": {"type": "boolean", "description": "Withdraw the call if it is still pending."}
				},
				"required": ["id"],
				"additionalProperties": false
			}
		}`),
		Action: func(_ gateway.Caller, facts gateway.Facts) gateway.Action {
			return &check{g: d.g, publicURL: d.publicURL, facts: facts}
		},
	}
}

type check struct {
	g         *gateway.Gateway
	publicURL string
	facts     gateway.Facts
}

func (c *check) Facts(context.Context, *roster.Snapshot) (gateway.Facts, error) {
	facts := c.facts
	id, _ := facts.Args.Values()["id"].(string)
	switch h, err := c.g.Holds.Get(id); {
	case err == nil:
		facts.Held = h.Facts()
	case !errors.Is(err, store.ErrNotFound):
		return facts, err
	}
	return facts, nil
}

func (c *check) Run(ctx context.Context, permit *gateway.Permit) (gateway.Result, error) {
	var args struct {
		ID       string  `json:"id"`
		Wait     float64 `json:"wait"`
		Withdraw bool    `json:"withdraw"`
	}
	if err := json.Unmarshal(c.facts.Args.JSON(), &args); err != nil {
		return gateway.Result{}, err
	}
	if args.Withdraw {
		h, err := c.g.Withdraw(permit, args.ID)
		if err == nil {
			return tools.Text(fmt.Sprintf("Held call %s is withdrawn, and will not run.", h.ID), false, metaOf(h)), nil
		}
		if _, decided := errors.AsType[*gateway.NotPendingError](err); !decided {
			return gateway.Result{}, err
		}
	}
	waiting, cancel := context.WithTimeout(ctx, time.Duration(min(args.Wait, maxWait.Seconds())*float64(time.Second)))
	defer cancel()
	h, err := c.await(waiting, args.ID)
	if err != nil {
		return gateway.Result{}, err
	}
	return c.report(ctx, h)
}

// await returns the hold once it has ended, or ctx has.
func (c *check) await(ctx context.Context, id string) (*holds.Hold, error) {
	since, err := c.g.Store.LastEvent()
	if err != nil {
		return nil, err
	}
	h, err := c.g.Held(id)
	if err != nil || !h.Status.Open() {
		return h, err
	}
	for event, err := range c.g.Store.Follow(ctx, since) {
		if err == nil && event.Subject == id {
			h, err = c.g.Held(id)
		}
		if err != nil || !h.Status.Open() {
			return h, err
		}
	}
	return h, nil
}

// report returns the held call's own result if it has one. Anything else is an
// error result, so that it cannot be mistaken for the call having been made.
func (c *check) report(ctx context.Context, h *holds.Hold) (gateway.Result, error) {
	if h.Result != "" {
		stored, release, err := c.g.StoredResult(ctx, h.Caller, h.Result, h.ResultSize)
		if err != nil {
			return gateway.Result{}, err
		}
		var members struct {
			Type jsontext.Value `json:"resultType"`
		}
		err = json.Unmarshal(stored, &members, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		return gateway.Result{JSON: stored, Typed: members.Type != nil, Release: release}, err
	}
	result := tools.Text(fmt.Sprintf("Held call %s %s", h.ID, c.describe(h)), true, metaOf(h))
	result.IsError = false // for the ledger: the check itself worked
	return result, nil
}

func (c *check) describe(h *holds.Hold) string {
	switch h.Status {
	case holds.Pending:
		return fmt.Sprintf("is still pending, and has not run. A person decides it at %s. Go on with other work, or check again with wait.",
			tools.HeldLink(c.publicURL, h.ID))
	case holds.Running:
		return "was approved and is running. Check again with wait."
	case holds.Denied:
		return fmt.Sprintf("was denied by %s, and has not run. Do not repeat it. The note: %s", h.DeniedBy, h.Note)
	case holds.Done: // with no result, which was pruned
		return "was approved, and is done. " + h.Note
	case holds.Unknown:
		if len(h.Approvals) == 0 {
			return fmt.Sprintf("has an unknown outcome: %s. Look before you repeat it.", h.Note)
		}
		return fmt.Sprintf("was approved, but its outcome is unknown: %s. It may have run, so look before you repeat it.", h.Note)
	case holds.Withdrawn:
		return fmt.Sprintf("is withdrawn: %s.", h.Note)
	case holds.Failed:
		return fmt.Sprintf("was approved, but failed: %s.", h.Note)
	default:
		return fmt.Sprintf("is %s, and has not run: %s. Make the call again if you still need it.", h.Status, h.Note)
	}
}

func metaOf(h *holds.Hold) tools.Meta {
	return tools.Meta{Held: &tools.State{ID: h.ID, Status: string(h.Status)}}
}
