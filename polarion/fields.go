package polarion

import (
	"cmp"
	"context"
	"errors"
	"slices"
)

// Field describes a field of a type of item.
type Field struct {
	ID, Label string
	Kind      Kind
	Multi     bool     // whether it holds a list of that kind
	Targets   []string // the types of resource that a relationship can name
}

// Kind is the kind of value that a field holds.
type Kind string

// The kinds of field.
const (
	KindString       Kind = "string"
	KindText         Kind = "text"
	KindRichText     Kind = "text/html"
	KindInteger      Kind = "integer"
	KindFloat        Kind = "float"
	KindCurrency     Kind = "currency"
	KindTime         Kind = "time"
	KindDate         Kind = "date"
	KindDateTime     Kind = "date-time"
	KindDuration     Kind = "duration"
	KindBoolean      Kind = "boolean"
	KindEnumeration  Kind = "enumeration"
	KindStructure    Kind = "structure"
	KindRelationship Kind = "relationship"
)

type fieldMetadata struct {
	Label string `json:"label"`
	Type  struct {
		Kind    Kind     `json:"kind"`
		Multi   bool     `json:"multi"`
		Targets []string `json:"targetResourceTypes"`
		Of      *struct {
			Kind Kind `json:"kind"`
		} `json:"itemType"`
	} `json:"type"`
}

// FieldsOfType describes the fields of a type of item, by id. For a type that
// does not exist, Polarion gives those that all types have.
func (p Project) FieldsOfType(ctx context.Context, itemType string) ([]Field, error) {
	return p.fields(ctx, p.at("actions", "getFieldsMetadata").with("resourceType", "workitems").with("targetType", itemType))
}

// FieldsOfItem is [Project.FieldsOfType] for an item's type. Before 2606 it fails with [errors.ErrUnsupported].
func (p Project) FieldsOfItem(ctx context.Context, item string) ([]Field, error) {
	m, err := p.client.Metadata(ctx)
	if err != nil {
		return nil, err
	} else if m.Release < Release2606 {
		return nil, errors.ErrUnsupported
	}
	return p.fields(ctx, p.item(item, "actions", "getFieldsMetadata"))
}

func (p Project) fields(ctx context.Context, r request) (fields []Field, _ error) {
	var answer struct {
		Data struct {
			Attributes    map[string]fieldMetadata `json:"attributes"`
			Relationships map[string]fieldMetadata `json:"relationships"`
		} `json:"data"`
	}
	if err := p.client.do(ctx, r, &answer); err != nil {
		return nil, err
	}
	for _, group := range []map[string]fieldMetadata{answer.Data.Attributes, answer.Data.Relationships} {
		for id, m := range group {
			f := Field{ID: id, Label: m.Label, Kind: m.Type.Kind, Multi: m.Type.Multi, Targets: m.Type.Targets}
			if m.Type.Of != nil {
				f.Kind, f.Multi = m.Type.Of.Kind, true
			}
			fields = append(fields, f)
		}
	}
	slices.SortFunc(fields, func(a, b Field) int { return cmp.Compare(a.ID, b.ID) })
	return fields, nil
}
