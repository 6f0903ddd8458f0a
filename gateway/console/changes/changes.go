// Package changes shows what an agent's held calls would do, and takes a person's decision on them.
//
// A page has limited room, and says so wherever a text did not fit. All of a call is one link away.
package changes

import (
	"embed"
	"fmt"
	"html/template"
	"slices"

	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/store"
	"remit/gateway/wire"
)

//go:embed templates/* assets/*
var files embed.FS

// formLimit has room for all the wording that a page offers to edit, percent-encoded.
const formLimit = 8 << 20

// Section is this package's part of the console.
var Section = frame.Section{
	Files: files, Lends: true,
	Routes: []frame.Route{
		frame.Page("/held/{id}", "held", heldPage),
		frame.Download("/held/{id}/whole", whole),
		frame.Download("/held/{id}/image", image),
		frame.Action("/held/{id}/approve", approve).Limit(formLimit),
		frame.Action("/held/{id}/always", always).Limit(formLimit),
		frame.Action("/held/{id}/deny", deny).Limit(formLimit),
		frame.Action("/held/{id}/acknowledge", acknowledge),
		frame.Page("/tasks/{id}/changes", "changes", setPage),
		frame.Action("/tasks/{id}/changes", review).Limit(formLimit),
		frame.Action("/tasks/{id}/changes/deny", denyAll).Limit(formLimit),
	},
}

// Held returns the decision box for one held call, for another section's page.
func Held(v *frame.Visit, id string) (template.HTML, error) {
	box, err := loadHeld(v, id)
	if err != nil {
		return "", err
	}
	return v.Fragment("held-box", box)
}

// Set returns the decision box for a task's open held calls, for another section's page. It is "" if there are none.
func Set(v *frame.Visit, task string) (template.HTML, error) {
	box, err := loadSet(v, task)
	if err != nil || len(box.Calls) == 0 {
		return "", err
	}
	return v.Fragment("set-box", box)
}

type heldBox struct {
	*call
	Sheets []*sheet
	InTask bool // whether it has a task that the person may see
}

func loadHeld(v *frame.Visit, id string) (*heldBox, error) {
	c, err := loadCall(v, id)
	if err != nil {
		return nil, err
	}
	return &heldBox{call: c, Sheets: layOut([]*call{c})}, nil
}

func heldPage(v *frame.Visit) (*heldBox, error) {
	box, err := loadHeld(v, v.PathValue("id"))
	if err != nil {
		return nil, err
	}
	v.Project, box.InTask = box.Project, box.Task != "" && v.MayOnTask(v.Context(), "read", box.Task)
	watch(v)
	return box, nil
}

// watch follows the page's project, or for someone who may decide but not see its team, whatever is theirs.
func watch(v *frame.Visit) {
	if v.May(v.Context(), "team.read", v.Project) {
		v.Watch(ops.Interest{Project: v.Project})
	} else {
		v.Watch(ops.Interest{})
	}
}

// A set's box shows its first calls, up to any of these. The rest follow once those are decided.
const (
	setCalls     = 40
	setShown     = 256 << 10
	setArguments = 2 << 20
	setDecided   = 50 // the latest, on its own page
)

type setBox struct {
	Task    *wire.Task
	Calls   []*call
	Sheets  []*sheet
	Later   int // calls that did not fit
	Open    int // calls here that the person may approve
	MayDeny bool
	Version string

	decided []string
	Decided []*wire.Held
}

func loadSet(v *frame.Visit, task string) (_ *setBox, err error) {
	box := new(setBox)
	if box.Task, box.decided, err = v.TaskChanges(v.Context(), task); err != nil {
		return nil, err
	}
	var versions []byte
	shown, arguments := 0, 0
	for _, id := range box.Task.Held {
		if len(box.Calls) == setCalls || shown > setShown || arguments > setArguments {
			break
		}
		c, err := loadCall(v, id)
		if err != nil {
			return nil, err
		}
		box.Calls, shown, arguments = append(box.Calls, c), shown+c.room.used, arguments+len(c.Args)
		c.Number, c.InSet, versions = len(box.Calls), true, fmt.Append(versions, c.ID, c.Version())
		if box.MayDeny = box.MayDeny || c.MayDeny; c.MayApprove {
			box.Open++
		}
	}
	for _, c := range box.Calls {
		c.Ticks = box.Open > 1 && c.MayApprove
	}
	box.Sheets, box.Later, box.Version = layOut(box.Calls), len(box.Task.Held)-len(box.Calls), store.Digest(versions)
	return box, nil
}

func setPage(v *frame.Visit) (*setBox, error) {
	box, err := loadSet(v, v.PathValue("id"))
	if err != nil {
		return nil, err
	}
	v.Project = box.Task.Project
	watch(v)
	for _, id := range slices.Backward(box.decided[max(len(box.decided)-setDecided, 0):]) {
		held, err := v.HeldBrief(v.Context(), id)
		if err != nil {
			return nil, err
		}
		box.Decided = append(box.Decided, held)
	}
	return box, nil
}
