package items

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"remit/gateway/input"
	"remit/gateway/plain"
	"remit/polarion"
)

func init() {
	register(tool{
		name: "describe_type", readOnly: true, plan: taking(planDescribe),
		access: input.Read, kind: input.Item,
		description: "Lists the fields that you can set on a type of work item, with the values that each takes. Without a type, lists the project's types and link roles.",
		arguments:   `"type": ` + aName,
	})
}

type describing struct {
	Type string `json:"type"`
}

func planDescribe(_ context.Context, c *call, args describing) (work, error) {
	if args.Type == "" {
		return c.describeProject, nil
	}
	c.touch(c.about(input.Read, &polarion.Item{Type: args.Type}))
	return func(ctx context.Context) (string, error) { return c.describeType(ctx, args.Type) }, nil
}

func (c *call) describeProject(ctx context.Context) (string, error) {
	hyperlinkRoles := c.enumeration(ctx, polarion.HyperlinkRoles)
	c.enumeration(ctx, polarion.LinkRoles)
	types, typesErr := c.itemTypes(ctx)
	roles, rolesErr := c.linkRoles(ctx)
	hyperlinks, err := hyperlinkRoles()
	var s sheet
	s.entry("types", list(types))
	s.block("link roles", strings.Join(each(roles, describeRole), "\n"))
	s.entry("hyperlink roles", list(idsOf(hyperlinks)))
	return s.text(), errors.Join(typesErr, rolesErr, err)
}

func (c *call) describeType(ctx context.Context, itemType string) (string, error) {
	all := c.fieldsOf(ctx, itemType)
	if err := c.checkType(ctx, itemType); err != nil {
		return "", err
	}
	fields, err := all()
	if err != nil {
		return "", err
	}
	settable := c.settable(ctx, itemType, fields)
	for _, f := range settable {
		if f.Kind == polarion.KindEnumeration {
			c.optionsOf(ctx, itemType, f.ID)
		}
	}
	var s sheet
	s.line("The fields that you can set on a %s:", itemType)
	for _, f := range settable {
		takes := formOf(f)
		if f.Kind == polarion.KindEnumeration {
			options, err := c.optionsOf(ctx, itemType, f.ID)()
			if err != nil {
				return "", err
			}
			options = slices.DeleteFunc(options, func(o polarion.Option) bool { return o.Hidden })
			takes += ": " + list(each(options, func(o polarion.Option) string { return labelled(o.ID, o.Name) }))
		}
		s.entry(labelled(f.ID, f.Label), takes)
	}
	if !hasField(fields, stepsField) {
		return s.text(), nil
	}
	switch columns, err := c.stepColumns(ctx, itemType); {
	case isMistake(err):
		s.line("It has test steps, but %v.", err)
	case err != nil:
		return "", err
	default:
		s.line("Its test steps have the columns: %s.", list(columns))
	}
	return s.text(), nil
}

// labelled adds the name that people see to an id, if it says anything more.
func labelled(id, name string) string {
	if bare := strings.NewReplacer("_", "", " ", ""); name == "" || strings.EqualFold(bare.Replace(id), bare.Replace(name)) {
		return id
	}
	return fmt.Sprintf("%s (%s)", id, plain.Collapse(name))
}
