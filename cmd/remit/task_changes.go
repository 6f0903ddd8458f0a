package main

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"remit/gateway/client"
	"remit/gateway/plain"
	"remit/gateway/wire"
)

// A changeSet is a task's pending calls, under a digest that names all of them.
type changeSet struct {
	wire.ChangeSet

	Digest string `json:"digest"`
}

func fetchChangeSet(in invocation, c *client.Client) (changeSet, error) {
	set, err := c.ChangeSet(in, in.args[0])
	set.Held = slices.DeleteFunc(set.Held, func(h wire.Held) bool { return h.Status != "pending" })
	sum := sha256.New()
	for _, h := range set.Held {
		fmt.Fprintln(sum, h.ID, h.Digest)
	}
	return changeSet{set, hex.EncodeToString(sum.Sum(nil)[:12])}, err
}

func changeSetCommand() *cobra.Command {
	return online("changes ID", "Show a task's held calls together, with old and new values", func(in invocation, c *client.Client) error {
		set, err := fetchChangeSet(in, c)
		if err != nil {
			return err
		}
		return in.show(set, func() { set.print(in.printer) })
	})
}

func (set changeSet) print(p *printer) {
	if len(set.Held) == 0 {
		p.note("Task %s has no pending changes.", set.ID)
		return
	}
	p.line("Task %s has %s, to run in this order.", set.ID, plain.Count(len(set.Held), "held call"))
	var steps []string
	for _, h := range set.Held {
		p.write("\n")
		p.fields(slices.Concat([]string{"Held call", h.ID, "Tool", h.Tool}, approvalFields(h.Findings, h.Approvals), []string{"The agent says", h.Reason})...)
		if printChanges(p, "Changes", h.Changes); len(h.Changes) == 0 {
			p.document("Arguments", h.Args)
		}
		if addsImages(h) {
			steps = append(steps, "remit held show "+h.ID+" --images DIR")
		}
	}
	p.write("\n")
	printNext(p, append(steps, onTask("decide", set.ID, "--digest %s --approve all [--deny HELD=NOTE]", set.Digest)))
}

// A verdict is what a person typed about a change set.
type verdict struct {
	approve, deny []string
	digest        string
}

// theRest stands for the held calls that a verdict does not name.
const theRest = "all"

func decideCommand() *cobra.Command {
	var v verdict
	var w waiting
	cmd := online("decide ID", "Approve and deny a task's held calls in one step", func(in invocation, c *client.Client) error {
		set, err := fetchChangeSet(in, c)
		if err != nil {
			return err
		}
		decisions, err := v.on(set)
		if err != nil {
			return err
		}
		decided, err := c.ReviewChanges(in, set.ID, decisions...)
		if err != nil {
			return err
		}
		return showDecided(in, c, decided, w)
	})
	cmd.Flags().StringSliceVar(&v.approve, "approve", nil, "approve and run the held calls with these `ids`; all means those that are not denied")
	cmd.Flags().StringArrayVar(&v.deny, "deny", nil, "deny one, as `HELD=NOTE`; all=NOTE denies those that are not approved; may be repeated")
	cmd.Flags().StringVar(&v.digest, "digest", "", "decide only if the change set has this digest")
	w.addFlags(cmd.Flags())
	return cmd
}

// notes returns each denial's note, and "" for each approval, by what was named.
func (v verdict) notes() (map[string]string, error) {
	notes := map[string]string{}
	for _, id := range v.approve {
		notes[strings.TrimSpace(id)] = ""
	}
	for _, denial := range v.deny {
		id, note, _ := strings.Cut(denial, "=")
		if _, twice := notes[id]; twice {
			return nil, fmt.Errorf("%.40q is decided twice", id)
		} else if notes[id] = strings.TrimSpace(note); notes[id] == "" {
			return nil, errors.New("a denial needs a note for the agent: --deny HELD=NOTE")
		}
	}
	if len(notes) == 0 {
		return nil, errors.New("say what you decide: --approve all, --approve HELD or --deny HELD=NOTE")
	}
	return notes, nil
}

func (v verdict) on(set changeSet) (decisions []wire.HeldDecision, _ error) {
	notes, err := v.notes()
	switch {
	case err != nil:
		return nil, err
	case len(set.Held) == 0:
		return nil, fmt.Errorf("task %s has no pending changes", set.ID)
	case v.digest != "" && v.digest != set.Digest:
		return nil, fmt.Errorf("the change set is not the one that was shown, so nothing is decided; look again with remit task changes %s", set.ID)
	}
	for id := range notes { // a slip in a denied id must not leave that call to --approve all
		if id != theRest && !slices.ContainsFunc(set.Held, func(h wire.Held) bool { return h.ID == id }) {
			return nil, fmt.Errorf("%.40q is not one of the task's pending calls, so nothing is decided", id)
		}
	}
	for _, h := range set.Held {
		note, decided := notes[h.ID]
		if !decided {
			note, decided = notes[theRest]
		}
		if note != "" {
			decisions = append(decisions, wire.HeldDecision{ID: h.ID, Note: note})
		} else if decided {
			decisions = append(decisions, wire.HeldDecision{ID: h.ID, Digest: h.Digest})
		}
	}
	return decisions, nil
}

// showDecided waits only if all went as decided, so that a call that did not run is not scrolled away.
func showDecided(in invocation, c *client.Client, decided wire.ChangeSet, w waiting) error {
	lines := [][]string{strings.Fields("ID STATUS TOOL TARGETS NOTE")}
	ok := true
	for _, h := range decided.Held {
		lines = append(lines, []string{h.ID, h.Status, h.Tool, brief(join(h.Targets)), strings.ReplaceAll(h.Note, "\n", " ")})
		ok = ok && (h.Status == "denied" || approvalWorked(h))
	}
	if !ok || !w.asked() {
		return cmp.Or(in.show(decided, func() {
			in.columns(lines)
			printNext(in.printer, []string{onTask("wait", decided.ID, "")})
		}), passes(ok))
	}
	if !in.asJSON {
		in.columns(lines)
	}
	return w.followID(in, c, decided.ID)
}
