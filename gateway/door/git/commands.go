package git

import (
	"crypto"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-git/go-git/v5/plumbing"

	"remit/gateway/input"
)

// What one push may name.
const (
	maxRefs    = 100
	maxRefName = 255
)

const (
	reportStatus = "report-status"
	sideband     = "side-band-64k"
	sha256Format = "object-format=sha256"
)

// pushOffers are the host's capabilities that git gets to see, and pushWishes those of git's that
// the host does. Push options and certificates are in neither: they would reach its hooks unjudged.
var (
	pushOffers = []string{reportStatus, sideband, "atomic", "quiet", "object-format", "delete-refs", "no-thin", "ofs-delta"}
	pushWishes = []string{reportStatus, sideband, "atomic", "quiet", "object-format=sha1", sha256Format}
)

var errUnjudged = errors.New("push options and signed pushes are not passed on")

// commands is the part of a push that comes before its pack.
type commands struct {
	refs   []input.Ref
	wishes capabilities
}

// read reads up to the pack. After an error, c has what could be made out.
func (c *commands) read(in packets) error {
	for {
		p, err := in.more()
		if err != nil || p.isFlush() {
			return err
		}
		line := p.line()
		// These say where a shallow clone's history ends. They are left out, since the
		// host either has what came before, or must not take its own history to end there.
		if id, ok := strings.CutPrefix(line, "shallow "); ok && c.refs == nil && (isID(id, crypto.SHA1) || isID(id, crypto.SHA256)) {
			continue
		}
		if c.refs == nil {
			if line, err = c.readWishes(line); err != nil {
				return err
			}
		}
		if err := c.add(line); err != nil {
			return err
		}
	}
}

func (c *commands) readWishes(first string) (command string, _ error) {
	command, list, _ := strings.Cut(first, "\x00")
	wishes := capabilities(strings.Fields(list))
	c.wishes = slices.DeleteFunc(slices.Clone(pushWishes), func(wish string) bool { return !wishes.has(wish) })
	switch {
	case command == "push-cert" || wishes.has("push-options"):
		return "", errUnjudged
	case !wishes.has(reportStatus):
		return "", errors.New("a push must ask for " + reportStatus + ", or its outcome could not be recorded")
	}
	return command, nil
}

func (c *commands) add(line string) error {
	fields := strings.SplitN(line, " ", 3)
	if len(fields) != 3 || !isID(fields[0], c.hash()) || !isID(fields[1], c.hash()) {
		return fmt.Errorf("%.200q is not two ids and a ref", line)
	}
	ref := input.Ref{Old: fields[0], New: fields[1], Name: fields[2], Change: input.RefUpdate, Discards: input.DiscardsUnknown}
	switch {
	case len(c.refs) == maxRefs:
		return fmt.Errorf("a push is limited to %d refs", maxRefs)
	case !isRefName(ref.Name):
		return fmt.Errorf("%.300q is not a ref's name: it must be one that git takes, of up to %d bytes, with no part that starts with a dash", ref.Name, maxRefName)
	case slices.ContainsFunc(c.refs, func(r input.Ref) bool { return r.Name == ref.Name }):
		return fmt.Errorf("it names %s twice", ref.Name)
	case isZero(ref.New):
		ref.Change = input.RefDelete
	case isZero(ref.Old): // the host sees to it that there is no such ref yet
		ref.Change, ref.Discards = input.RefCreate, input.DiscardsNothing
	}
	c.refs = append(c.refs, ref)
	return nil
}

func (c *commands) hash() crypto.Hash {
	if c.wishes.has(sha256Format) {
		return crypto.SHA256
	}
	return crypto.SHA1
}

// encode writes the commands anew, so that the host reads only what was judged.
func (c *commands) encode() (data []byte) {
	for i, ref := range c.refs {
		line := ref.Old + " " + ref.New + " " + ref.Name
		if i == 0 {
			line += "\x00 " + c.wishes.String()
		}
		data = appendPacket(data, line)
	}
	return append(data, flush...)
}

func isID(s string, h crypto.Hash) bool {
	return len(s) == 2*h.Size() && strings.Trim(s, "0123456789abcdef") == ""
}

func isZero(id string) bool { return strings.Trim(id, "0") == "" }

func isRefName(name string) bool {
	return len(name) <= maxRefName && utf8.ValidString(name) && strings.HasPrefix(name, "refs/") &&
		!strings.Contains(name, "/-") && plumbing.ReferenceName(name).Validate() == nil
}
