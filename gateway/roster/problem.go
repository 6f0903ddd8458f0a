package roster

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Problem is one thing that is wrong with a team. File is empty if the team
// came from no file, and Line is 0 if no one line is at fault.
type Problem struct {
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitzero"`
	Message string `json:"message"`
}

// String gives the problem as editors expect it: "team.yaml:12: message".
func (p Problem) String() string {
	switch {
	case p.Line > 0:
		return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Message)
	case p.File != "":
		return p.File + ": " + p.Message
	}
	return p.Message
}

// Problems is everything that is wrong with a team, in line order.
type Problems []Problem //nolint:errname // callers range over it, so it is named for what it holds

// Error gives each problem a line.
func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// A report collects the problems of one file.
type report struct {
	file     string
	problems Problems
	seen     map[Problem]bool // aliases can lead to one mistake many times
	faults   []FieldError     // what the checks found, for a form to place
}

func newReport(file string) *report { return &report{file: file, seen: map[Problem]bool{}} }

func (r *report) add(line int, message string) {
	if p := (Problem{r.file, line, message}); !r.seen[p] {
		r.seen[p] = true
		r.problems = append(r.problems, p)
	}
}

func (r *report) err() error {
	if len(r.problems) == 0 {
		return nil
	}
	slices.SortStableFunc(r.problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	return r.problems
}

// A position says where a value was written. Nil means nowhere.
type position struct {
	line       int
	unreadable bool                 // already reported, so checks keep quiet about it
	inside     map[string]*position // by key, or by index in a list
}

func (p *position) add(name string, line int) *position {
	if p.inside == nil {
		p.inside = map[string]*position{}
	}
	p.inside[name] = &position{line: line}
	return p.inside[name]
}

// find returns the position of a member. One that was not written is put where
// its container is.
func (p *position) find(name string) *position {
	if p == nil {
		return nil
	}
	if inner, ok := p.inside[name]; ok {
		return inner
	}
	return &position{line: p.line, unreadable: p.unreadable}
}

func (p *position) lineOf(path ...string) int {
	if p == nil {
		return 0
	}
	for _, name := range path {
		p = p.find(name)
	}
	return p.line
}

// A place is the entry or field that a check is looking at.
type place struct {
	report *report
	pos    *position
	entry  string
	field  string // dotted; empty for the whole entry
}

func (r *report) at(e located) place { return place{report: r, pos: e.pos, entry: e.key().String()} }

func (p place) in(name string) place {
	if p.field != "" {
		p.field += "."
	}
	p.field += word(clip(name))
	p.pos = p.pos.find(name)
	return p
}

func (p place) item(i int) place {
	p.pos = p.pos.find(strconv.Itoa(i))
	return p
}

func (p place) unreadable() bool { return p.pos != nil && p.pos.unreadable }

func (p place) errorf(format string, args ...any) {
	if p.unreadable() {
		return
	}
	fault := FieldError{p.entry, p.field, fmt.Sprintf(format, args...)}
	p.report.faults = append(p.report.faults, fault)
	p.report.add(p.pos.lineOf(), fault.Error())
}

// FieldError is what is wrong with one field of an entry.
type FieldError struct {
	Entry  string // as [Name] gives it
	Field  string // such as tools.merge.policy; empty for the whole entry
	Reason string
}

func (e FieldError) Error() string {
	if e.Field == "" {
		return e.Entry + ": " + e.Reason
	}
	return e.Entry + ": " + e.Field + ": " + e.Reason
}
