package team

import (
	"slices"

	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/wire"
)

// A proposal is a memory with what the person may do about it.
type proposal struct {
	wire.Memory
	MayApprove, MayReject bool
}

// Rows is a height at which all that is to be approved is in sight, for a browser that does not fit a field to its text.
func (p proposal) Rows() int { return 2 + len(p.Text)/40 }

func proposalOf(v *frame.Visit, m wire.Memory) proposal {
	may := func(operation, from string) bool {
		return m.Status != from && v.MayOnEngagement(v.Context(), operation, m.Agent, m.Project)
	}
	return proposal{m, may("memory.approve", wire.MemoryApproved), may("memory.reject", wire.MemoryRejected)}
}

func proposalsFrom(v *frame.Visit, t *wire.Task) (proposals []proposal, _ error) {
	if !v.May(v.Context(), "memory.read", t.Project) {
		return nil, nil
	}
	proposed, err := v.Memories(v.Context(), wire.MemoryFilter{Project: t.Project, Status: wire.MemoryProposed})
	for _, m := range proposed {
		if m.Task == t.ID {
			proposals = append(proposals, proposalOf(v, m))
		}
	}
	return proposals, err
}

type memoryList struct {
	wire.MemoryFilter
	Tabs     []memoryTab
	Memories []proposal
	pager
}

type memoryTab struct{ Status, Label string }

func listMemories(v *frame.Visit) (*memoryList, error) {
	f, err := frame.Query[wire.MemoryFilter](v)
	if err != nil {
		return nil, err
	}
	if v.Project = f.Project; f.Status == "" {
		f.Status = wire.MemoryApproved
	}
	v.Watch(ops.Interest{Project: f.Project})
	found, err := v.Memories(v.Context(), f)
	list := &memoryList{MemoryFilter: f, Tabs: []memoryTab{{wire.MemoryApproved, "In use"}, {wire.MemoryProposed, "Proposed"}, {wire.MemoryRejected, "Rejected"}}}
	slices.Reverse(found)
	found, list.pager = within(windowOf(v, "skip", 25), found)
	for _, m := range found {
		list.Memories = append(list.Memories, proposalOf(v, m))
	}
	return list, err
}

type memoryApproval struct {
	Seen string `form:"seen,required"`
	Text string `form:"text,required,prose"`
	For  string
}

func approveMemory(v *frame.Visit, f memoryApproval) (frame.Done, error) {
	_, err := v.DecideMemory(v.Context(), v.PathValue("id"), ops.MemoryDecision{Approve: true, Seen: f.Seen, MemoryEdit: wire.MemoryEdit{Text: f.Text, For: f.For}})
	return frame.Done{Notice: "The memory is approved, and is given from the next run on."}, frame.At("text", err)
}

type memoryRejection struct {
	Seen string `form:"seen,required"`
}

func rejectMemory(v *frame.Visit, f memoryRejection) (frame.Done, error) {
	_, err := v.DecideMemory(v.Context(), v.PathValue("id"), ops.MemoryDecision{Seen: f.Seen})
	return frame.Done{Notice: "No agent is given that memory."}, err
}
