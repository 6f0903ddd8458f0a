//go:build !race

package workspace_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/polarion"
	"remit/sandbox"
)

// attach_file is one of the Polarion tools, and is tested here because it needs a sandbox.

func attach(id, path string) string { return fmt.Sprintf(`{"id":%q,"path":%q}`, id, path) }

// attached returns the names of an item's attachments.
func (d *desk) attached(id string) string {
	var names []string
	for _, a := range d.Item(id).Attachments {
		names = append(names, a.FileName)
	}
	return strings.Join(names, " ")
}

// download returns an attachment's content as Polarion has it.
func (d *desk) download(owner, attachment string) string {
	d.t.Helper()
	url := d.PolarionURL + "/rest/v1/projects/PU/" + owner + "/attachments/" + attachment + "/content"
	request := servertest.Must(http.NewRequestWithContext(d.t.Context(), http.MethodGet, url, nil))(d.t)
	request.Header.Set("Authorization", "Bearer "+d.Polarion.Token("author"))
	response := servertest.Must(http.DefaultClient.Do(request))(d.t) //nolint:bodyclose // it is, on the next line
	defer response.Body.Close()
	return string(servertest.Must(io.ReadAll(response.Body))(d.t))
}

func TestAFileIsAttachedUnderANameThatFitsItsContent(t *testing.T) {
	d := open(t, sandbox.Bubblewrap)
	id := d.Write("testcase", "Alarm", "")
	d.sh(`echo passed > run.log; echo '<script>alert(1)</script>' | tee page.html page.md fake.png > 'a<b>.txt'; echo '<svg onload="alert(1)"/>' > a.svg
		echo '=1+1' > a.csv; printf '\211PNG\r\n\032\n\0' | tee shot.PNG > shot.html; yes | head -c 5242880 > full.txt`)
	for _, path := range []string{"/workspace/run.log", "page.html", "page.md", "fake.png", "a<b>.txt", "a.svg", "a.csv", "shot.PNG", "shot.html", "full.txt"} {
		d.coder.Expect("ran", "attach_file", attach(id, path))
	}
	d.same(d.attached(id), "run.log page.html.txt page.md.txt fake.png.txt a_b_.txt a.svg.txt a.csv.txt shot.PNG shot.html.png full.txt")
	d.same(d.download("workitems/"+id, "1-run.log"), "passed\n")
	d.same(d.download("workitems/"+id, "8-shot.PNG"), "\x89PNG\r\n\x1a\n\x00")

	document := &polarion.Document{DocumentName: polarion.DocumentName{Space: "_default", Name: "Report"}, Title: "Report", Type: "generic", StructureRole: "parent"}
	servertest.Same(t, "writing a document", d.PU.CreateDocument(t.Context(), document), nil)
	mentions(t, d.coder.Expect("ran", "attach_file", `{"document":"_default/Report","path":"run.log"}`).Text(), "Attached run.log to _default/Report.")
	mentions(t, d.coder.Expect("error", "attach_file", `{"document":"_default/Report","path":"run.log"}`).Text(), "give another name")
	d.coder.Expect("ran", "attach_file", `{"document":"_default/Report","path":"run.log","name":"again"}`)
	d.same(d.download("spaces/_default/documents/Report", "again.txt"), "passed\n")

	d.Settle(t)
	d.coder.Expect("ran", "attach_file", attach(d.Task(d.task).Item, "run.log"))
	d.coder.Expect("refuse polarion.remit_item", "attach_file", attach(d.Write("aiMemory", "Rule", ""), "run.log"))
}

func TestOnlyWhatWasJudgedIsAttached(t *testing.T) {
	d := open(t, sandbox.Bubblewrap)
	id, hostFile := d.Write("testcase", "Alarm", ""), filepath.Join(t.TempDir(), "host.txt")
	servertest.Same(t, "writing the host's file", os.WriteFile(hostFile, []byte("private"), 0o644), nil)
	// The second link would reach the host's file from where the workspace is kept on the host.
	d.sh(fmt.Sprintf(`ln -s %[1]s absolute; ln -s ../../../../../../../../../../../..%[1]s relative; mkdir dir; mkfifo fifo
		printf 'a\0b' > binary; yes | head -c 5242881 > large; echo passed > run.log`, hostFile))
	for path, want := range map[string]string{
		"absolute": "leads out of the workspace", "relative": "leads out of the workspace", hostFile: "not in the workspace",
		"missing": "there is no", "dir": "is a folder", "fifo": "is a FIFO", "binary": "is binary", "large": "limit of 5 MiB",
	} {
		mentions(t, d.coder.Expect("error", "attach_file", attach(id, path)).Text(), want)
	}
	mentions(t, d.coder.Expect("error", "attach_file", `{"path":"run.log"}`).Text(), "either id")
	d.Analyst.Expect("refuse workspace.no_sandbox", "attach_file", attach(id, "run.log"))

	digest := store.Digest([]byte("passed\n"))
	d.Site(fmt.Sprintf(`hold contains {"rule": "site.ask", "reason": "ask first"} if {
		input.workspace.file == {"name": "run.log", "size": 7, "type": "text/plain", "digest": %q}
	}`, digest))
	changed := d.coder.Hold("attach_file", attach(id, "run.log"))
	d.same(d.Show(changed).Changes[0].New, "run.log (text/plain, 7 bytes, SHA-256 "+digest+")")
	d.sh("echo failed > run.log")
	d.decide(changed, "stale")
	d.same(d.attached(id), "")

	d.sh("echo passed > run.log")
	unchanged := d.coder.Hold("attach_file", attach(id, "run.log"))
	d.endRun()
	d.decide(unchanged, "done")
	d.same(d.download("workitems/"+id, "1-run.log"), "passed\n")
}
