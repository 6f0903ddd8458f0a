package input

// Work describes the task that a call is made in, or that an operation is about.
type Work struct {
	Outside   bool   `json:"outside" doc:"Whether an outside client does the work, and not a runner."`
	Mode      string `json:"mode" enum:"work,chat" doc:"Whether it is a task or a chat."`
	Open      bool   `json:"open" doc:"Whether it is neither done nor cancelled."`
	Agent     string `json:"agent" doc:"The agent that it was given to."`
	Project   string `json:"project" doc:"The project that it is in."`
	CreatedBy string `json:"created_by" doc:"The person who asked for it, or for the task that it is part of."`
	Origin    string `json:"origin" enum:"api,polarion,delegation" doc:"How it was asked for."`
	Blocked   bool   `json:"blocked" doc:"Whether it comes after a sub-task that is not done yet."`
	Submitted bool   `json:"submitted" doc:"Whether its result awaits approval."`

	Delegators   []string `json:"delegators" doc:"The agents through which it was delegated, from the top down; empty for a person's task."`
	OpenHolds    int      `json:"open_holds" doc:"How many of its held calls are undecided."`
	OpenSubtasks int      `json:"open_subtasks" doc:"How many of its sub-tasks are open."`
	Subtasks     int      `json:"subtasks" doc:"How many sub-tasks it has ever had."`
	FollowUps    int      `json:"follow_ups" doc:"How many of those were delegated after a first result had come back."`
	HasResults   bool     `json:"has_results" doc:"Whether one has come back, so that the next is a follow-up."`
}

// Teamwork holds the facts of a call of a tool through which an agent works with others.
type Teamwork struct {
	Teammate *Teammate `json:"teammate,omitzero" doc:"The agent that delegate names."`
	Subtask  *Subtask  `json:"subtask,omitzero" doc:"The task that review_subtask or answer_teammate names, if it exists."`
	Proposed int       `json:"proposed" doc:"For propose_memory, how many of the engagement's memories await a decision."`
}

// Teammate describes the agent that work is delegated to.
type Teammate struct {
	ID     string `json:"id" doc:"The agent's id."`
	Listed bool   `json:"listed" doc:"Whether the caller's engagement lists it under delegates_to."`
	Active bool   `json:"active" doc:"Whether it is not retired, and its engagement in the project has not ended."`
}

// Subtask describes a delegated task.
type Subtask struct {
	Parent    string `json:"parent" doc:"The task that it was delegated in, or \"\"."`
	SendsBack bool   `json:"sends_back" doc:"Whether this call sends its result back."`
	Answering bool   `json:"answering" doc:"Whether this call answers any of its questions."`
	Answers   int    `json:"answers" doc:"How often the delegating agent has answered it before."`
	SendBacks int    `json:"send_backs" doc:"How often the delegating agent has sent it back before."`
}
