package items

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"remit/gateway/plain"
	"remit/polarion"
)

// A mistake is something wrong with a call itself, which trying again would not mend.
type mistake struct{ error }

func (m mistake) Unwrap() error { return m.error }

func mistaken(format string, args ...any) error { return mistake{fmt.Errorf(format, args...)} }

func isMistake(err error) bool {
	_, is := errors.AsType[mistake](err)
	return is || errors.Is(err, polarion.ErrNotFound)
}

// notOneOf is the mistake of a name that is not among those allowed.
func notOneOf(what, name string, allowed []string) error {
	hint := ""
	if nearest := plain.Nearest(name, allowed); nearest != "" {
		hint = fmt.Sprintf("did you mean %s? ", nearest)
	}
	return mistaken("%.100q is not %s; %suse one of: %s", name, what, hint, list(allowed))
}

// choose returns the option with exactly that id. To take its name too, or
// another letter case, would let a call past a rule that looks for the id.
func choose(what, id string, options []polarion.Option) (polarion.Option, error) {
	if i := slices.IndexFunc(options, func(o polarion.Option) bool { return o.ID == id && !o.Hidden }); i >= 0 {
		return options[i], nil
	}
	return polarion.Option{}, notOneOf(what, id, idsOf(options))
}

func idsOf(options []polarion.Option) (ids []string) {
	for _, o := range options {
		if !o.Hidden {
			ids = append(ids, o.ID)
		}
	}
	return ids
}

// list joins names, and says so if it leaves some out.
func list(names []string) string {
	const most = 200
	switch {
	case len(names) == 0:
		return "(none)"
	case len(names) > most:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	default:
		return strings.Join(names, ", ")
	}
}

// checkText fails for text that XML, in which Polarion keeps it, cannot hold.
func checkText(what, text string) error {
	if i := strings.IndexFunc(text, func(r rune) bool {
		return unicode.IsControl(r) && !strings.ContainsRune("\t\r\n", r) || r == 0xFFFE || r == 0xFFFF
	}); i >= 0 {
		return mistaken("%s has a control character at %.20q; remove it", what, text[i:])
	}
	return nil
}

// checkLine is checkText for what must be one line, and not blank.
func checkLine(what, text string) error {
	switch {
	case strings.TrimSpace(text) == "":
		return mistaken("%s cannot be empty", what)
	case strings.ContainsAny(text, "\r\n"):
		return mistaken("%s must be one line", what)
	default:
		return checkText(what, text)
	}
}

func checkDistinct(names []string) error {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if seen[name] {
			return mistaken("%.100q is named twice", name)
		}
		seen[name] = true
	}
	return nil
}

func notSetUp(project, what string) error {
	return mistaken("%s lacks %s; an administrator adds it with: remit polarion setup", project, what)
}
