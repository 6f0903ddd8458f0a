package admin

import (
	"slices"
	"strings"
	"time"

	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/store"
	"remit/gateway/wire"
)

const tokensPath = credentialsPath + "/tokens"

var tokenRoutes = []frame.Route{
	frame.Page(tokensPath, "tokens", listTokens),
	frame.Reply(tokensPath, "token", createToken),
	button(tokensPath+"/{id}/revoke", "Revoked.", func(v *frame.Visit, id string) error { return errOf(v.RevokeToken(v.Context(), id)) }),
}

type tokenFilter struct{ Person, Agent string }

// A tokenList is the tokens that are still valid, the newest first.
type tokenList struct {
	Rows      []tokenRow
	Pager     frame.Pager
	Holders   bool // whether they are of more than one
	MayRevoke bool
}

type tokenRow struct {
	wire.Token
	Purpose string
	Expiry  expiry
}

var purposes = map[store.Kind]string{
	"": "API token", store.KindSession: "Browser session", store.KindLogin: "Command line", store.KindPassword: "Password",
	store.KindInvite: "Password link", store.KindLink: "Sign-in link",
}

func (d *desk) validTokens(f tokenFilter) (rows []tokenRow, _ error) {
	tokens, err := d.v.Tokens(d.v.Context())
	for _, t := range slices.Backward(tokens) {
		if t.Status != "active" || f != (tokenFilter{}) && f != (tokenFilter{t.Person, t.Agent}) {
			continue
		}
		kind := store.Token{ID: t.ID}.Kind()
		row := tokenRow{t, purposes[kind], d.expiry(t.Expires)}
		// What is made to be brief, or comes back by signing in, needs no warning.
		row.Expiry.Soon = row.Expiry.Soon && kind == "" && t.Expires.Sub(t.Created) > wire.ExpiryWarning
		rows = append(rows, row)
	}
	return rows, err
}

// tokensOf returns nil for someone who may not list tokens.
func (d *desk) tokensOf(f tokenFilter) (*tokenList, error) {
	if !d.May("token.list") {
		return nil, nil
	}
	return d.tokenList(f)
}

func (d *desk) tokenList(f tokenFilter) (*tokenList, error) {
	rows, err := d.validTokens(f)
	list := &tokenList{Holders: f == tokenFilter{}, MayRevoke: d.May("token.revoke")}
	list.Rows, list.Pager = frame.Paged(d.v, rows)
	return list, err
}

type tokensPage struct {
	*desk
	Tokens *tokenList
}

func listTokens(v *frame.Visit) (p tokensPage, err error) {
	if p.desk, err = openDesk(v); err == nil {
		p.Tokens, err = p.tokenList(tokenFilter{})
	}
	return p, err
}

type tokenForm struct {
	wire.Holder
	Days int64
}

func createToken(v *frame.Visit, f tokenForm) (*wire.Token, error) {
	const day = 24 * time.Hour
	if most := int64(ops.MaxTokenLife / day); f.Days < 1 || f.Days > most {
		return nil, frame.Invalid("days", "give between 1 and %d days", most)
	}
	f.Runner = strings.TrimSpace(f.Runner)
	token, err := v.CreateToken(v.Context(), wire.NewToken{Holder: f.Holder, Seconds: f.Days * int64(day/time.Second)})
	return token, frame.At("runner", err)
}
