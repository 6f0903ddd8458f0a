package reload

import (
	"remit/gateway/policy/source"
	"remit/gateway/wire"
)

// Source returns the source that is followed. It is nil for the stock bundle, and if there is none.
func (r *Reloader) Source() *source.Source { return r.source }

// Failure returns why the source's bundle is not in force, or nil. Just after
// a start, a slow source has yet to be heard from, and that is not known.
func (r *Reloader) Failure() (_ *wire.LoadFailure, known bool) {
	known = r.source == nil || r.heard.Load()
	return r.failure.Load(), known
}
