package tools

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway"
	"remit/gateway/policy"
)

// Decision is what a held or refused call says about itself, for programs.
type Decision struct {
	ID     string        `json:"id"`
	Effect policy.Effect `json:"effect"`
	Rules  []string      `json:"rules"`
	Bundle string        `json:"bundle"`
	HeldID string        `json:"held_id,omitzero"`
}

// DecisionOf summarises a verdict.
func DecisionOf(v gateway.Verdict) *Decision {
	return &Decision{ID: v.ID.String(), Effect: v.Effect, Rules: policy.Rules(v.Findings), Bundle: v.Bundle, HeldID: v.HeldID}
}

// Meta is the _meta of a result that the gateway writes itself.
type Meta struct {
	Decision *Decision `json:"remit/decision,omitzero"`
	Held     *State    `json:"remit/held,omitzero"`    // of a held call
	Outcome  *State    `json:"remit/outcome,omitzero"` // of an allowed call that has no result
}

// State says where a call stands.
type State struct {
	ID     string `json:"id"`
	Status string `json:"status"`
}

// Text returns a result that is one block of text.
func Text(text string, isError bool, meta Meta) gateway.Result {
	type block struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	result, _ := json.Marshal(struct { // nothing in it can fail to encode
		Content []block `json:"content"`
		IsError bool    `json:"isError,omitzero"`
		Meta    Meta    `json:"_meta,omitzero"`
	}{[]block{{"text", text}}, isError, meta}, jsontext.AllowInvalidUTF8(true))
	return gateway.Result{JSON: result, IsError: isError}
}

// HeldAdvice tells an agent why a call waits, and what to do about it.
func HeldAdvice(v gateway.Verdict, publicURL string) string {
	return fmt.Sprintf("%s. A person decides it at %s. Once approved it is run for you, so do not repeat it; "+
		"get its result from check_held_call with the id %q.", policy.Reasons(v.Findings), HeldLink(publicURL, v.HeldID), v.HeldID)
}

// HeldLink returns the address at which a person decides a held call.
func HeldLink(publicURL, id string) string { return publicURL + "/held/" + id }
