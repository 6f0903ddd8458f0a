package changes

import (
	"bytes"
	"encoding/base64"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/console/frame"
	"remit/gateway/plain"
)

// A leaf is a value within a call's arguments that has none within it.
type leaf struct {
	At     jsontext.Pointer
	Value  string // a text itself, and anything else as JSON
	IsText bool
}

// Name is the leaf's place without the first slash.
func (l leaf) Name() string { return strings.TrimPrefix(string(l.At), "/") }

const (
	maxLeaves = 500
	maxNames  = 32 << 10 // bytes, of all their places together
)

// leavesOf returns the first leaves of some arguments in order, and whether those are all.
func leavesOf(args []byte) (leaves []leaf, all bool) {
	dec, names := jsontext.NewDecoder(bytes.NewBuffer(args)), 0
	for previous := jsontext.Kind(0); ; {
		token, err := dec.ReadToken()
		if err != nil { // the end, since the arguments are valid
			return leaves, true
		}
		kind, l := token.Kind(), leaf{Value: token.String(), IsText: token.Kind() == '"'}
		within, n := dec.StackIndex(dec.StackDepth())
		empty := previous == '{' && kind == '}' || previous == '[' && kind == ']'
		if empty {
			l.Value = previous.String() + l.Value
		}
		if previous = kind; dec.StackDepth() == 0 || !empty && strings.ContainsRune("{}[]", rune(kind)) || l.IsText && within == '{' && n%2 == 1 {
			continue
		}
		l.At = dec.StackPointer()
		if names += len(l.At); len(leaves) == maxLeaves || names > maxNames {
			return leaves, false
		}
		leaves = append(leaves, l)
	}
}

// beside returns the first text with one of those names in the same object as l.
func (l leaf) beside(leaves []leaf, names ...string) (leaf, bool) {
	i := slices.IndexFunc(leaves, func(other leaf) bool {
		return other.IsText && other.At.Parent() == l.At.Parent() && slices.Contains(names, other.At.LastToken())
	})
	if i < 0 {
		return leaf{}, false
	}
	return leaves[i], true
}

// An argument is a leaf in the form that suits it.
type argument struct {
	Name    string
	Value   template.HTML
	Literal bool   // a number, true, null and so on
	Caption string // of a file
	Image   string // its address
}

// present goes by the names that MCP servers commonly give to a file, a patch and a replacement.
func (c *call) present(leaves []leaf) (arguments []argument) {
	for _, l := range leaves {
		a, name := argument{Name: l.Name(), Literal: !l.IsText || l.Value == ""}, l.At.LastToken()
		switch {
		case !l.IsText:
			a.Value = c.room.text(l.Value)
		case l.Value == "":
			a.Value = `""`
		case isImage(l.Value):
			a.Image, a.Value = frame.Address("/held/"+c.ID+"/image", "argument", string(l.At)), inline(c.room.text(l.Value))
		case name == "patch" || name == "diff":
			text, rest := c.room.take(l.Value)
			a.Value = frame.Patch(text) + rest
		default:
			a.Caption, a.Value = c.presentText(l, leaves)
		}
		arguments = append(arguments, a)
	}
	return arguments
}

func (c *call) presentText(l leaf, leaves []leaf) (caption string, _ template.HTML) {
	name := l.At.LastToken()
	if rest, isNew := strings.CutPrefix(name, "new"); isNew {
		if old, found := l.beside(leaves, "old"+rest); found {
			return "Compared with old" + rest, inline(c.room.words(old.Value, l.Value))
		}
	}
	if name == "content" {
		if path, found := l.beside(leaves, "path", "file_path", "filename"); found {
			text, rest := c.room.take(l.Value)
			return "All of " + plain.Shorten(path.Value, 200) + ". What it may replace is not known.", frame.Diff("", text) + rest
		}
	}
	return "", inline(c.room.text(l.Value))
}

func inline(text template.HTML) template.HTML { return `<bdi class="text">` + text + `</bdi>` }

// imageTypes are those that a browser shows without running anything.
var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// isImage looks only at the start of a text.
func isImage(text string) bool {
	const enough = 128
	start := decodeImage(text[:min(len(text), enough)])
	return slices.Contains(imageTypes, http.DetectContentType(start))
}

// decodeImage returns what there is of Base64 at the start of a text or of a data URL.
func decodeImage(text string) []byte {
	if strings.HasPrefix(text, "data:") {
		_, text, _ = strings.Cut(text, ";base64,")
	}
	data, _ := base64.StdEncoding.DecodeString(text) // it returns what it could read
	return data
}

var proseNames = strings.Fields("body comment description heading headline introduction message summary text title value")

// wordingIn returns the texts that a form offers to edit: those that people write, and that a text area sends back unchanged.
func wordingIn(leaves []leaf) (editable []leaf) {
	size := 0
	for _, l := range leaves {
		isProse := slices.Contains(proseNames, l.At.LastToken()) || strings.HasPrefix(l.Name(), "fields/") || strings.HasPrefix(l.Name(), "steps/")
		if l.IsText && isProse && size+len(l.Value) <= textRoom && !strings.ContainsAny(l.Value, "\r\x00") && plain.Line(l.Name()) == l.Name() {
			editable, size = append(editable, l), size+len(l.Value)
		}
	}
	return editable
}
