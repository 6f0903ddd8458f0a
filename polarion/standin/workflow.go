package standin

import (
	"slices"
	"strconv"
	"strings"
)

type workflow struct {
	initial string
	actions []action
}

type action struct {
	id             string
	from           []string
	to             string
	requires       []string // fields
	clears         []string // fields
	roles          []string // of which the user needs one
	blocked        string   // why a condition always fails
	needsSignature bool
	addsSignature  bool
}

// An offer is an action as it is listed. The real server leaves out false flags.
type offer struct {
	ID                string   `json:"id"`
	NativeID          string   `json:"nativeActionId"`
	Name              string   `json:"name"`
	TargetStatus      string   `json:"targetStatus"`
	Available         bool     `json:"available,omitzero"`
	UnavailableReason string   `json:"unavailableReason,omitempty"`
	NeedsSignature    bool     `json:"isSignatureRequired,omitzero"`
	AddsSignature     bool     `json:"isAddingSignature,omitzero"`
	RequiredFields    []string `json:"requiredFields,omitempty"`
	ClearedFields     []string `json:"clearedFields,omitempty"`
	RequiredRoles     []string `json:"requiredRoles,omitempty"`
}

func (c *call) listActions() (response, error) {
	return listPlain(c, c.offers(workflowOf(c.item.kind()), c.item.Fields))
}

func (c *call) offers(w workflow, fields values) []offer {
	var offers []offer
	for i, a := range w.actions {
		if !slices.Contains(a.from, fields["status"].String()) {
			continue
		}
		reason := c.obstacle(a)
		offers = append(offers, offer{
			ID: strconv.Itoa(i + 1), NativeID: a.id, Name: titled(a.id), TargetStatus: a.to,
			Available: reason == "", UnavailableReason: reason,
			NeedsSignature: a.needsSignature, AddsSignature: a.addsSignature,
			RequiredFields: a.requires, ClearedFields: a.clears, RequiredRoles: a.roles,
		})
	}
	return offers
}

// obstacle says why the caller cannot take an action, or returns "".
func (c *call) obstacle(a action) string {
	held := func(role string) bool { return c.user.holds(c.project.ID, role) }
	if len(a.roles) > 0 && !c.user.isAdmin() && !slices.ContainsFunc(a.roles, held) {
		return "One of these roles is required: " + strings.Join(a.roles, ", ") + "."
	}
	return a.blocked
}

// advance takes the workflow action that a PATCH names, if any, by changing
// fields. They hold the PATCH's own changes already, and old is from before.
func (c *call) advance(w workflow, old, fields values) error {
	const param = "workflowAction"
	if !c.query.Has(param) {
		return c.checkSignature(w, old, fields)
	}
	offers, id := c.offers(w, old), c.query.Get(param)
	i := slices.IndexFunc(offers, func(o offer) bool { return o.NativeID == id && o.Available })
	if i < 0 {
		return badParameter(param, "The workflow action '%s' is not available in the status '%s'.", id, old["status"])
	}
	for _, name := range offers[i].RequiredFields {
		if fields[name].empty() {
			return badParameter(param, "The workflow action '%s' requires the field '%s'.", id, name)
		}
	}
	for _, name := range offers[i].ClearedFields {
		delete(fields, name)
	}
	fields["status"] = stringValue(offers[i].TargetStatus)
	return c.checkSignature(w, old, fields)
}

func (c *call) checkSignature(w workflow, old, fields values) error {
	status := fields["status"].String()
	signed := func(a action) bool { return a.to == status && (a.needsSignature || a.addsSignature) }
	if c.opts.Quirks.EnforceSignatures && status != old["status"].String() && slices.ContainsFunc(w.actions, signed) {
		return badParameter("workflowAction", "The status '%s' requires an electronic signature.", status)
	}
	return nil
}
