package mirror

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"remit/gateway/roster"
)

// withheld stands for a value that may well be a credential: a variable's, or the query of a URL.
const withheld = "WITHHELD"

func withoutQuery(url string) string {
	if address, _, hasQuery := strings.Cut(url, "?"); hasQuery {
		return address + "?" + withheld
	}
	return url
}

// fillIn puts back the withheld values that the gateway has, and asks for the rest.
func (e *Edits) fillIn(s *roster.Snapshot) {
	for i := range e.Team.Providers {
		p := &e.Team.Providers[i]
		var live string
		if at := slices.IndexFunc(s.Roster.Team.Providers, func(live roster.Provider) bool { return live.ID == p.ID }); at >= 0 {
			live = s.Roster.Team.Providers[at].URL
		}
		e.fillInURL("provider "+p.ID, &p.URL, live)
	}
	for i := range e.Team.Connections {
		c := &e.Team.Connections[i]
		live, _ := s.Connection(c.ID)
		live = cmp.Or(live, new(roster.Connection))
		e.fillInURL("connection "+c.ID, &c.URL, live.URL)
		e.fillInURL("connection "+c.ID, &c.Git, live.Git)
		e.fillInURL("connection "+c.ID, &c.GitHubAPI, live.GitHubAPI)
		for _, name := range slices.Sorted(maps.Keys(c.Env)) {
			if c.Env[name] != withheld {
				continue
			}
			if value, known := live.Env[name]; known {
				c.Env[name] = value
			} else {
				delete(c.Env, name)
				e.lacks("connection "+c.ID, "the variable "+name)
			}
		}
	}
}

// fillInURL never takes a query to another address.
func (e *Edits) fillInURL(entry string, url *string, live string) {
	if *url == withoutQuery(live) {
		*url = live
	} else if address, cut := strings.CutSuffix(*url, "?"+withheld); cut {
		*url = address
		e.lacks(entry, "the query of "+address)
	}
}

func (e *Edits) lacks(entry, what string) {
	e.Warnings = append(e.Warnings, fmt.Sprintf("%s is left without %s, which Polarion was never given; add it in the gateway", entry, what))
}
