package alm

import "remit/polarion"

// Remit's own types of item.
const (
	TypeTeam       = "aiTeam" // the people and providers, without which the rest could not be rebuilt
	TypeAgent      = "aiAgent"
	TypeSkill      = "aiSkill"
	TypeConnection = "aiConnection"
	TypeEngagement = "aiEngagement"
	TypeTask       = "aiTask"
	TypeRun        = "aiRun"
	TypeMemory     = "aiMemory"
	TypeTranscript = "aiTranscript"
)

// Types lists Remit's own types of item.
var Types = []string{TypeTeam, TypeAgent, TypeSkill, TypeConnection, TypeEngagement, TypeTask, TypeRun, TypeMemory, TypeTranscript}

// The fields that Remit adds to every type of item.
const (
	FieldGenerated = "aiGenerated" // for people to see; anyone can set it, so no rule trusts it
	FieldScreens   = "screens"     // rich text that shows attached images
)

// RoleProducedBy links an item to the task in which an agent made it.
const RoleProducedBy = "ai_produced_by"

// The roles of a hyperlink to a connected system.
const (
	RoleTrackedIn     = "tracked_in"
	RoleImplementedIn = "implemented_in"
	RoleVerifiedBy    = "verified_by"
	RoleOther         = "other"
)

// The types of item that each kind of project gets.
var (
	PoolTypes = []polarion.Option{
		{ID: TypeAgent, Name: "AI Agent"}, {ID: TypeSkill, Name: "AI Skill"}, {ID: TypeConnection, Name: "AI Connection"},
		{ID: TypeTeam, Name: "AI Team"},
	}
	ProjectTypes = []polarion.Option{
		{ID: TypeEngagement, Name: "AI Engagement"}, {ID: TypeTask, Name: "AI Task"},
		{ID: TypeRun, Name: "Agent Run"}, {ID: TypeMemory, Name: "AI Memory"},
	}
	TranscriptTypes = []polarion.Option{{ID: TypeTranscript, Name: "AI Transcript"}}
)

// Fields defines the fields that every type of item gets.
var Fields = []polarion.CustomField{
	{ID: FieldGenerated, Name: "AI Generated", Description: "Set on items that an agent made.", Type: polarion.FieldType{Kind: polarion.KindBoolean}},
	{ID: FieldScreens, Name: "Screens", Description: "Images from connected systems.", Type: polarion.FieldType{Kind: polarion.KindRichText}},
}

// LinkRoles defines the roles that agents link items with, for a project that lacks them.
var LinkRoles = []polarion.Option{
	{ID: RoleProducedBy, Name: "AI produced by", OppositeName: "AI produced"},
	{ID: "refines", Name: "refines", OppositeName: "is refined by"},
	{ID: "verifies", Name: "verifies", OppositeName: "is verified by"},
	{ID: "relates_to", Name: "relates to", OppositeName: "is related to"},
	{ID: "depends_on", Name: "depends on", OppositeName: "blocks"},
	{ID: "mitigates", Name: "mitigates", OppositeName: "is mitigated by"},
	{ID: "parent", Name: "has parent", OppositeName: "is parent of", Rest: []byte(`{"parent":true}`)},
	{ID: "implements", Name: "implements", OppositeName: "is implemented by"},
}

// HyperlinkRoles defines the roles of a hyperlink.
var HyperlinkRoles = []polarion.Option{
	{ID: RoleTrackedIn, Name: "tracked in"}, {ID: RoleImplementedIn, Name: "implemented in"},
	{ID: RoleVerifiedBy, Name: "verified by"}, {ID: RoleOther, Name: "other"},
}

// DefaultRoles are a bot user's roles in its projects, unless the team file names others.
var DefaultRoles = []string{"project_user", "project_assignable"}
