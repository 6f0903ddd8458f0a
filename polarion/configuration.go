package polarion

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Polarion writes a list of options, fields or roles only whole, and a partial
// one deletes the rest. So this package offers only to add to one: it reads the
// list just before, sends it back with every member it came with, and reads it again.

// ErrNotKept marks a write that Polarion accepted, but does not show afterwards.
var ErrNotKept = errors.New("the write was accepted, but Polarion did not keep it as it was sent")

// AddOptions adds those options whose ids an enumeration lacks. If the project
// inherits the enumeration, it gets a copy of its own. Before 2606 the API does
// not show link rules, so adding to [LinkRoles] may lose them.
func (p Project) AddOptions(ctx context.Context, e Enumeration, options ...Option) error {
	present, err := p.Enumeration(ctx, e)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	id := func(o Option) string { return o.ID }
	whole := slices.Concat(present, Lacking(present, options, id))
	if len(whole) == len(present) {
		return nil
	}
	err = configure(ctx, p, "enumerations", []string{e.Context, e.Name, None},
		enumerationAttributes{Options: whole}, enumerationAttributes{e.Context, e.Name, None, whole})
	if err != nil {
		return err
	}
	kept, err := p.Enumeration(ctx, e)
	return readBack("the options of "+e.Name, each(whole, id), each(kept, id), err)
}

// CustomField is the definition of a field. Its other members are kept as they came.
type CustomField struct {
	ID          string         `json:"id"`
	Name        string         `json:"name,omitzero"`
	Description string         `json:"description,omitzero"`
	Type        FieldType      `json:"type,omitzero"`
	Rest        jsontext.Value `json:",embed"` //nolint:staticcheck // it does not know this option yet
}

// FieldType says what a custom field holds.
type FieldType struct {
	Kind Kind           `json:"kind,omitzero"`
	Rest jsontext.Value `json:",embed"` //nolint:staticcheck // it does not know this option yet
}

type customFieldsAttributes struct {
	ResourceType string        `json:"resourceType,omitzero"`
	TargetType   string        `json:"targetType,omitzero"`
	Fields       []CustomField `json:"fields"`
}

// CustomFields returns the fields that are defined for a type of item, or with
// [None] for all types. They are the server's if the project defines none,
// since the project's first definition would hide those.
func (p Project) CustomFields(ctx context.Context, itemType string) ([]CustomField, error) {
	for _, scope := range []request{p.at(), at()} {
		r := scope.below("customfields", "workitems", itemType).fields("customfields", all)
		if found, err := getOne[customFieldsAttributes](ctx, p.client, r); !errors.Is(err, ErrNotFound) {
			return found.Attributes.Fields, err
		}
	}
	return nil, nil
}

// AddCustomFields adds those fields whose ids [Project.CustomFields] lacks.
func (p Project) AddCustomFields(ctx context.Context, itemType string, fields ...CustomField) error {
	present, err := p.CustomFields(ctx, itemType)
	id := func(f CustomField) string { return f.ID }
	whole := slices.Concat(present, Lacking(present, fields, id))
	if err != nil || len(whole) == len(present) {
		return err
	}
	err = configure(ctx, p, "customfields", []string{"workitems", itemType},
		customFieldsAttributes{Fields: whole}, customFieldsAttributes{"workitems", itemType, whole})
	if err != nil {
		return err
	}
	kept, err := p.CustomFields(ctx, itemType)
	return readBack("the custom fields", each(whole, id), each(kept, id), err)
}

// configure changes the project's own configuration of that name, or else
// creates it. A read does not say for sure whether it has one.
func configure[A any](ctx context.Context, p Project, resourceType string, name []string, changed, created A) error {
	id := p.full(strings.Join(name, "/"))
	refusal := patch(ctx, p.client, p.at(resourceType).below(name...), resource[A]{Type: resourceType, ID: id, Attributes: changed})
	if !errors.Is(refusal, ErrNotFound) && !errors.Is(refusal, ErrRejected) {
		return refusal
	}
	_, err := create(ctx, p.client, p.at(resourceType), resource[A]{Type: resourceType, Attributes: created})
	if errors.Is(err, ErrConflict) {
		return refusal
	}
	return err
}

// Lacking returns those of wanted whose ids are not among present.
func Lacking[T any](present, wanted []T, id func(T) string) (lacking []T) {
	ids := each(present, id)
	for _, one := range wanted {
		if !slices.Contains(ids, id(one)) {
			lacking, ids = append(lacking, one), append(ids, id(one))
		}
	}
	return lacking
}

// readBack compares the ids that were sent with those that a later read found.
func readBack(what string, sent, found []string, err error) error {
	if err != nil {
		return fmt.Errorf("%w, but reading it back failed: %w", ErrUncertain, err)
	}
	if !slices.Equal(slices.Sorted(slices.Values(sent)), slices.Sorted(slices.Values(found))) {
		return fmt.Errorf("%w: %s should be %v, and are %v", ErrNotKept, what, sent, found)
	}
	return nil
}
