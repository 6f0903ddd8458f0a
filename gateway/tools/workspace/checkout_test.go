package workspace_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"remit/gateway/server/servertest"
	"remit/sandbox"
	"remit/sandbox/sandboxtest"
)

// These run under the race detector. Each job in a sandbox starts the test binary, which is slow with it, so the rest do not.

func TestWorkGoesFromACheckoutToABranch(t *testing.T) {
	for _, driver := range sandboxtest.Drivers {
		t.Run(driver, func(t *testing.T) {
			d := open(t, driver)
			mentions(t, d.coder.Expect("ran", "checkout_repository", app).Text(), "at trunk", d.hub.git("git rev-parse trunk"), "8 in all", "folder app")
			d.same(d.sh("cd app; git status --short; git rev-parse baseline^{tree}"), d.hub.git("git rev-parse trunk^{tree}"))
			mentions(t, d.unsent("ran", "agent/x"), "Nothing was sent")

			d.sh(`cd app; echo mended > src/alarm.c; git commit -qam Mend; echo 'né "x"' > src/new.c; : > empty; echo noise > build.log; echo more >> run.sh
				rm old; printf 'a\0b' > data.bin; printf '\351' > latin; ln -s /etc/passwd link; chmod +x tool`)
			reply := d.coder.Expect("hold connection.approve", "push_workspace", pushTo("agent/x"))
			held := d.Show(reply.Result.Meta.Decision.HeldID)
			for _, told := range []string{reply.Text(), held.Reason} {
				mentions(t, told, `stay on the branch: "old".`, `Binary files cannot be sent: "data.bin", "latin".`, `links cannot be sent: "link".`,
					`mode cannot be sent: "tool".`, `not be executable on the branch: "run.sh".`)
			}
			d.same(held.Tool+" "+string(held.Args), `hub__push_files {"owner":"acme","repo":"app","branch":"agent/x","message":"Mend the alarm","files":[`+
				`{"path":"empty","content":""},{"path":"run.sh","content":"original\nmore\n"},{"path":"src/alarm.c","content":"mended\n"},{"path":"src/new.c","content":"né \"x\"\n"}]}`)
			servertest.Same(t, "calls before the approval", len(d.hub.MCP.Calls()), 0)

			d.sh("echo unseen > app/src/alarm.c")
			d.endRun()
			d.decide(held.ID, "done")
			d.same(d.hub.git("git rev-list --count trunk..agent/x; git show agent/x:src/alarm.c"), "1 mended")
			d.same(d.hub.last("agent/x"), "empty run.sh src/alarm.c src/new.c")
		})
	}
}

func TestAFailedCheckoutSaysWhyAndLeavesNothing(t *testing.T) {
	d := open(t, sandbox.Bubblewrap)
	elsewhere := d.hub.serve("", http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("a redirect led to %s", r.URL) }))
	moved := func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, elsewhere, http.StatusMovedPermanently)
	}
	long := func(length string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", length) }
	}
	for _, c := range []struct {
		want, path string
		fault      http.HandlerFunc
	}{
		{"renamed or moved", "/commits/", moved},
		{"renamed or moved", "/tarball/", moved},
		{"its host answered 301", "/archive/", moved},
		{"limit of 500 MiB", "/archive/", long("600000000")},
		{"unexpected EOF", "/archive/", long("100")},
		{"EOF", "/archive/", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }},
		{"not a commit's id", "/commits/", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "../../other") }},
		{"401: Bad credentials: Bearer [masked]", "/commits/", func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, fmt.Sprintf(`{"message":"Bad credentials: %s"}`, r.Header.Get("Authorization")), http.StatusUnauthorized)
		}},
	} {
		d.hub.fail(c.path, c.fault)
		text := d.coder.Expect("error", "checkout_repository", app).Text()
		mentions(t, text, c.want)
		servertest.Same(t, "a token is in "+text, strings.Contains(text, hubToken) || strings.Contains(text, archiveToken), false)
	}
	mentions(t, d.coder.Expect("error", "checkout_repository", `{"repository":"acme/app","ref":"missing"}`).Text(), "finding missing of acme/app", "422")
	mentions(t, d.unseen("error", "checkout_repository", `{"repository":"acme/app","ref":"../../../other"}`), "not a plain name")
	mentions(t, d.unseen("error", "checkout_repository", `{"repository":"acme/.."}`), "not a repository's")
	d.same(d.sh("ls -A"), "")

	d.coder.Expect("ran", "checkout_repository", `{"repository":"acme/app","ref":"v1"}`)
	d.sh("echo mine > app/README")
	mentions(t, d.coder.Expect("error", "checkout_repository", app).Text(), "name a new folder")
	d.same(d.sh("cat app/README; ls app"), "mine README old run.sh src tool")
}
