package draft

import "remit/gateway/input"

var (
	contentPath = At("content")
	usePath     = At("content", "operation")
	namePath    = At("content", "name")
	foldedPath  = At("content", "folded")
)

// fitContent makes a name agree with its folded form, and gives one to all but a list.
func (a *adjustment) fitContent() {
	if !a.has(contentPath) {
		return
	}
	if a.changed(foldedPath) && !a.changed(namePath) {
		a.set(namePath, text(a.in, foldedPath))
	}
	list, named := text(a.in, usePath) == string(input.UseList), text(a.in, namePath) != ""
	switch chosen := a.changed(usePath) && !a.cameOrWent(contentPath); {
	case list && named && chosen:
		a.set(namePath, "")
	case list && named:
		a.set(usePath, string(input.UseRead))
	case !list && !named:
		a.set(namePath, "name")
	}
	a.set(foldedPath, input.Fold(text(a.in, namePath)))
}
