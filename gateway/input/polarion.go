package input

import (
	"slices"
	"strings"

	"remit/gateway/roster"
)

// Skill describes one of an agent's skills.
type Skill struct {
	ID       string   `json:"id" doc:"The skill's id."`
	Approved bool     `json:"approved" doc:"Whether a person has approved it."`
	Tools    []string `json:"tools" doc:"The built-in tools that it lists."`
}

// Polarion describes what a call of a Polarion tool does there.
type Polarion struct {
	Task    string   `json:"task" doc:"The work item that stands for the caller's task, or \"\"."`
	Targets []Target `json:"targets" doc:"Each object that the call names, once for each thing that it does to it."`
	Users   []User   `json:"users" doc:"The users whom the call assigns, names in a field or asks for a review."`
}

// Access is what a call does to an object in Polarion.
type Access string

// The kinds of access.
const (
	Read        Access = "read"
	Create      Access = "create"
	SetFields   Access = "fields"
	SetImages   Access = "images"
	Comment     Access = "comment"
	LinkFrom    Access = "link_from"
	LinkTo      Access = "link_to"
	Move        Access = "move"
	EditBody    Access = "body"
	RemovePart  Access = "remove_part"
	SetSteps    Access = "steps"
	ListActions Access = "actions"
	RunAction   Access = "workflow"
	Hyperlink   Access = "hyperlink"
	Attach      Access = "attachment"
	AskReview   Access = "review"
	RecordTest  Access = "test_record"
)

// The kinds of target.
const (
	Item     = "item"
	Document = "document"
)

// Target is an item or document, and one thing that a call does to it.
type Target struct {
	Access  Access `json:"access" enum:"read,create,fields,images,comment,link_from,link_to,move,body,remove_part,steps,actions,workflow,hyperlink,attachment,review,test_record" doc:"What the call does to it."`
	Kind    string `json:"kind" enum:"item,document" doc:"What it is."`
	Project string `json:"project" doc:"The project that it is in. Nothing is read of one in another project."`
	ID      string `json:"id" doc:"An item's id, or a document's space/name; \"\" for an item that is yet to be made."`
	Type    string `json:"type" doc:"Its type, or \"\" if it has not been read."`
	Status  string `json:"status" doc:"Its status, or \"\" if it has not been read."`
	Maker   string `json:"maker" doc:"The agent that made it, by the gateway's record; \"\" for a person's, or unknown. It may be left empty for a read."`
	Intact  bool   `json:"intact" doc:"Whether it is as its maker left it, and no person has ever edited, approved or adopted it."`

	Fields     []string    `json:"fields" doc:"The fields that the call writes, spelt as the agent spelt them."`
	Role       string      `json:"role" doc:"The role of the link that the call makes, or \"\"."`
	Transition *Transition `json:"transition,omitzero" doc:"The workflow action that the call runs."`
}

// Transition describes a workflow action.
type Transition struct {
	Action   string `json:"action" doc:"The action's id."`
	To       string `json:"to" doc:"The status that it leads to."`
	Terminal bool   `json:"terminal" doc:"Whether Polarion marks that status as terminal."`
	Signed   bool   `json:"signed" doc:"Whether the action needs or adds a signature."`
}

// User is a Polarion user.
type User struct {
	ID  string `json:"id" doc:"The user's id in Polarion."`
	Bot bool   `json:"bot" doc:"Whether it is an agent's bot user."`
}

func skillsOf(s *roster.Snapshot, agent *roster.Agent) (skills []Skill) {
	for _, skill := range s.Roster.Team.Skills {
		if slices.Contains(agent.Skills, skill.ID) {
			skills = append(skills, Skill{ID: skill.ID, Approved: skill.Approved, Tools: skill.Tools})
		}
	}
	return skills
}

// polarion says which of the users are bots. Letter case is ignored, as some directories do.
func polarion(s *roster.Snapshot, given *Polarion) *Polarion {
	if given == nil {
		return nil
	}
	facts := &Polarion{Task: given.Task, Targets: given.Targets}
	for _, user := range given.Users {
		user.Bot = slices.ContainsFunc(s.Roster.Team.Agents, func(a roster.Agent) bool {
			return a.Polarion != nil && strings.EqualFold(a.Polarion.User, user.ID)
		})
		facts.Users = append(facts.Users, user)
	}
	return facts
}

// Pool describes an agent as the built-in tools need to know it.
type Pool struct {
	Skills  []Skill `json:"skills" doc:"The agent's skills."`
	BotUser string  `json:"bot_user" doc:"The Polarion user that it acts as; \"\" if it has none, or the team has no Polarion."`
}

func pool(s *roster.Snapshot, id string) *Pool {
	agent, _ := s.Agent(id)
	if agent == nil {
		return &Pool{}
	}
	facts := &Pool{Skills: skillsOf(s, agent)}
	if agent.Polarion != nil && s.Roster.Team.Polarion != nil {
		facts.BotUser = agent.Polarion.User
	}
	return facts
}
