package input

// Past is what the caller did before this call. Only allowed calls count.
// Each part is there only if the bundle that judged the call reads it.
//
// Its "task" is the task at the top together with all the sub-tasks below it, over all
// their runs. For a caller with no task, it is the engagement's last day of such calls.
type Past struct {
	Read     *Systems    `json:"read,omitzero" doc:"The systems that have answered the task."`
	Websites *Websites   `json:"websites,omitzero" doc:"The websites that have."`
	SameTool *Calls      `json:"same_tool,omitzero" doc:"The earlier calls of this call's tool; none if it is not a tool call."`
	Tools    []ToolCalls `json:"tools,omitzero" doc:"The earlier calls of each tool that has had any, in order of name."`
}

// Systems says where text may have come from. A write counts too, since it is answered.
type Systems struct {
	Polarion    bool     `json:"polarion" doc:"Whether it has called a Polarion tool."`
	Git         bool     `json:"git" doc:"Whether it has fetched from a repository, or pushed to one."`
	Web         bool     `json:"web" doc:"Whether it has made a request to a website."`
	Connections []string `json:"connections" doc:"The connections whose tools, resources or prompts it has used, in order."`
}

// MaxWebsites limits [Websites.Hosts].
const MaxWebsites = 64

// Websites lists the hosts that requests went to.
type Websites struct {
	Hosts []string `json:"hosts" doc:"Up to 64 hosts, spelt as in web.host, in order."`
	More  bool     `json:"more" doc:"Whether there were others."`
}

// Calls counts the calls of a tool, with any that are being judged at this moment.
type Calls struct {
	Task int `json:"task" doc:"How many the task has made."`
	Hour int `json:"hour" doc:"How many the engagement has made in the last hour, in any task or none."`
}

// ToolCalls is [Calls] with the tool's name.
type ToolCalls struct {
	Name string `json:"name" doc:"The tool, as in input.tool."`
	Task int    `json:"task" doc:"How many calls of it the task has made."`
	Hour int    `json:"hour" doc:"How many the engagement has made in the last hour."`
}

// PastParts is a set of the parts of [Past].
type PastParts uint8

// The parts, in the order of their fields.
const (
	PastRead PastParts = 1 << iota
	PastWebsites
	PastSameTool
	PastTools

	WholePast = PastRead | PastWebsites | PastSameTool | PastTools
)

// NoPast returns the past of a caller who has done nothing yet.
func NoPast() *Past {
	return &Past{Read: &Systems{}, Websites: &Websites{}, SameTool: &Calls{}, Tools: []ToolCalls{}}
}

// HasPast reports whether calls of this kind leave a past, and are told of it.
func (k Kind) HasPast() bool {
	return k != KindOffer && k != KindModel && k != KindRun && k != KindPerson
}

// Has reports whether a past, which may be nil, has all of some parts.
func (p *Past) Has(parts PastParts) bool {
	if p == nil {
		return parts == 0
	}
	for i, has := range [...]bool{p.Read != nil, p.Websites != nil, p.SameTool != nil, p.Tools != nil} {
		if !has && parts&(1<<i) != 0 {
			return false
		}
	}
	return true
}
