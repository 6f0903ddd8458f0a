package polarion

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Option is one value of an enumeration. Its other members are kept as they
// came, since an enumeration can only be written whole.
type Option struct {
	ID           string         `json:"id"`
	Name         string         `json:"name,omitzero"`
	Hidden       bool           `json:"hidden,omitzero"`
	Default      bool           `json:"default,omitzero"`
	Terminal     bool           `json:"terminal,omitzero"`     // of a status
	OppositeName string         `json:"oppositeName,omitzero"` // of a link role
	LinkRules    []LinkRule     `json:"linkRules,omitempty"`   // likewise
	Rest         jsontext.Value `json:",embed"`                //nolint:staticcheck // it does not know this option yet
}

// LinkRule says between which types of item a role may link.
type LinkRule struct {
	From     []string       `json:"fromTypes,omitempty"`
	To       []string       `json:"toTypes,omitempty"`
	SameType bool           `json:"sameType,omitzero"`
	Rest     jsontext.Value `json:",embed"` //nolint:staticcheck // it does not know this option yet
}

// Links reports whether a link role's rules let it lead from one type to another. REST does not enforce them.
func (o Option) Links(from, to string) bool {
	among := func(types []string, t string) bool { return len(types) == 0 || slices.Contains(types, t) }
	return len(o.LinkRules) == 0 || slices.ContainsFunc(o.LinkRules, func(r LinkRule) bool {
		return among(r.From, from) && (r.SameType && from == to || !r.SameType && among(r.To, to))
	})
}

// Enumeration names an enumeration that applies to all types of item.
type Enumeration struct{ Context, Name string }

// None stands for no context, or for all types.
const None = "~"

// The enumerations that every project has.
var (
	ItemTypes      = Enumeration{None, "workitem-type"}
	LinkRoles      = Enumeration{None, "workitem-link-role"}
	HyperlinkRoles = Enumeration{None, "hyperlink-role"}
	TestResults    = Enumeration{"testing", "test-result"}
)

type enumerationAttributes struct {
	Context    string   `json:"enumContext,omitzero"`
	Name       string   `json:"enumName,omitzero"`
	TargetType string   `json:"targetType,omitzero"`
	Options    []Option `json:"options"`
}

// Enumeration returns the options that the project has, be they its own or inherited.
func (p Project) Enumeration(ctx context.Context, e Enumeration) ([]Option, error) {
	found, err := getOne[enumerationAttributes](ctx, p.client, p.at("enumerations", e.Context, e.Name, None).fields("enumerations", all))
	return found.Attributes.Options, err
}

// OptionsOfType lists the values of a field for a type of item. It fails with
// [ErrNotFound] for a field that is unknown, or not an enumeration.
func (p Project) OptionsOfType(ctx context.Context, itemType, field string) ([]Option, error) {
	return p.options(ctx, p.at("workitems").with("type", itemType), field)
}

// OptionsOfItem is [Project.OptionsOfType] for one item, whose other fields may narrow the choice.
func (p Project) OptionsOfItem(ctx context.Context, item, field string) ([]Option, error) {
	return p.options(ctx, p.item(item), field)
}

// DocumentOptions is [Project.OptionsOfType] for documents. The type may be "".
func (p Project) DocumentOptions(ctx context.Context, documentType, field string) ([]Option, error) {
	return p.options(ctx, p.at("documents").with("type", documentType), field)
}

func (p Project) options(ctx context.Context, r request, field string) ([]Option, error) {
	return getAll[Option](ctx, p.client, r.below("fields", field, "actions", "getAvailableOptions"))
}
