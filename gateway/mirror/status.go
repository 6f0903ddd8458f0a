package mirror

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"remit/gateway/alm"
	"remit/gateway/roster"
	"remit/gateway/wire"
	"remit/polarion"
)

// Backlog says what is waiting to be written. It asks Polarion nothing.
func (m *Mirror) Backlog(s *roster.Snapshot) (*wire.PolarionStatus, error) {
	config := s.Roster.Team.Polarion
	if config == nil {
		return nil, UnfitError{alm.ErrNoPolarion}
	}
	last, err := m.g.Store.LastEvent()
	if err != nil {
		return nil, err
	}
	status := &wire.PolarionStatus{ID: config.URL, Unread: max(0, last-m.read.Load())}
	status.Waiting = m.waitingJobs() // after Unread, so that no job is missed between the two
	if status.GivenUp, err = m.givenUpJobs(); err != nil {
		return nil, err
	}
	status.NotSetUp, err = m.notSetUp(s)
	return status, err
}

// Status is [Mirror.Backlog], and tries every token.
func (m *Mirror) Status(ctx context.Context) (*wire.PolarionStatus, error) {
	s := m.g.Roster()
	status, err := m.Backlog(s)
	if err != nil {
		return nil, err
	}
	idle := func(t trial) bool { return t.Agent != "" && t.Project == "" } // such an agent needs no token
	trials := slices.DeleteFunc(m.trials(s), idle)
	status.SignIns = signIn(ctx, trials)
	if i := slices.IndexFunc(status.SignIns, func(in wire.SignIn) bool { return in.Project != "" && in.Problem == "" }); i >= 0 {
		metadata, _ := trials[i].client.Metadata(ctx) // signing in has just read it
		status.Release = int(metadata.Release)
	}
	return status, nil
}

// notSetUp returns the projects in which nothing is mirrored until a setup has run.
func (m *Mirror) notSetUp(s *roster.Snapshot) (projects []string, _ error) {
	for project, types := range typesByProject(s, workProjects(s)) {
		for _, t := range types {
			if ready, err := m.Ready(project, t.ID); err != nil {
				return nil, err
			} else if !ready {
				projects = append(projects, project)
			}
		}
	}
	return distinct(projects), nil
}

func (m *Mirror) waitingJobs() (jobs []wire.WaitingJob) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for j, s := range m.waiting {
		waiting := wire.WaitingJob{What: kinds[j.Kind].describe(j), Project: j.Project, Since: s.since.UTC(), NextTry: s.next}
		if s.err != nil {
			waiting.Problem = s.err.Error()
		}
		jobs = append(jobs, waiting)
	}
	slices.SortFunc(jobs, func(a, b wire.WaitingJob) int { return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.What, b.What)) })
	return jobs
}

// A trial is a token to be tried in a project.
type trial struct {
	wire.SignIn
	client *polarion.Client // nil if there is no token that may be used
}

// trials covers the service account, and then the bot users.
func (m *Mirror) trials(s *roster.Snapshot) []trial {
	work := workProjects(s)
	service, err := m.accounts.Service(s)
	account := wire.SignIn{Secret: s.Roster.Team.Polarion.Secret}
	return append(trialsOf(account, service, err, allProjects(s, work)), m.botTrials(s, work)...)
}

// botTrials covers each bot user, in those of the projects where its agent is engaged.
func (m *Mirror) botTrials(s *roster.Snapshot, among []string) (trials []trial) {
	for _, agent := range bots(s) {
		projects := projectsWhere(s, func(e roster.Engagement) bool {
			return e.Agent == agent.ID && engaged(s, e) && slices.Contains(among, e.Project)
		})
		bot, err := m.accounts.Bot(s, agent.ID)
		account := wire.SignIn{Agent: agent.ID, User: agent.Polarion.User, Secret: agent.Polarion.Secret}
		trials = append(trials, trialsOf(account, bot, err, projects)...)
	}
	return trials
}

func trialsOf(account wire.SignIn, client *polarion.Client, err error, projects []string) (trials []trial) {
	if err != nil {
		account.Problem, account.Replace = err.Error(), true
	} else {
		token := client.Token()
		account.User, account.Expires = cmp.Or(account.User, token.User), token.Expires.UTC()
	}
	if len(projects) == 0 {
		return []trial{{account, client}}
	}
	for _, account.Project = range projects {
		trials = append(trials, trial{account, client})
	}
	return trials
}

// signIn runs the trials. A person is waiting, so a silent server is not waited out.
func signIn(ctx context.Context, trials []trial) []wire.SignIn {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	results := make([]wire.SignIn, len(trials))
	var all sync.WaitGroup
	for i, t := range trials {
		if results[i] = t.SignIn; t.Project == "" || t.client == nil {
			continue
		}
		all.Go(func() {
			if _, err := t.client.Project(t.Project).Name(ctx); err != nil {
				results[i].Problem, results[i].Replace = err.Error(), errors.Is(err, polarion.ErrBadToken)
			}
		})
	}
	all.Wait()
	return results
}
