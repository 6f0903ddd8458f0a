package mirror

import (
	"fmt"
	"reflect"
	"strings"

	"remit/gateway/alm"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/polarion"
)

// A definition is what an item has in [alm.FieldDefinition]: a team file with one entry.
type definition struct {
	team   roster.Team
	name   string // of the entry; "" if it is empty or has a fault
	digest string // the same however it is laid out; "" if it is empty
	fault  error
}

func definitionOf(project string, item *polarion.Item) definition {
	text, _ := polarion.As[polarion.Text](item.Values[alm.FieldDefinition])
	if strings.TrimSpace(text.Value) == "" {
		return definition{}
	}
	d := definition{digest: store.Digest([]byte(text.Value))}
	file, err := roster.Parse(item.ID, []byte(text.Value))
	if d.fault = err; err != nil {
		return d
	}
	d.team = file.Team
	_, d.digest = write(&d.team)
	if d.name = nameIn(d.team, item.Type, project); d.name == "" {
		d.fault = fmt.Errorf("%s: an item of the type %s defines one entry of its own kind and project, and nothing else", item.ID, item.Type)
	}
	return d
}

// nameIn keeps whoever may edit one project's items from slipping in more than belongs there.
func nameIn(t roster.Team, itemType, project string) (name string) {
	switch {
	case itemType == alm.TypeTeam:
		name, t.People, t.Providers = theTeam, nil, nil
	case itemType == alm.TypeSkill && len(t.Skills) == 1:
		name, t.Skills = t.Skills[0].ID, nil
	case itemType == alm.TypeConnection && len(t.Connections) == 1:
		name, t.Connections = t.Connections[0].ID, nil
	case itemType == alm.TypeAgent && len(t.Agents) == 1:
		name, t.Agents = t.Agents[0].ID, nil
	case itemType == alm.TypeEngagement && len(t.Engagements) == 1 && t.Engagements[0].Project == project:
		name, t.Engagements = t.Engagements[0].ID(), nil
	}
	if !reflect.ValueOf(t).IsZero() {
		return ""
	}
	return name
}

// write returns a team as a definition's text, with its digest. Nil has neither.
func write(t *roster.Team) (text polarion.Text, digest string) {
	if t == nil {
		return text, ""
	}
	file, _ := t.YAML() // it is written to memory, from nodes that are all valid
	return polarion.Text{Type: polarion.TypePlain, Value: string(file)}, store.Digest(file)
}
