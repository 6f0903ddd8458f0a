package notify

import (
	"context"
	"slices"
	"strings"
	"time"

	"remit/gateway/store"
	"remit/gateway/wire"
)

// A set that no run makes is taken to be whole after a pause, or else after a longer wait.
const (
	pause       = 20 * time.Second
	longestWait = 5 * time.Minute
)

// A posting is causes that become told, with the notice that tells them and its receivers.
type posting struct {
	notice    wire.Notice // without an id if nobody is told; with only an id if it is an earlier one
	causes    []cause
	receivers []string
}

// post stores a notice for each matter that has news, and forgets the causes that are gone.
func (v *survey) post(ctx context.Context) error {
	began, first, err := v.beginning()
	if err != nil {
		return err
	}
	var postings []posting
	for _, m := range v.matters {
		fresh := slices.DeleteFunc(slices.Clone(m.causes), func(c cause) bool { return v.told[c.key].Cause != "" })
		if first && !m.busy {
			past := groupBy(fresh, func(c cause) bool { return !c.since.IsZero() && c.since.Before(began) })
			postings, fresh = append(postings, posting{causes: past[true]}), past[false]
		}
		if len(fresh) > 0 && v.isWhole(m, fresh) {
			postings = append(postings, v.posting(m, fresh))
		}
	}
	gone := v.gone()
	if err := ctx.Err(); err != nil || !first && len(postings)+len(gone) == 0 {
		return err // an evaluation that was cut short has left people out
	}
	if err := v.g.Store.Write(func(tx *store.Tx) error { return save(tx, v.now, first, postings, gone) }); err != nil {
		return err
	}
	v.told, err = loadTold(v.g.Store)
	return err
}

// beginning reports whether this is the first pass since notifications were switched on, and when that was.
func (v *survey) beginning() (began time.Time, first bool, _ error) {
	if on, err := isOn(v.g.Store); on || err != nil {
		return began, false, err
	}
	const mostBack = 20
	revisions, err := store.Rosters.Back(v.g.Store, v.roster.Revision, mostBack)
	for _, revision := range revisions {
		if s, err := v.g.RosterOf(revision); err != nil || s.Roster.Team.Notifications == nil {
			return began, true, err
		}
		began = revision.Time
	}
	return began, true, err
}

func (v *survey) isWhole(m *matter, fresh []cause) bool {
	bySince := func(a, b cause) int { return a.since.Compare(b.since) }
	oldest, newest := slices.MinFunc(fresh, bySince), slices.MaxFunc(fresh, bySince)
	return !m.busy && (!m.gathers || v.now.Sub(newest.since) >= pause || v.now.Sub(oldest.since) >= longestWait)
}

// posting makes a new notice, unless the fresh causes only add to a set that has had
// one. Then that notice goes to whoever else the newcomers concern.
func (v *survey) posting(m *matter, fresh []cause) posting {
	audience := v.audience(v.roster.People(), fresh)
	p := posting{causes: fresh, receivers: receivers(v.config, m.kind, audience)}
	if p.notice.ID = v.noticeOfSet(m); p.notice.ID != "" && !slices.ContainsFunc(fresh, func(c cause) bool { return !c.joins }) {
		return p
	}
	p.notice = wire.Notice{ID: "msg_" + store.NewID(), Type: m.kind, Time: v.now, Data: m.data}
	for _, person := range audience {
		p.notice.Data.People = append(p.notice.Data.People, person.ID)
	}
	return p
}

func (v *survey) noticeOfSet(m *matter) string {
	for _, c := range m.causes {
		if t := v.told[c.key]; c.joins && t.Notice != "" && (m.joinFor == 0 || v.now.Sub(time.UnixMicro(t.Made)) < m.joinFor) {
			return t.Notice
		}
	}
	return ""
}

// gone returns the told causes that are no more. One that comes back is news again.
func (v *survey) gone() (keys []string) {
	present := map[string]bool{}
	for _, m := range v.matters {
		for _, c := range m.causes {
			present[c.key] = true
		}
	}
	for key := range v.told {
		if !present[key] && !v.isUnsure(key) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (v *survey) isUnsure(key string) bool {
	return slices.ContainsFunc(v.unsure, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}
