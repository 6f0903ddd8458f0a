package check

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/policy"
	"remit/policies"
)

// What [Init] keeps beside a bundle. The folder is hidden, so it is no part of it.
const (
	SchemaFile  = ".remit/input.schema.json" // for editors and opa check --schema
	DigestsFile = ".remit/stock.sha256"      // of the stock files as they were written
)

//go:embed site
var exampleSite embed.FS

// InitOptions says how far [Init] may go.
type InitOptions struct {
	Force bool // replace or remove stock files that were edited
}

// InitReport lists what [Init] did, by path within the folder.
type InitReport struct {
	Written   []string `json:"written"`   // new or brought up to date
	Removed   []string `json:"removed"`   // no longer stock
	Kept      []string `json:"kept"`      // edited, and so left as they are
	Discarded []string `json:"discarded"` // edited, and written or removed all the same
}

// Init writes the stock bundle to dir, and the first time an example site too.
// Run again, it brings the stock files up to date and leaves the site alone.
func Init(dir string, opts InitOptions) (InitReport, error) {
	stock, err := policy.ReadFS(policies.Stock)
	if err != nil {
		return InitReport{}, err
	}
	return install(dir, stock, opts)
}

// An installer updates one folder.
type installer struct {
	InitOptions
	InitReport

	root    *os.Root
	digests map[string]string // by path
}

func install(dir string, stock policy.Files, opts InitOptions) (InitReport, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return InitReport{}, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return InitReport{}, err
	}
	defer root.Close()
	in := &installer{InitOptions: opts, root: root, digests: map[string]string{}}
	if err := in.run(stock); err != nil {
		return in.InitReport, fmt.Errorf("writing the stock bundle to %s: %w", dir, err)
	}
	return in.InitReport, nil
}

func (in *installer) run(stock policy.Files) error {
	err := in.readDigests()
	if errors.Is(err, fs.ErrNotExist) {
		err = in.writeExample()
	}
	if err != nil {
		return err
	}
	names := slices.AppendSeq(stock.Paths(), maps.Keys(in.digests))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if err := in.update(name, stock[name]); err != nil {
			return err
		}
	}
	schema, err := json.Marshal(inputSchema(), json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	return errors.Join(in.write(SchemaFile, append(schema, '\n')), in.writeDigests())
}

// update makes a file what is wanted, which is nil if it is no longer stock.
func (in *installer) update(name string, wanted []byte) error {
	current, err := in.root.ReadFile(name)
	missing := errors.Is(err, fs.ErrNotExist)
	switch {
	case err != nil && !missing:
		return err
	case missing && wanted == nil:
		delete(in.digests, name)
		return nil
	case !missing && wanted != nil && digest(current) == digest(wanted):
		in.digests[name] = digest(wanted)
		return nil
	case !missing && digest(current) != in.digests[name]:
		if !in.Force {
			in.Kept = append(in.Kept, name)
			return nil
		}
		in.Discarded = append(in.Discarded, name)
	}
	if wanted == nil {
		delete(in.digests, name)
		in.Removed = append(in.Removed, name)
		return in.root.Remove(name)
	}
	in.digests[name] = digest(wanted)
	in.Written = append(in.Written, name)
	return in.write(name, wanted)
}

// digest does not count it as an edit when git on Windows changes the line ends.
func digest(file []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(bytes.ReplaceAll(file, []byte("\r\n"), []byte("\n"))))
}

func (in *installer) write(name string, file []byte) error {
	if err := in.root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	return in.root.WriteFile(name, file, 0o666)
}

func (in *installer) writeExample() error {
	if _, err := in.root.Lstat(path.Clean(policy.SiteFolder)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	example, err := policy.ReadFS(exampleSite)
	if err != nil {
		return err
	}
	for _, name := range example.Paths() {
		if err := in.write(name, example[name]); err != nil {
			return err
		}
		in.Written = append(in.Written, name)
	}
	return nil
}

func (in *installer) readDigests() error {
	listing, err := in.root.ReadFile(DigestsFile)
	for line := range strings.Lines(string(listing)) {
		sum, name, _ := strings.Cut(strings.TrimSpace(line), "  ")
		// Whatever the list has come to say, only a stock file may be removed.
		if fs.ValidPath(name) && policy.Belongs(name) && !strings.HasPrefix(name, policy.SiteFolder) {
			in.digests[name] = sum
		}
	}
	return err
}

func (in *installer) writeDigests() error {
	var listing []byte
	for _, name := range slices.Sorted(maps.Keys(in.digests)) {
		listing = fmt.Appendf(listing, "%s  %s\n", in.digests[name], name)
	}
	return in.write(DigestsFile, listing)
}
