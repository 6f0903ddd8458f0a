package gateway_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	st "remit/gateway/server/servertest"
)

const (
	get    = "tracker__get_issue"
	create = "tracker__create_issue"
	merge  = "tracker__merge"
	check  = "check_held_call"
)

var open = st.ParallelOffice

// titled returns arguments in scope that make a call differ from others.
func titled[T any](title T) string { return fmt.Sprintf(`{"repo":"acme/app","title":"%v"}`, title) }

func about(id string) string { return fmt.Sprintf(`{"id":%q}`, id) }

func withdrawing(id string) string { return fmt.Sprintf(`{"id":%q,"withdraw":true}`, id) }

// race runs f n times at once, and counts the answers.
func race(n int, f func(i int) string) map[string]int {
	answers, start := make([]string, n), make(chan struct{})
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() {
			<-start
			answers[i] = f(i)
		})
	}
	close(start)
	all.Wait()
	counts := map[string]int{}
	for _, answer := range answers {
		counts[answer]++
	}
	return counts
}

// send is a call that may be made from any goroutine. A failure shows in the reply's text.
func send(t *testing.T, a *st.Agent, tool, args string) *st.Reply {
	reply, err := a.Send(t.Context(), st.CallMessage(tool, args))
	if err != nil {
		t.Error(err)
		return new(st.Reply)
	}
	return reply
}

// without removes the lines that have any of the texts.
func without(file string, texts ...string) (rest string) {
	for line := range strings.Lines(file) {
		for _, text := range texts {
			if strings.Contains(line, text) {
				line = ""
			}
		}
		rest += line
	}
	return rest
}
