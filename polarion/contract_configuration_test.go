package polarion_test

import (
	"errors"
	"slices"
	"testing"

	"remit/polarion"
)

func fieldNamed(fields []polarion.Field, id string) polarion.Field {
	if i := slices.IndexFunc(fields, func(f polarion.Field) bool { return f.ID == id }); i >= 0 {
		return fields[i]
	}
	return polarion.Field{}
}

func TestContractATypeDescribesItsFields(t *testing.T) {
	contract(t, func(t *testing.T, s scratch) {
		fields := must(s.FieldsOfType(t.Context(), s.itemType))(t)
		for _, want := range []polarion.Field{
			{ID: "title", Kind: polarion.KindString},
			{ID: "status", Kind: polarion.KindEnumeration},
			{ID: "dueDate", Kind: polarion.KindDate},
			{ID: "hyperlinks", Kind: polarion.KindStructure, Multi: true},
			{ID: "assignee", Kind: polarion.KindRelationship, Multi: true, Targets: []string{"users"}},
		} {
			got := fieldNamed(fields, want.ID)
			want.Label = got.Label // which depends on the language
			same(t, want.ID, got, want)
		}
		if ofItem, err := s.FieldsOfItem(t.Context(), s.item(t)); s.release < polarion.Release2606 {
			fails(t, err, errors.ErrUnsupported)
		} else {
			same(t, "the fields of an item", must(ofItem, err)(t), fields)
		}
	})
}

func TestContractAFieldListsItsOptions(t *testing.T) {
	contract(t, func(t *testing.T, s scratch) {
		item := s.read(t, s.item(t), polarion.Summary)
		statuses := each(must(s.OptionsOfType(t.Context(), s.itemType, "status"))(t), optionID)
		types := each(must(s.Enumeration(t.Context(), polarion.ItemTypes))(t), optionID)
		if !slices.Contains(statuses, item.Status) || !slices.Contains(types, item.Type) {
			t.Errorf("%+v is not among the statuses %v or the types %v", item, statuses, types)
		}
		same(t, "the statuses of an item", each(must(s.OptionsOfItem(t.Context(), item.ID, "status"))(t), optionID), statuses)
		fails(t, errOf(s.OptionsOfType(t.Context(), s.itemType, "title")), polarion.ErrNotFound)
		fails(t, errOf(s.Enumeration(t.Context(), polarion.Enumeration{Context: polarion.None, Name: s.mark})), polarion.ErrNotFound)
	})
}

func TestContractAddingOptionsKeepsTheOthers(t *testing.T) {
	contract(t, func(t *testing.T, s scratch) {
		s = s.asAdmin(t)
		added := polarion.Option{ID: s.mark, Name: "Système 仕様"}
		for _, e := range []polarion.Enumeration{polarion.ItemTypes, polarion.HyperlinkRoles, polarion.LinkRoles} {
			if e == polarion.LinkRoles && s.release < polarion.Release2606 {
				continue // it could erase the project's link rules
			}
			before := must(s.Enumeration(t.Context(), e))(t)
			check(t, s.AddOptions(t.Context(), e, polarion.Option{ID: before[0].ID, Name: "not renamed"}, added))
			check(t, s.AddOptions(t.Context(), e, added))
			same(t, e.Name, must(s.Enumeration(t.Context(), e))(t), append(before, added))
		}
		own := polarion.Enumeration{Context: polarion.None, Name: s.mark}
		check(t, s.AddOptions(t.Context(), own, added))
		same(t, "a new enumeration", must(s.Enumeration(t.Context(), own))(t), []polarion.Option{added})
	})
}

func TestContractAddingFieldsKeepsTheOthers(t *testing.T) {
	contract(t, func(t *testing.T, s scratch) {
		s = s.asAdmin(t)
		for itemType, suffix := range map[string]string{polarion.None: "_all", s.testType: "_test", s.mark: "_new"} {
			added := polarion.CustomField{ID: s.mark + suffix, Name: "Système 仕様", Type: polarion.FieldType{Kind: polarion.KindBoolean}}
			before := must(s.CustomFields(t.Context(), itemType))(t)
			check(t, s.AddCustomFields(t.Context(), itemType, added))
			check(t, s.AddCustomFields(t.Context(), itemType, added))
			same(t, "the fields of "+itemType, must(s.CustomFields(t.Context(), itemType))(t), append(before, added))
		}
		field, id := s.mark+"_all", s.item(t)
		same(t, "the new field", fieldNamed(must(s.FieldsOfType(t.Context(), s.itemType))(t), field),
			polarion.Field{ID: field, Label: "Système 仕様", Kind: polarion.KindBoolean})
		check(t, s.Update(t.Context(), id, polarion.Values{field: polarion.ValueOf(true)}))
		same(t, "its value", s.read(t, id, polarion.Fields).Values[field], polarion.ValueOf(true))
	})
}

func TestContractAUserGainsAndLosesRoles(t *testing.T) {
	contract(t, func(t *testing.T, s scratch) {
		s = s.asAdmin(t)
		id, roles := s.mark, []string{"project_user", "project_assignable"}
		fails(t, errOf(s.client.User(t.Context(), id)), polarion.ErrNotFound)
		same(t, "whether it exists yet", must(s.client.HasUser(t.Context(), id))(t), false)
		check(t, s.client.CreateUser(t.Context(), id, "Remit's contract test é"))
		fails(t, s.client.CreateUser(t.Context(), id, "again"), polarion.ErrConflict)

		same(t, "the first role", must(s.AddRoles(t.Context(), id, roles[:1]))(t), roles[:1])
		same(t, "the lacking role", must(s.AddRoles(t.Context(), id, roles))(t), roles[1:])
		same(t, "the roles added again", must(s.AddRoles(t.Context(), id, roles))(t), nil)
		same(t, "the roles", must(s.client.User(t.Context(), id))(t).RolesIn(s.project), roles, inAnyOrder)
		same(t, "the removed roles", must(s.RemoveRoles(t.Context(), id))(t), roles, inAnyOrder)
		same(t, "whether it exists", must(s.client.HasUser(t.Context(), id))(t), true)
		same(t, "the user", must(s.client.User(t.Context(), id))(t), polarion.User{ID: id, Name: "Remit's contract test é"})
	})
}
