package admin

import (
	"strings"

	"remit/gateway/console/frame"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

var restoreRoutes = []frame.Route{
	frame.Page("/admin/restore", "restore", showRestore),
	frame.Action("/admin/restore", confirmRestore),
}

type restorePage struct {
	*wire.Recovery
	MayConfirm bool
}

func showRestore(v *frame.Visit) (restorePage, error) {
	r, err := v.Recovery(v.Context())
	return restorePage{r, v.May(v.Context(), "restore.confirm", "")}, err
}

type confirmation struct {
	Roster int64
	Spend  map[string]string
}

func confirmRestore(v *frame.Visit, f confirmation) (_ frame.Done, err error) {
	c := wire.Confirmation{Roster: f.Roster, Spend: map[string]roster.USD{}}
	for id, total := range f.Spend {
		if c.Spend[id], err = roster.ParseUSD(strings.TrimSpace(total)); err != nil {
			return frame.Done{}, frame.Invalid("spend."+id, "%s", err)
		}
	}
	return frame.Done{Notice: "The restore is confirmed. Agents can work again, once they have new tokens."}, errOf(v.ConfirmRestore(v.Context(), c))
}
