package past

import (
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"remit/gateway/input"
)

// A window is how far back a share goes. Time passes in slots, and the current
// one is incomplete, so a call is kept for up to one slot longer than is said.
type window struct{ seconds, slots int64 }

var (
	lastHour = window{60, 60}
	lastDay  = window{3600, 24}
	forever  = window{math.MaxInt64, 0}
)

func (w window) slotOf(t time.Time) int64 { return t.Unix() / w.seconds }

type key struct {
	agent, project, task string
	window               window
}

// A share is the past of one task, or of one engagement.
type share struct {
	key

	mu      sync.Mutex
	slot    int64            // the current one
	calls   map[string]tally // by tool; nil until the ledger has been read
	sources map[source]int64 // with the slot of the last use
	hosts   int              // among the sources
	summary summary          // of the sources; zero once they have changed
}

// A tally counts a tool's calls in each slot that has any.
type tally []slotCalls

type slotCalls struct {
	slot  int64
	calls int
}

func (t tally) sum() (calls int) {
	for _, s := range t {
		calls += s.calls
	}
	return calls
}

func (t tally) find(slot int64) int {
	return slices.IndexFunc(t, func(s slotCalls) bool { return s.slot == slot })
}

// A source is where text can come from.
type source struct {
	system system
	name   string // of a connection or a host; "" for the hosts that are not listed
}

type system int

const (
	fromPolarion system = iota
	fromGit
	fromWeb
	fromConnection
)

func sourceOf(c *Call) (_ source, ok bool) {
	switch connection, _, prefixed := strings.Cut(c.Name, input.Separator); {
	case c.Kind == input.KindWeb:
		return source{fromWeb, c.Source}, true
	case c.Kind == input.KindGit:
		return source{system: fromGit}, true
	case c.Kind != input.KindTool:
		return source{fromConnection, c.Source}, true
	case prefixed:
		return source{fromConnection, connection}, true
	default:
		return source{system: fromPolarion}, input.BuiltinNamed(c.Name).InPolarion()
	}
}

// count adds a call in the current slot.
func (s *share) count(c *Call) place {
	s.countIn(c, s.slot)
	return place{s, s.slot}
}

func (s *share) countIn(c *Call, slot int64) {
	if c.Kind != input.KindTool {
		return
	}
	t := s.calls[c.Name]
	if i := t.find(slot); i >= 0 {
		t[i].calls++
	} else {
		s.calls[strings.Clone(c.Name)] = append(t, slotCalls{slot, 1}) // the name may be part of a large request
	}
}

func (s *share) uncount(tool string, slot int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.calls[tool]
	if i := t.find(slot); i >= 0 && t[i].calls > 0 {
		t[i].calls--
	}
	if t.sum() == 0 { // or names that an agent makes up would pile up
		delete(s.calls, tool)
	}
}

// mark notes where a call's answer comes from.
func (s *share) mark(c *Call, slot int64) {
	from, ok := sourceOf(c)
	if !ok || s.window == lastHour {
		return
	}
	last, known := s.sources[from]
	if !known && from.isHost() && s.hosts >= input.MaxWebsites {
		from.name = ""
		last, known = s.sources[from]
	}
	if known && last >= slot {
		return
	}
	from.name = strings.Clone(from.name)
	if s.sources[from], s.summary = slot, (summary{}); !known && from.isHost() {
		s.hosts++
	}
}

func (from source) isHost() bool { return from.system == fromWeb && from.name != "" }

// advance drops what has left the window. If the clock was set back, what
// seems to be in the future is taken to have happened just now.
func (s *share) advance(now time.Time) {
	slot := s.window.slotOf(now)
	if slot == s.slot || slot == s.slot-1 { // calls overtake each other
		return
	}
	s.slot, s.summary = slot, summary{}
	oldest := slot - s.window.slots
	for tool, t := range s.calls {
		for i := range t {
			t[i].slot = min(t[i].slot, slot)
		}
		s.calls[tool] = slices.DeleteFunc(t, func(c slotCalls) bool { return c.slot < oldest })
	}
	maps.DeleteFunc(s.calls, func(_ string, t tally) bool { return t.sum() == 0 })
	for from, last := range s.sources {
		if s.sources[from] = min(last, slot); last >= oldest {
			continue
		}
		if delete(s.sources, from); from.isHost() {
			s.hosts--
		}
	}
}

// A summary is shared between calls, and never changed.
type summary struct {
	systems  *input.Systems
	websites *input.Websites
}

func (s *share) described() summary {
	if s.summary.systems != nil {
		return s.summary
	}
	systems, websites := new(input.Systems), new(input.Websites)
	for from := range s.sources {
		switch from.system {
		case fromPolarion:
			systems.Polarion = true
		case fromGit:
			systems.Git = true
		case fromConnection:
			systems.Connections = append(systems.Connections, from.name)
		case fromWeb:
			if systems.Web = true; from.isHost() {
				websites.Hosts = append(websites.Hosts, from.name)
			} else {
				websites.More = true
			}
		}
	}
	slices.Sort(systems.Connections)
	slices.Sort(websites.Hosts)
	s.summary = summary{systems, websites}
	return s.summary
}
