package web_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"remit/gateway/door/web"
	st "remit/gateway/server/servertest"
	"remit/sandbox"
	"remit/sandbox/sandboxtest"
)

// A shell runs real programs with nothing but what a sandbox is given, moved to the rig's proxy and a scratch folder.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

func (r *rig) shell(t *testing.T, programs ...string) shell {
	sandboxtest.Need(t, programs...)
	s := shell{t: t, dir: t.TempDir()}
	env, files := r.authority.Settings()
	moves := []string{"http://" + sandbox.Gateway, r.proxyURL}
	for path := range files {
		moves = append(moves, path, filepath.Join(s.dir, filepath.Base(path)))
	}
	moved := strings.NewReplacer(moves...).Replace
	for path, content := range files {
		s.write(filepath.Base(path), moved(string(content)))
	}
	for _, variable := range append(env, "HOME="+s.dir, "PATH="+os.Getenv("PATH")) {
		s.env = append(s.env, moved(variable))
	}
	return s
}

func (s shell) write(name, content string) {
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

func (s shell) run(script string) string {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = s.dir, s.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// registry is a stand-in for a package registry. A file whose content is a URL is a redirect.
func (r *rig) registry(files map[string]string) {
	r.serve(func(w http.ResponseWriter, req *http.Request) {
		switch content, found := files[req.Host+req.URL.Path]; {
		case !found:
			http.NotFound(w, req)
		case strings.HasPrefix(content, "https://"):
			http.Redirect(w, req, content, http.StatusFound)
		default:
			_, _ = io.WriteString(w, content)
		}
	})
}

func packed(t *testing.T, files map[string]string, add func(name string, size int) (io.Writer, error)) {
	for name, content := range files {
		st.Must(io.WriteString(st.Must(add(name, len(content)))(t), content))(t)
	}
}

func tarball(t *testing.T, files map[string]string) string {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	packed(t, files, func(name string, size int) (io.Writer, error) {
		return archive, archive.WriteHeader(&tar.Header{Name: name, Size: int64(size), Mode: 0o644})
	})
	archive.Close()
	compressed.Close()
	return out.String()
}

func zipped(t *testing.T, files map[string]string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	packed(t, files, func(name string, _ int) (io.Writer, error) { return archive.Create(name) })
	archive.Close()
	return out.String()
}

func TestRealPrograms(t *testing.T) {
	t.Parallel()
	start(t, web.Options{}).each(t, map[string]func(*testing.T, *rig){
		"curl": curl, "npm install": npmInstall, "go mod download": goModDownload, "in a sandbox": inASandbox,
	})
}

func inASandbox(t *testing.T, r *rig) {
	sandboxtest.Each(t, func(t *testing.T, pool *sandbox.Pool) {
		var out strings.Builder
		command := sandbox.Command{
			Args:    []string{"curl", "-qsS", "https://docs.example.test/a?b=c", "https://elsewhere.test/"},
			Handler: r.authority.Proxy(r.URL, r.token), Stdout: &out, Stderr: &out,
		}
		command.Env, command.Files = r.authority.Settings()
		st.Same(t, "how curl ended", pool.Run(t.Context(), "a", command), nil)
		st.Mentions(t, out.String(), "the page docs.example.test/a?b=c", "elsewhere.test is not among your websites")
		st.Same(t, "requests", len(r.saw().requests), 1)
	})
}

func curl(t *testing.T, r *rig) {
	s := r.shell(t, "curl")
	st.Same(t, "the pages", s.run(`curl -qsS 'https://Docs.example.test./a?b=c' http://example.test/d; curl -qsS --proxytunnel http://example.test/e`),
		"the page docs.example.test/a?b=cthe page example.test/dthe page example.test/e")
	r.saw()
	st.Mentions(t, s.run(`curl -qsS -w '%{http_code}' -d secret https://example.test/`), "websites can only be read", "403")
	st.Mentions(t, s.run(`curl -qsS https://elsewhere.test/`), "elsewhere.test is not among your websites")
	r.nothingLeft()
}

func npmInstall(t *testing.T, r *rig) {
	s := r.shell(t, "npm")
	archive := tarball(t, map[string]string{"package/package.json": `{"name":"@acme/pad","version":"1.0.0"}`, "package/index.js": "// padded"})
	digest := sha512.Sum512([]byte(archive))
	r.registry(map[string]string{
		"npm.example.test/@acme/pad": fmt.Sprintf(`{"name":"@acme/pad","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":{"name":"@acme/pad","version":"1.0.0",
			"dist":{"tarball":"https://npm.example.test/@acme/pad/-/pad-1.0.0.tgz","integrity":"sha512-%s"}}}}`, base64.StdEncoding.EncodeToString(digest[:])),
		"npm.example.test/@acme/pad/-/pad-1.0.0.tgz": "https://files.example.test/pad.tgz?sig=" + signature,
		"files.example.test/pad.tgz":                 archive,
	})
	s.write("package.json", "{}")
	s.run(`npm install --globalconfig none --registry https://npm.example.test --no-update-notifier --fetch-retries 0 @acme/pad`)
	st.Same(t, "what was installed", s.run(`cat node_modules/@acme/pad/index.js`), "// padded")
}

func goModDownload(t *testing.T, r *rig) {
	s := r.shell(t, "go")
	const module, version, goMod = "code.test/pad", "v0.0.0-20260102030405-4f9a1c7e2b8d", "module code.test/pad\n"
	const at = "go.example.test/" + module + "/@v/" + version
	r.registry(map[string]string{
		at + ".info": `{"Version":"` + version + `"}`, at + ".mod": goMod, at + ".zip": "https://files.example.test/pad.zip?sig=" + signature,
		"files.example.test/pad.zip": zipped(t, map[string]string{module + "@" + version + "/go.mod": goMod}),
	})
	s.write("mode", "off") // or go leaves its telemetry writing to the folder
	s.run(`mkdir -p .config/go/telemetry; mv mode .config/go/telemetry
		GOPROXY=https://go.example.test GOSUMDB=off GOTOOLCHAIN=local go mod download -modcacherw ` + module + "@" + version)
	st.Same(t, "what was downloaded", s.run(`cat go/pkg/mod/code.test/pad@*/go.mod`), goMod)
}
