package records

import (
	"html/template"
	"io"
	"net/http"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/plain"
	"remit/gateway/wire"
)

// What is larger is a download, or is left to the item's own page.
const (
	maxShownInput   = 64 << 10
	maxShownChanges = 20
	maxShownValue   = 8000
)

type decisionPage struct {
	*ops.Decision
	MoreChanges       int
	InputFits         bool
	Args              jsontext.Value // unless its changes say it better
	Story             []wire.Entry   // of its held call, oldest first
	MaySeeTask        bool
	MaySeeRules       bool
	MayReadTranscript bool
}

func decisionID(v *frame.Visit) (int64, error) {
	id, err := strconv.ParseInt(v.PathValue("id"), 10, 64)
	if err != nil {
		return 0, frame.Fail(http.StatusNotFound, "A decision's id is a number.")
	}
	return id, nil
}

func decision(v *frame.Visit) (*decisionPage, error) {
	id, err := decisionID(v)
	if err != nil {
		return nil, err
	}
	d, err := v.Decision(v.Context(), id)
	if err != nil {
		return nil, err
	}
	p := &decisionPage{
		Decision: d, MoreChanges: max(len(d.Changes)-maxShownChanges, 0), InputFits: len(d.Input) <= maxShownInput,
		MaySeeTask: d.Task != "" && v.MayOnTask(v.Context(), "read", d.Task), MaySeeRules: v.May(v.Context(), "policy.read", ""),
	}
	p.MayReadTranscript = d.Run != "" && v.MayOnEngagement(v.Context(), "transcript.read", d.Actor, d.Project)
	d.Changes = d.Changes[:len(d.Changes)-p.MoreChanges]
	if p.InputFits && len(d.Changes) == 0 {
		p.Args = argsIn(d.Input)
	}
	if chooseProject(v, d.Project); d.Outcome == "running" || d.HeldID != "" {
		v.Watch(ops.Interest{Project: v.Project, Task: d.Task, Calls: true})
	}
	if d.HeldID != "" {
		p.Story, err = v.Entries(v.Context(), wire.LedgerFilter{Project: d.Project, HeldID: d.HeldID}, pageSize)
		slices.Reverse(p.Story)
	}
	return p, err
}

func argsIn(input jsontext.Value) jsontext.Value {
	var in struct {
		Args jsontext.Value `json:"args"`
	}
	if json.Unmarshal(input, &in) != nil || string(in.Args) == "{}" {
		return nil
	}
	return in.Args
}

func decisionInput(v *frame.Visit) (frame.File, error) {
	id, err := decisionID(v)
	if err != nil {
		return frame.File{}, err
	}
	entry, err := v.Entry(v.Context(), id)
	if err != nil {
		return frame.File{}, err
	} else if entry.Input == nil {
		return frame.File{}, frame.Fail(http.StatusNotFound, "This decision's input is no longer stored.")
	}
	return whole("remit-decision-"+entry.ID+"-input.json", "application/json", string(entry.Input)), nil
}

func whole(name, mediaType, content string) frame.File {
	return frame.File{Name: name, Type: mediaType, Write: func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	}}
}

// showChange shows an old value struck out and a new one marked, or for longer texts the lines that differ.
func showChange(c wire.Change) template.HTML {
	const short = 200
	before, after := plain.Shorten(c.Old, maxShownValue), plain.Shorten(c.New, maxShownValue)
	var shown template.HTML
	switch {
	case before == "":
		shown = frame.Text(after)
	case len(before)+len(after) <= short:
		shown = "<del>" + frame.Text(before) + "</del> <ins>" + frame.Text(after) + "</ins>"
	default:
		shown = frame.Diff(before+"\n", after+"\n")
	}
	if before != c.Old || after != c.New {
		shown += `<p class="muted small">Only the start of this long text is shown.</p>`
	}
	return shown
}
