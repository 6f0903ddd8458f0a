//go:build !race

package console_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"remit/gateway/console/admin"
	"remit/gateway/console/agent"
	"remit/gateway/console/changes"
	ct "remit/gateway/console/consoletest"
	"remit/gateway/console/dom"
	"remit/gateway/console/frame"
	"remit/gateway/console/records"
	"remit/gateway/console/rules"
	"remit/gateway/console/signin"
	"remit/gateway/console/team"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

var decisions = flag.Int("decisions", 1_000_000, "how many decisions BenchmarkPages stores, with a task for each hundred")

const promised = 100 * time.Millisecond

// BenchmarkPages times each page that three people can reach from /, and filters that are hard to
// answer, on a year of work. It prints each route's slowest address, and fails if a median is too slow.
//
//	go test ./gateway/console -run '^$' -bench Pages -benchtime 5x -timeout 30m
func BenchmarkPages(b *testing.B) {
	y := buildYear(b, *decisions)
	routes := allRoutes()
	chat := st.Must(y.Person("lead").StartChat(b.Context(), wire.NewChat{Agent: "analyst", Project: "PU", Text: "Which alarms have no test?"}))(b)
	behindForms := map[string][]string{"lead": {"/chats/" + chat.ID}, "admin": {"/hire/HR/reader/terms", "/hire/PU/analyst/done"}}
	var pages []*timedPage
	for _, person := range []string{"lead", "auditor", "admin"} {
		pages = append(pages, crawl(b, ct.As(b, y.Gateway, person), person, routes, append(y.awkward(), behindForms[person]...))...)
	}
	if slowest := timePages(b, pages, routes); slowest > promised {
		b.Fail()
	}
}

// BenchmarkCompanyPages times each page that the admin can reach, in a small team and in a very large one.
func BenchmarkCompanyPages(b *testing.B) {
	for _, scale := range st.Scales {
		b.Run(scale.Name, func(b *testing.B) {
			routes, client := allRoutes(), ct.As(b, st.StartCompany(b, scale).Work().Gateway, "admin")
			timePages(b, crawl(b, client, "admin", routes, []string{"/agents/P/everywhere"}), routes)
		})
	}
}

func timePages(b *testing.B, pages []*timedPage, routes routes) (slowest time.Duration) {
	for b.Loop() {
		for _, p := range pages {
			before := cpuTime(b)
			p.times = append(p.times, p.client.Time(p.path))
			p.cpu = append(p.cpu, cpuTime(b)-before)
		}
	}
	slices.SortFunc(pages, func(p, q *timedPage) int { return cmp.Compare(q.median(), p.median()) })
	for _, p := range pages {
		if max(p.median(), p.first) > promised || routes.unseen[p.route] {
			fmt.Printf("%6.1f ms (%6.1f of CPU), first visit %6.1f  %-8s %s\n", millis(p.median()), millis(median(p.cpu)), millis(p.first), p.person, p.path)
		}
		delete(routes.unseen, p.route)
	}
	fmt.Println("Not timed, as downloads or not linked to:", strings.Join(slices.Sorted(maps.Keys(routes.unseen)), ", "))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(pages)), "pages")
	b.ReportMetric(millis(pages[len(pages)/2].median()), "ms/middle-page")
	b.ReportMetric(millis(pages[0].median()), "ms/slowest-page")
	b.ReportMetric(millis(slices.MaxFunc(pages, func(p, q *timedPage) int { return cmp.Compare(p.first, q.first) }).first), "ms/slowest-first-visit")
	return pages[0].median()
}

// awkward returns what no link leads to: rare values, common ones that never meet, and the far end of the year.
func (y *year) awkward() []string {
	date := func(days int) string { return y.start.AddDate(0, 0, days).Format(time.DateOnly) }
	whole, early := "from="+date(0)+"&to="+date(365), "from="+date(3)+"&to="+date(3)
	paths := []string{"/tasks/" + y.firstTask, "/held/" + y.firstHold, "/items/" + y.busyItem}
	for path, queries := range map[string][]string{
		"/ledger": {
			"rule=" + rareRule, "rule=no.such_rule", "actor=nobody", "name=no_such_tool", "kind=notice", "kind=web", "task=" + y.firstTask, "held=" + y.firstHold,
			early, early + "&project=PU&effect=refuse", "to=" + date(-1), "before=500", "after=500", whole + "&rule=" + rareRule + "&project=PU",
			"kind=model&effect=hold", "actor=analyst&project=PU&kind=tool&name=tracker__get_issue&effect=refuse&rule=" + rareRule + "&" + whole,
		},
		"/items":   {"agent=nobody", "own=no", "own=no&agent=nobody&project=PU", early, "to=" + date(-1), whole + "&project=PU"},
		"/reports": {whole, whole + "&project=PU", "from=" + date(-3000)},
	} {
		for _, query := range queries {
			paths = append(paths, path+"?"+query)
		}
	}
	return paths
}

type timedPage struct {
	person, path, route string
	client              *ct.Client
	first               time.Duration
	times, cpu          []time.Duration
}

func (p *timedPage) median() time.Duration { return median(p.times) }

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// cpuTime tells a slow page from a busy machine.
func cpuTime(b *testing.B) time.Duration {
	var used syscall.Rusage
	st.Must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &used))(b)
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }

type routes struct {
	*http.ServeMux
	unseen map[string]bool
}

func allRoutes() routes {
	r := routes{http.NewServeMux(), map[string]bool{}}
	for _, s := range []frame.Section{signin.Section(signin.Options{}), team.Section, changes.Section, agent.Section, admin.Section, rules.Section, records.Section} {
		for _, route := range s.Routes {
			if strings.HasPrefix(route.Pattern, "GET ") {
				r.Handle(route.Pattern, http.NotFoundHandler())
				r.unseen[route.Pattern] = true
			}
		}
	}
	return r
}

// shape returns an address's route, and that with the names of its parameters.
func (r routes) shape(address *url.URL) (route, shape string) {
	_, route = r.Handler(httptest.NewRequest(http.MethodGet, address.RequestURI(), nil))
	return route, fmt.Sprint(route, slices.Sorted(maps.Keys(address.Query())))
}

// crawl follows the links from / and from the given pages, to a few pages of each shape.
func crawl(b *testing.B, client *ct.Client, person string, r routes, given []string) (pages []*timedPage) {
	const fewOfAShape = 3
	queue, queued, shapes := append([]string{"/"}, given...), map[string]bool{}, map[string]int{}
	for i := 0; i < len(queue); i++ {
		address := st.Must(url.Parse(queue[i]))(b)
		first, page := client.Time(queue[i]), client.Get(queue[i])
		if page.Status >= http.StatusInternalServerError || page.Status != http.StatusOK && i <= len(given) {
			b.Errorf("%s, as %s: status %d: %.300s", queue[i], person, page.Status, page.Text())
		}
		if route, _ := r.shape(address); page.Status == http.StatusOK {
			pages = append(pages, &timedPage{person: person, path: queue[i], route: route, client: client, first: first})
		}
		for _, link := range page.All(`a[href^="/"]:not([download])`) {
			to := st.Must(url.Parse(dom.Get(link, "href")))(b)
			if route, shape := r.shape(to); route != "" && !queued[to.RequestURI()] && shapes[shape] < fewOfAShape {
				queue, queued[to.RequestURI()] = append(queue, to.RequestURI()), true
				shapes[shape]++
			}
		}
	}
	return pages
}
