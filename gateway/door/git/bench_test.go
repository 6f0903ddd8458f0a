package git_test

import (
	"fmt"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"testing"
	"time"

	"remit/gateway/door/git/gittest"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
)

// BenchmarkRepositoryOf200MB pushes and clones 2,000 commits of 100 KB of noise, in turn directly and through
// the gateway. The host's web server is in this process too, so the growth in memory has its share.
func BenchmarkRepositoryOf200MB(b *testing.B) {
	r := rigOn(b, st.Start(b, server.Options{}))
	work := r.person()
	var history strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&history, "commit refs/heads/agent/large\ncommitter A <a@example.com> %d +0000\ndata 0\nM 644 inline %d/%d\ndata 100000\n%s\n",
			i, i/50, i, noise(100_000))
	}
	work.Pipe(history.String(), "fast-import", "--quiet")
	history.Reset()
	work.Git("repack", "-a", "-d", "--window=0") // so that no push spends its time looking for deltas
	tip := work.Git("rev-parse", "agent/large")
	work.Git("push", r.host.Bare(app).Path, "agent/large")

	b.Run("clone", func(b *testing.B) { r.compareClones(b, "agent/large", tip) })
	b.Run("push", func(b *testing.B) {
		compare(b, func(proxied bool) time.Duration {
			name := fmt.Sprint("acme/copy-", rigs.Add(1))
			r.host.Create(name)
			defer os.RemoveAll(r.host.Bare(name).Path)
			took := timed(work, "push", r.through(proxied, name), "agent/large")
			st.Same(b, "what was pushed", r.host.Ref(name, "agent/large"), tip)
			return took
		})
	})
}

// BenchmarkEverydayGit works in a repository with 10 branches, and in one with 1,000 whose names are not ASCII.
func BenchmarkEverydayGit(b *testing.B) {
	for _, branches := range []int{10, 1000} {
		b.Run(fmt.Sprint(branches, " branches"), func(b *testing.B) {
			r := rigOn(b, st.Start(b, server.Options{}))
			var history strings.Builder
			for i := range branches {
				fmt.Fprintf(&history, "commit refs/heads/größe/%d\ncommitter A <a@example.com> %[1]d +0000\ndata 0\nfrom refs/heads/main^0\n", i)
			}
			r.host.Bare(app).Pipe(history.String(), "fast-import", "--quiet")
			work, made := r.clone(), 0
			commit := func() string {
				made++
				return work.Commit("notes", fmt.Sprint(made))
			}
			b.Run("clone", func(b *testing.B) { r.compareClones(b, "größe/9", work.Git("rev-parse", "origin/größe/9")) })
			for _, name := range []string{"push", "push amended"} {
				b.Run(name, func(b *testing.B) {
					compare(b, func(proxied bool) time.Duration {
						branch := fmt.Sprint("agent/", made)
						if work.Git("reset", "--hard", "origin/main"); name == "push amended" {
							work.Git("push", r.through(true, app), commit()+":refs/heads/"+branch)
							work.Git("reset", "--hard", "origin/main")
						}
						tip := commit()
						took := timed(work, "push", "--force", r.through(proxied, app), tip+":refs/heads/"+branch)
						r.at(branch, tip)
						return took
					})
				})
			}
		})
	}
}

// through returns a repository's URL at the gateway, or else at the host.
func (r *rig) through(proxied bool, repository string) string {
	if proxied {
		return r.remote(r.token, repository)
	}
	return strings.Replace(r.host.URL, "://", "://person:"+r.host.Secret+"@", 1) + "/" + repository + ".git"
}

func (r *rig) compareClones(b *testing.B, branch, tip string) {
	compare(b, func(proxied bool) time.Duration {
		d := gittest.NewDir(b)
		defer os.RemoveAll(d.Path)
		took := timed(d, "clone", "--bare", r.through(proxied, app), ".")
		st.Same(b, "what was cloned", d.Git("rev-parse", branch), tip)
		return took
	})
}

func timed(d *gittest.Dir, args ...string) time.Duration {
	started := time.Now()
	d.Git(args...)
	return time.Since(started)
}

func compare(b *testing.B, transfer func(proxied bool) time.Duration) {
	var direct, proxied time.Duration
	var grown uint64
	for b.Loop() {
		direct += transfer(false)
		grown = max(grown, growthDuring(func() { proxied += transfer(true) }))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(direct.Seconds()/float64(b.N), "s-direct")
	b.ReportMetric(proxied.Seconds()/float64(b.N), "s-proxied")
	b.ReportMetric(float64(proxied)/float64(direct), "times-direct")
	b.ReportMetric(float64(grown)/1e6, "MB-grown")
}

// growthDuring returns the most that Go takes from the system while f runs, beyond what it had.
func growthDuring(f func()) uint64 {
	held := func() uint64 {
		samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		metrics.Read(samples)
		return samples[0].Value.Uint64() - samples[1].Value.Uint64()
	}
	debug.FreeOSMemory()
	before, done, peak := held(), make(chan struct{}), make(chan uint64, 1)
	go func() {
		for most, tick := before, time.Tick(10*time.Millisecond); ; most = max(most, held()) {
			select {
			case <-tick:
			case <-done:
				peak <- max(most, held())
				return
			}
		}
	}()
	f()
	close(done)
	return <-peak - before
}
