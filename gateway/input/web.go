package input

import "remit/gateway/roster"

// Web describes a request to a website.
type Web struct {
	Method   string   `json:"method" doc:"The HTTP method."`
	URL      string   `json:"url" doc:"The whole URL, as it would be sent."`
	Websites []string `json:"websites" doc:"The websites that the engagement lists."`
}

func web(s *roster.Snapshot, caller Caller, given *Web) *Web {
	if given == nil {
		return nil
	}
	w := *given
	if e, _ := s.Engagement(caller.Agent, caller.Project); e != nil {
		w.Websites = e.Websites
	}
	return &w
}
