package secrecy_test

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"remit/gateway/backup"
	ct "remit/gateway/console/consoletest"
	"remit/gateway/console/dom"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
)

// toGateway is the place for the credentials that requests to the gateway carry.
const toGateway = "sent to the gateway"

// tap keeps each answer of the gateway, whoever asked at whichever door.
func (s *search) tap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.keep(toGateway, fmt.Appendln(nil, r.URL, r.Header))
		var body bytes.Buffer
		defer func() { s.keep("the answer to "+r.Method+" "+r.URL.Path, fmt.Appendln(body.Bytes(), w.Header())) }()
		next.ServeHTTP(tapped{w, &body}, r)
	})
}

type tapped struct {
	http.ResponseWriter
	body *bytes.Buffer
}

func (w tapped) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w tapped) Write(p []byte) (int, error) {
	w.body.Write(p)
	return w.ResponseWriter.Write(p)
}

// send makes a traced request of the gateway. The tap keeps the answer.
func (r *rig) send(method, path, token, body string) (status int, answer []byte) {
	r.t.Helper()
	request := st.Must(http.NewRequestWithContext(r.t.Context(), method, r.URL+path, strings.NewReader(body)))(r.t)
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Traceparent", "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01")
	response := st.Must(http.DefaultClient.Do(request))(r.t) //nolint:bodyclose // on the next line
	defer response.Body.Close()
	return response.StatusCode, st.Must(io.ReadAll(response.Body))(r.t)
}

// readAPI asks for every GET of the API's own document, so that a new one is searched too.
func (r *rig) readAPI(examples map[string]string) {
	r.t.Helper()
	var document struct {
		Paths map[string]map[string]struct{} `json:"paths"`
	}
	_, text := r.send(http.MethodGet, "/api/openapi.json", r.AdminToken(), "")
	st.Must(0, json.Unmarshal(text, &document))(r.t)
	for path, methods := range document.Paths {
		if _, ok := methods["get"]; !ok {
			continue
		}
		for pattern, example := range examples {
			path = strings.Replace(path, pattern, example, 1)
		}
		path = "/api" + strings.TrimPrefix(path, "/api")
		if status, answer := r.send(http.MethodGet, path, r.AdminToken(), ""); status != http.StatusOK && !strings.Contains(path, "scope-options") {
			r.t.Errorf("GET %s needs an example that works: %d %s", path, status, answer)
		}
	}
	r.send(http.MethodGet, "/healthz", "", "")
	r.send(http.MethodGet, "/metrics", "", "")
}

var numbered = regexp.MustCompile(`[^/]*\d[^/]*`)

// readConsole follows every link from a page. Of addresses that differ only in ids or a query's values, it takes one.
func (r *rig) readConsole(browser *ct.Client, first, within string) {
	r.t.Helper()
	shapes := map[string]bool{}
	for queue := []string{first}; len(queue) > 0; queue = queue[1:] {
		page := browser.Get(queue[0])
		for _, link := range page.All("a[href]") {
			to := st.Must(st.Must(url.Parse(page.Path))(r.t).Parse(dom.Get(link, "href")))(r.t)
			shape := fmt.Sprint(numbered.ReplaceAllString(to.Path, "*"), slices.Sorted(maps.Keys(to.Query())))
			slow := to.Query().Has("wait") // a search for how two bundles differ, which takes seconds
			if to.Host == "" && strings.HasPrefix(to.Path, within) && !shapes[shape] && !slow {
				shapes[shape], queue = true, append(queue, to.RequestURI())
			}
		}
	}
}

// readFolder keeps each file of a data folder that is not in use, and the payloads, which are gzipped within the database.
func (r *rig) readFolder(place, dir string) {
	r.t.Helper()
	folder := os.DirFS(dir)
	st.Must(0, fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			r.keep(place+"'s "+name, st.Must(fs.ReadFile(folder, name))(r.t))
		}
		return err
	}))(r.t)
	db := st.Must(sql.Open("sqlite", filepath.Join(dir, store.Database)))(r.t)
	defer db.Close()
	rows, err := db.QueryContext(r.t.Context(), "SELECT body FROM payloads")
	st.Must(0, err)(r.t)
	defer rows.Close()
	for rows.Next() {
		var packed []byte
		st.Must(0, rows.Scan(&packed))(r.t)
		st.Must(io.Copy(r.writer(place+"'s payloads"), st.Must(gzip.NewReader(bytes.NewReader(packed)))(r.t)))(r.t)
	}
	st.Must(0, rows.Err())(r.t)
}

// readBackup downloads a backup, which the tap keeps as it is. It also keeps what the key opens of it.
func (r *rig) readBackup() {
	r.t.Helper()
	var content bytes.Buffer
	st.Must(r.Admin.Backup(r.t.Context(), &content))(r.t)
	restore := backup.RestoreOptions{File: filepath.Join(r.t.TempDir(), "backup"), Dir: r.t.TempDir(), KeyFile: r.Core().Store.KeyPath(), KeyApart: true}
	st.Must(0, os.WriteFile(restore.File, content.Bytes(), 0o600))(r.t)
	st.Must(backup.Restore(r.t.Context(), restore))(r.t)
	r.readFolder("the opened backup", restore.Dir)
}
