package alm

// Remit's own types of item.
const (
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
var Types = []string{TypeAgent, TypeSkill, TypeConnection, TypeEngagement, TypeTask, TypeRun, TypeMemory, TypeTranscript}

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
