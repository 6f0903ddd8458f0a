package polarion

import (
	"context"
	"strings"
)

// Link leads from one item to another. Either may be in another project, or not exist.
type Link struct {
	From, To ItemRef
	Role     string
}

// ItemRef names an item in any project.
type ItemRef struct{ Project, ID string }

// linkOf reads a link from its id, since releases disagree about a backlink's relationships.
func linkOf(r untyped) Link {
	var parts [5]string
	copy(parts[:], strings.SplitN(r.ID, "/", len(parts)))
	return Link{From: ItemRef{parts[0], parts[1]}, Role: parts[2], To: ItemRef{parts[3], parts[4]}}
}

// Link links two items of the project. Polarion accepts a role or a target that
// does not exist, and may accept a link and not keep it.
func (p Project) Link(ctx context.Context, from, role, target string) error {
	type link struct {
		Role string `json:"role"`
	}
	_, err := create(ctx, p.client, p.item(from, "linkedworkitems"), resource[link]{
		Type: "linkedworkitems", Attributes: link{role}, Relationships: map[string]relationship{"workItem": to("workitems", p.full(target))},
	})
	return err
}
