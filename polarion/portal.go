package polarion

import (
	"fmt"
	"net/url"
	"strings"
)

// DocumentURL returns the address at which a person sees a document.
func (p Project) DocumentURL(name DocumentName) string {
	page := url.PathEscape(name.Name)
	if name.Space != DefaultSpace {
		page = url.PathEscape(name.Space) + "/" + page
	}
	return fmt.Sprintf("%s/#/project/%s/wiki/%s", p.client.server.base, url.PathEscape(p.ID), page)
}

// TokenPageURL returns the address at which a person makes a user's access tokens.
func (s *Server) TokenPageURL(user string) string {
	return s.base + "/#/user_tokens?id=" + strings.ReplaceAll(url.QueryEscape(user), "+", "%20")
}
