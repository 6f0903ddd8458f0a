package polarion

import (
	"context"
	"errors"
)

// Action is a workflow action that an item has in its present status. Polarion leaves out the flags that are false.
type Action struct {
	ID             string   `json:"nativeActionId"`
	Name           string   `json:"name"`
	To             string   `json:"targetStatus"`
	Available      bool     `json:"available"`
	Unavailable    string   `json:"unavailableReason"`
	NeedsSignature bool     `json:"isSignatureRequired"`
	AddsSignature  bool     `json:"isAddingSignature"`
	Requires       []string `json:"requiredFields"`
	Clears         []string `json:"clearedFields"`
}

// Actions lists an item's workflow actions.
func (p Project) Actions(ctx context.Context, item string) ([]Action, error) {
	return getAll[Action](ctx, p.client, p.item(item, "actions", "getWorkflowActions"))
}

// RunAction runs a workflow action on an item that has just been read.
func (p Project) RunAction(ctx context.Context, item *Item, action string) error {
	r := p.item(item.ID).with("workflowAction", action)
	err := patch(ctx, p.client, r, Values{}.resource(p.full(item.ID)))
	if errors.Is(err, ErrRejected) { // some servers reject a body that sets nothing
		return patch(ctx, p.client, r, Values{"title": ValueOf(item.Title)}.resource(p.full(item.ID)))
	}
	return err
}
