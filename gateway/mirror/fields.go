package mirror

import (
	"context"
	"fmt"

	"remit/gateway/alm"
	"remit/polarion"
)

// fields defines our fields for all types at once, and for a single type only
// where that has not reached it.
func (v *survey) fields(ctx context.Context, p polarion.Project) error {
	shared, err := p.CustomFields(ctx, polarion.None)
	if err != nil {
		return err
	}
	coming, err := lackingFields(shared, alm.Fields, polarion.None)
	if err != nil {
		return err
	}
	v.planFields(p, polarion.None, coming)
	types, err := p.Enumeration(ctx, polarion.ItemTypes)
	if err != nil {
		return err
	}
	for _, t := range types {
		lacking, err := lackingFieldsOfType(ctx, p, t.ID)
		if err != nil {
			return err
		}
		v.planFields(p, t.ID, polarion.Lacking(coming, lacking, fieldID))
	}
	return nil
}

// recordFields defines the fields of Remit's own types.
func (v *survey) recordFields(ctx context.Context, p polarion.Project, types []polarion.Option) error {
	for _, t := range types {
		present, err := p.CustomFields(ctx, t.ID)
		if err != nil {
			return err
		}
		lacking, err := lackingFields(present, alm.FieldsOf(t.ID), t.ID)
		if err != nil {
			return err
		}
		v.planFields(p, t.ID, lacking)
	}
	return nil
}

func (v *survey) planFields(p polarion.Project, itemType string, fields []polarion.CustomField) {
	if len(fields) > 0 {
		v.plan(fmt.Sprintf("%s: add the fields %s to %s", p.ID, join(fields, fieldID), typeInWords(itemType)), func(ctx context.Context) error {
			return p.AddCustomFields(ctx, itemType, fields...)
		})
	}
}

// lackingFieldsOfType goes by the fields that the type has in effect, wherever they are defined.
func lackingFieldsOfType(ctx context.Context, p polarion.Project, itemType string) ([]polarion.CustomField, error) {
	fields, err := p.FieldsOfType(ctx, itemType)
	if err != nil {
		return nil, err
	}
	present := make([]polarion.CustomField, len(fields))
	for i, f := range fields {
		if present[i].ID, present[i].Type.Kind = f.ID, f.Kind; f.Multi {
			present[i].Type.Kind = "list"
		}
	}
	return lackingFields(present, alm.Fields, itemType)
}

// lackingFields returns those of our fields that are not present. It fails if another has the id of one.
func lackingFields(present, wanted []polarion.CustomField, itemType string) ([]polarion.CustomField, error) {
	for _, theirs := range present {
		for _, ours := range wanted {
			if theirs.ID == ours.ID && theirs.Type.Kind != ours.Type.Kind {
				return nil, unfit("%s has a field %s of the kind %s, where Remit needs %s; give that field another id in Polarion",
					typeInWords(itemType), ours.ID, theirs.Type.Kind, ours.Type.Kind)
			}
		}
	}
	return polarion.Lacking(present, wanted, fieldID), nil
}

func fieldID(f polarion.CustomField) string { return f.ID }

func typeInWords(itemType string) string {
	if itemType == polarion.None {
		return "every type"
	}
	return "the type " + itemType
}
