package check_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remit/gateway/policy"
	"remit/gateway/policy/check"
)

// A folder is a place to run Init in.
type folder struct {
	*testing.T

	dir string
}

func newFolder(t *testing.T) folder {
	f := folder{t, filepath.Join(t.TempDir(), "policy")}
	f.init(check.InitOptions{})
	return f
}

func (f folder) init(opts check.InitOptions) check.InitReport {
	report, err := check.Init(f.dir, opts)
	if err != nil {
		f.Fatal(err)
	}
	return report
}

func (f folder) files() policy.Files {
	read, err := policy.ReadFS(os.DirFS(f.dir))
	if err != nil {
		f.Fatal(err)
	}
	return read
}

func (f folder) read(name string) string {
	file, err := os.ReadFile(filepath.Join(f.dir, name))
	if err != nil {
		f.Fatal(err)
	}
	return string(file)
}

func (f folder) write(name, text string) {
	if err := os.WriteFile(filepath.Join(f.dir, name), []byte(text), 0o666); err != nil {
		f.Fatal(err)
	}
}

// writeAsStock leaves a file as an older version's Init would have.
func (f folder) writeAsStock(name, text string) {
	f.write(name, text)
	f.write(check.DigestsFile, fmt.Sprintf("%s%x  %s\n", f.read(check.DigestsFile), sha256.Sum256([]byte(text)), name))
}

func TestInitWritesTheStockBundleAndAnExample(t *testing.T) {
	f := newFolder(t)
	want := append(stock(t).Files.Paths(), "site/example.rego", "site/example_cases.yaml", "site/example_test.rego")
	slices.Sort(want)
	equal(t, f.files().Paths(), want)
	contains(t, f.read(check.SchemaFile), `"additionalProperties": false`)
	equal(t, f.init(check.InitOptions{}), check.InitReport{})
}

func TestTheExamplePassesEveryCheck(t *testing.T) {
	example := files{}
	for name, file := range newFolder(t).files() {
		if strings.HasPrefix(name, policy.SiteFolder) {
			example[name] = string(file)
		}
	}
	report := run(t, site(t, example), check.Options{FailOpen: true, Mutate: true, SiteOnly: true})
	if !report.OK() || report.FailOpen.Inputs == 0 || report.Mutation.Noticed == 0 || len(report.Mutation.NoDifference) > 0 {
		t.Error(text(t, report.WriteText))
	}

	example["site/rules.rego"] = refusing(`input.kind in {"offer", "tool"}`)["site/rules.rego"]
	if err := run(t, site(t, example), check.Options{}).Err(); err != nil {
		t.Errorf("the example's tests stand in the way of another rule: %v", err)
	}
}

func TestInitUpgradesAllButLocalEdits(t *testing.T) {
	f := newFolder(t)
	f.writeAsStock("main.rego", "old")
	f.writeAsStock("stock/gone.rego", "old")
	f.writeAsStock("stock/gone_but_edited.rego", "old")
	f.write("stock/gone_but_edited.rego", "mine")
	f.write("stock/scope.rego", "mine")
	f.write("stock/extra.rego", "mine")
	f.write("stock/tools.rego", strings.ReplaceAll(f.read("stock/tools.rego"), "\n", "\r\n"))
	f.writeAsStock("site/example.rego", "mine")
	edited := []string{"stock/gone_but_edited.rego", "stock/scope.rego"}

	equal(t, f.init(check.InitOptions{}), check.InitReport{Written: []string{"main.rego"}, Removed: []string{"stock/gone.rego"}, Kept: edited})
	equal(t, f.read("main.rego"), string(stock(t).Files["main.rego"]))
	equal(t, f.read("stock/scope.rego"), "mine")
	equal(t, f.init(check.InitOptions{}), check.InitReport{Kept: edited})

	equal(t, f.init(check.InitOptions{Force: true}), check.InitReport{Written: edited[1:], Removed: edited[:1], Discarded: edited})
	equal(t, f.read("stock/scope.rego"), string(stock(t).Files["stock/scope.rego"]))
	equal(t, f.read("site/example.rego")+f.read("stock/extra.rego"), "minemine")
}

func TestInitDoesNotBringTheExampleBack(t *testing.T) {
	f := newFolder(t)
	if err := os.RemoveAll(filepath.Join(f.dir, "site")); err != nil {
		t.Fatal(err)
	}
	f.init(check.InitOptions{Force: true})
	equal(t, f.files().Digest(), stock(t).Revision)
}

func TestInitKeepsFilesThatWereThereFirst(t *testing.T) {
	f := folder{t, t.TempDir()}
	f.write("main.rego", "mine")
	equal(t, f.init(check.InitOptions{}).Kept, []string{"main.rego"})
	equal(t, f.read("main.rego"), "mine")
}
