package admin

import (
	"net/http"

	"remit/gateway/console/frame"
	"remit/gateway/oauth"
	"remit/gateway/roster"
)

// The way out to the authorisation server is a link, since the content policy lets no
// form lead to another site. Both it and the way back need a ticket of the person's session.
var oauthRoutes = []frame.Route{
	frame.Reply(connections.Path+"/{id}/oauth", "authorise", proposeSignIn),
	frame.Handle("GET "+connections.Path+"/{id}/oauth/go", goToIssuer),
	frame.Handle("GET "+connections.Path+"/{id}"+oauth.CallbackPath, comeBack),
	button(connections.Path+"/{id}/disconnect", "Disconnected. No agent can use it until it is authorised again.", func(v *frame.Visit, id string) error {
		return errOf(v.Disconnect(v.Context(), id))
	}),
}

type authorisePage struct {
	*oauth.SignIn
	Kind     kind
	ID, Path string
}

func proposeSignIn(v *frame.Visit, _ struct{}) (authorisePage, error) {
	id := v.PathValue("id")
	signIn, err := v.Authorise(v.Context(), id, v.Token.ID)
	return authorisePage{signIn, connections.kind, id, connections.pathOf(id)}, err
}

func goToIssuer(v *frame.Visit) error {
	address, err := v.GoToIssuer(v.Context(), v.PathValue("id"), v.Token.ID, v.URL.Query().Get("ticket"))
	if err == nil {
		http.Redirect(v.Writer, v.Request, address, http.StatusSeeOther)
	}
	return err
}

func comeBack(v *frame.Visit) error {
	id := v.PathValue("id")
	if err := v.FinishAuthorising(v.Context(), id, v.Token.ID, v.URL.Query()); err != nil {
		return err
	}
	return frame.Redirect(connections.pathOf(id))
}

func oauthForm(c *roster.Connection) group {
	o, had := orZero(c.OAuth), c.OAuth != nil
	keep := func() { // choosing no grant ends OAuth, but to leave it out of new settings is an error
		if c.OAuth = &o; o.Grant == "" && had {
			c.OAuth = nil
		}
	}
	return group{Title: "OAuth", Hint: "A change to the address, or to anything here but the secret, ends its authorisation.", Rare: true, Fields: []field{
		choice("oauth.grant", "Grant", &o.Grant, option{Label: "No OAuth"},
			option{Value: roster.GrantAuthorizationCode, Label: "A person signs in (authorisation code)"},
			option{Value: roster.GrantClientCredentials, Label: "The gateway's own account (client credentials)"}).then(keep),
		text("oauth.client_id", "Client ID", &o.ClientID).literal().then(keep).blank("The gateway registers itself"),
		text("oauth.client_secret", "Name of the client's secret", &o.ClientSecret).literal().then(keep).hint("A name of your choice, never the value. You set that after saving."),
		list("oauth.scopes", "Scopes", &o.Scopes).literal().then(keep).blank("The server's default").hint("Separate several with commas."),
		text("oauth.issuer", "Issuer", &o.Issuer).literal().then(keep).blank("The one that the server names").hint("The authorisation server. It is needed with a client's secret."),
		text("oauth.authorization_url", "Authorisation endpoint", &o.AuthorizationURL).literal().then(keep).blank("From the issuer's metadata"),
		text("oauth.token_url", "Token endpoint", &o.TokenURL).literal().then(keep).blank("From the issuer's metadata"),
	}}
}

func headersForm(c *roster.Connection) group {
	return group{Title: "Headers and certificates", Rare: true, Fields: []field{
		pairs("headers", "Headers", &c.Headers).hint("Name=value on each line. Whoever reads the roster sees these."),
		pairs("header_secrets", "Headers from secrets", &c.HeaderSecrets).hint("Name=name of the secret on each line, never the value."),
		text("ca", "Certificates to trust", &c.CA).as(areaControl).literal().hint("In PEM, beside those of the system. They count for its git host and authorisation server too."),
	}}
}
