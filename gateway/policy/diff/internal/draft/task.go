package draft

import "remit/gateway/input"

var (
	taskPath     = At("task")
	workPath     = At("work")
	teamworkPath = At("teamwork")
	teammatePath = At("teamwork", "teammate")
	subtaskPath  = At("teamwork", "subtask")
)

// makeRoomForTeamwork turns the input into a call of a tool that has the facts which it has just gained.
func (a *adjustment) makeRoomForTeamwork() {
	if !a.has(teamworkPath) {
		return
	}
	name := text(a.in, toolPath)
	switch tool := input.BuiltinNamed(name); {
	case a.gained(teammatePath):
		name = "delegate"
	case a.gained(subtaskPath) && !tool.NamesSubtask():
		name = "review_subtask"
	case a.gained(teamworkPath) && !tool.InTeamwork():
		name = "propose_memory"
	case !a.gained(teamworkPath):
		return
	}
	a.callBuiltin(name)
}

// fitTask gives a task its id, and each tool for teamwork the facts that it has.
func (a *adjustment) fitTask() {
	tool := input.BuiltinNamed(text(a.in, toolPath))
	called := text(a.in, kindPath) == string(input.KindTool) && text(a.in, originPath) == string(input.FromBuiltin)
	if called && tool.Name == "delegate" && a.changed(toolPath) { // without a task, all its limits would refuse at once
		a.setPresent(workPath, true)
	}
	if a.has(workPath) {
		a.setPresent(taskPath, true)
	}
	if a.setPresent(teamworkPath, called && tool.InTeamwork()); !a.has(teamworkPath) {
		return
	}
	if has := teammatePath.Get(a.in) != nil; !has && tool.Name == "delegate" {
		a.in, _ = Apply(a.in, Fill(teammatePath)...)
	} else if has && tool.Name != "delegate" {
		a.in, _ = Apply(a.in, Edit{Path: teammatePath})
	}
	if subtaskPath.Get(a.in) != nil && !tool.NamesSubtask() {
		a.in, _ = Apply(a.in, Edit{Path: subtaskPath})
	}
}
