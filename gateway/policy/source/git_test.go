package source

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"remit/gateway/policy"
)

var gitEnv = []string{
	"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
	"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
	"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
}

// A repository is a work tree, made with the git program.
type repository struct {
	t   *testing.T
	dir string
}

func newRepository(t *testing.T) repository {
	r := repository{t, t.TempDir()}
	r.git("init", "--initial-branch=main", "--template=")
	return r
}

func (r repository) git(args ...string) string { return r.pipe("", args...) }

func (r repository) pipe(input string, args ...string) string {
	r.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "maintenance.auto=false"}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stdin = r.dir, gitEnv, strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %s: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (r repository) commit(files policy.Files) string {
	writeFiles(r.t, r.dir, files)
	r.git("add", "--all")
	r.git("commit", "--message=change")
	return r.git("rev-parse", "HEAD")
}

func (r repository) clone(options ...string) repository {
	clone := repository{r.t, r.t.TempDir()}
	r.git(append(append([]string{"clone", "--template="}, options...), clone.dir)...)
	return clone
}

// under moves files into a folder.
func under(dir string, files policy.Files) policy.Files {
	moved := policy.Files{}
	for name, data := range files {
		moved[dir+"/"+name] = data
	}
	return moved
}

// history commits editions a, b and c in ops/policy, and returns each as content.
func history(t *testing.T) (repo repository, a, b, c Content) {
	repo = newRepository(t)
	edition := func(name string) Content {
		files := with(with(sample(name), "README.md", "notes"), ".github/ci.yaml", "hidden")
		return Content{Files: sample(name), Version: repo.commit(with(under("ops/policy", files), "app.json", "{}"))}
	}
	return repo, edition("a"), edition("b"), edition("c")
}

func TestRefsNameTheSameCommitsEverywhere(t *testing.T) {
	t.Parallel()
	repo, a, b, c := history(t)
	repo.git("tag", "--annotate", "--message=release", "v1", a.Version)
	repo.git("tag", c.Version[:4], a.Version) // a tag, though it reads like a commit
	repo.git("branch", "release/2", b.Version)
	bare, generous := repo.clone("--bare", "."), repo.clone("--bare", ".")
	bare.git("gc")
	generous.git("config", "uploadpack.allowReachableSHA1InWant", "true")

	for _, address := range []string{repo.dir, "file://" + bare.dir, host(t, bare).URL, host(t, generous).URL} {
		for ref, want := range map[string]Content{
			"": c, "main": c, "release/2": b, "refs/heads/release/2": b,
			"v1": a, c.Version[:4]: a, b.Version: b, b.Version[:9]: b,
		} {
			t.Log(address, ref)
			wantContent(t, open(t, "git+"+address+"#"+ref+":ops/policy", Options{Token: token}), want)
		}
		for fragment, cause := range map[string]string{
			"nope":          "no branch, tag or commit nope",
			"0123456789":    "no branch, tag or commit 0123456789",
			"main:nope":     "folder nope of commit",
			"main:app.json": "folder app.json of commit",
		} {
			wantRefusal(t, open(t, "git+"+address+"#"+fragment, Options{Token: token}), cause)
		}
	}
}

func TestCurrentRepositoryInEveryLayout(t *testing.T) {
	repo, a, b, c := history(t)
	repo.git("tag", "--annotate", "--message=release", "v3")
	repo.git("config", "uploadpack.allowFilter", "true")
	linked := filepath.Join(t.TempDir(), "linked")
	repo.git("worktree", "add", "--detach", linked, b.Version)
	shallow := repo.clone("--depth=2", "file://"+repo.dir)
	sparse := repo.clone("--sparse", "--filter=blob:none", "file://"+repo.dir)
	sparse.git("sparse-checkout", "set", "ops")
	borrowing := repo.clone("--shared", ".")
	writeFiles(t, repo.dir, under("ops/policy", sample("uncommitted")))

	for dir, refs := range map[string]map[string]Content{
		repo.dir:      {"HEAD": c, "HEAD~1": b, "main^^": a, "v3~2": a},
		linked:        {"HEAD": b, "HEAD~1": a, "main": c},
		shallow.dir:   {"origin/main": c, "origin": c, "HEAD~1": b},
		sparse.dir:    {"HEAD": c},
		borrowing.dir: {"origin/main~1": b},
	} {
		t.Chdir(filepath.Join(dir, "ops/policy/site"))
		for ref, want := range refs {
			t.Log(dir, ref)
			wantContent(t, open(t, "git:"+ref+":ops/policy/", Options{}), want)
		}
	}
	wantRefusal(t, open(t, "git+"+shallow.dir+"#HEAD~2", Options{}), "the clone is shallow")
	wantRefusal(t, open(t, "git+"+sparse.dir+"#HEAD~1:ops/policy", Options{}), "main.rego: object not found")
	wantRefusal(t, open(t, "git+"+repo.dir+"#HEAD~3", Options{}), "no branch, tag or commit HEAD~3")
	wantRefusal(t, open(t, "git+"+t.TempDir(), Options{}), "not a git repository")
}

func TestWatchFollowsABranch(t *testing.T) {
	t.Parallel()
	repo := newRepository(t)
	first := repo.commit(sample("a"))
	var watchers []watcher
	for _, address := range []string{repo.dir, host(t, repo).URL} {
		watchers = append(watchers, watch(t, open(t, "git+"+address+"#main", Options{Token: token, Poll: 10 * quickly})))
	}
	want := func(edition string) {
		for _, calls := range watchers {
			calls.wantFiles(t, sample(edition))
		}
	}
	want("a")
	repo.commit(policy.Files{"README.md": []byte("no change to the bundle")})
	repo.commit(sample("b"))
	want("b")
	repo.git("update-ref", "refs/heads/main", first)
	want("a")
}

func TestCommitThatCannotBeReadWholeIsRefused(t *testing.T) {
	t.Parallel()
	repo := newRepository(t)
	commit := repo.commit(sample("a"))
	blob := repo.git("rev-parse", "HEAD:main.rego")
	tree := func(mode, kind, hash, name string, count int) string {
		var listing strings.Builder
		for i := range count {
			fmt.Fprintf(&listing, "%s %s %s\t%d%s\n", mode, kind, hash, i, name)
		}
		return repo.pipe(listing.String(), "mktree", "--missing")
	}
	mebibyte := repo.pipe(strings.Repeat("#", 1<<20), "hash-object", "-w", "--stdin")

	for cause, root := range map[string]string{
		"0.rego is a link":               tree("120000", "blob", blob, ".rego", 1),
		"0site is a link or a submodule": tree("160000", "commit", commit, "site", 1),
		"folder 0site: object not found": tree("040000", "tree", strings.Repeat("1", 40), "site", 1),
		"not a plain path":               tree("100644", "blob", blob, `\.rego`, 1),
		"limit of 32 MiB":                tree("100644", "blob", mebibyte, ".rego", 33),
		"more than 10000 files":          tree("040000", "tree", tree("100644", "blob", blob, ".md", 101), "", 101),
	} {
		wantRefusal(t, open(t, "git+"+repo.dir+"#"+repo.git("commit-tree", "-m", "bad", root), Options{}), cause)
	}
}
