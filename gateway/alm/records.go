package alm

import (
	"strings"

	"remit/polarion"
	"remit/polarion/richtext"
)

// The fields of Remit's own types of item.
const (
	FieldRecord       = "aiRecord" // a random mark, by which an item is known again
	FieldState        = "aiState"  // in place of the status, whose workflow REST cannot set up
	FieldAgent        = "aiAgent"
	FieldDefinition   = "aiDefinition" // an entry of the team file
	FieldProjects     = "aiProjects"
	FieldModel        = "aiModel"
	FieldInputTokens  = "aiInputTokens"
	FieldOutputTokens = "aiOutputTokens"
	FieldCost         = "aiCost"
)

// FieldsOf defines the fields that one of Remit's own types has beside [Fields].
func FieldsOf(itemType string) []polarion.CustomField {
	field := func(id, name string, kind polarion.Kind) polarion.CustomField {
		return polarion.CustomField{ID: id, Name: name, Type: polarion.FieldType{Kind: kind}}
	}
	fields := []polarion.CustomField{field(FieldRecord, "Remit Mark", polarion.KindString), field(FieldState, "State", polarion.KindString)}
	agent, definition := field(FieldAgent, "Agent", polarion.KindString), field(FieldDefinition, "Definition", polarion.KindText)
	switch itemType {
	case TypeTask, TypeMemory, TypeTranscript:
		return append(fields, agent)
	case TypeRun:
		return append(fields, agent, field(FieldModel, "Model", polarion.KindString), field(FieldCost, "Cost (USD)", polarion.KindFloat),
			field(FieldInputTokens, "Input Tokens", polarion.KindInteger), field(FieldOutputTokens, "Output Tokens", polarion.KindInteger))
	case TypeTeam:
		return append(fields, definition, field(FieldProjects, "Projects", polarion.KindString))
	default:
		return append(fields, definition)
	}
}

// AgentSignature ends each comment of an agent's.
const AgentSignature = "(AI agent)"

// SignedByAgent reports whether a comment was written with an agent's tool.
func SignedByAgent(c polarion.Comment) bool {
	return strings.HasSuffix(richtext.Text(c.Text.Value), AgentSignature)
}

// HTMLOf returns a text as HTML, whichever type it has.
func HTMLOf(text polarion.Text) string {
	if text.Type == polarion.TypePlain {
		return richtext.FromPlain(text.Value)
	}
	return text.Value
}
