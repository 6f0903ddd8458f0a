package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"remit/gateway/policy/check"
	"remit/gateway/policy/source"
)

func initCommand() *cobra.Command {
	var opts check.InitOptions
	cmd := local("init DIR", "Write the stock bundle with an example site rule, or bring its stock files up to date", func(in invocation) error {
		report, err := check.Init(in.args[0], opts)
		if err != nil {
			return err
		}
		result := struct {
			ID string `json:"id"`
			check.InitReport
		}{in.args[0], report}
		return cmp.Or(in.show(result, func() { printInit(in.printer, in.args[0], report) }), passes(len(report.Kept) == 0))
	})
	cmd.Flags().BoolVar(&opts.Force, "force", false, "also replace stock files that were edited")
	return cmd
}

func printInit(p *printer, dir string, r check.InitReport) {
	for _, name := range r.Removed {
		p.line("removed %s", name)
	}
	for _, name := range r.Discarded {
		p.line("discarded your edits to %s", name)
	}
	for _, name := range r.Kept {
		p.line("kept %s, which was edited here; --force replaces it", name)
	}
	if len(r.Written) == 0 {
		p.line("There was nothing to write.")
		return
	}
	p.line("Wrote %d files. Your own rules go in %s; check them with remit policy test %s.", len(r.Written), filepath.Join(dir, "site"), dir)
}

func keygenCommand() *cobra.Command {
	return local("keygen [NAME]", "Make the keys NAME.key, which signs bundles, and NAME.pub, which verifies them", func(in invocation) error {
		private, public, err := source.GenerateKey()
		if err != nil {
			return err
		}
		name := cmp.Or(in.args[0], "policy")
		keys := struct {
			ID      string `json:"id"`
			Private string `json:"private"`
			Public  string `json:"public"`
		}{name, name + ".key", name + ".pub"}
		if err := createFile(keys.Private, private, 0o600); err != nil {
			return err
		}
		if err := createFile(keys.Public, public, 0o644); err != nil {
			return errors.Join(err, os.Remove(keys.Private))
		}
		return in.show(keys, func() {
			in.line("Wrote %s, to keep secret, and %s, for remit serve --policy-key.", keys.Private, keys.Public)
		})
	})
}

// createFile writes a file that must not exist yet.
func createFile(path string, content []byte, mode os.FileMode) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, os.ErrExist) {
		return fmt.Errorf("%s exists, and is never overwritten; choose another name", path)
	} else if err != nil {
		return err
	}
	_, err = f.Write(content)
	return errors.Join(err, f.Close())
}

// keyFile returns the parser for a flag that names a file with a key.
func keyFile[K any](key *K, parse func([]byte) (K, error)) func(string) error {
	return func(path string) error {
		pem, err := os.ReadFile(path)
		if err == nil {
			*key, err = parse(pem)
		}
		return err
	}
}

func buildCommand() *cobra.Command {
	var opts source.BuildOptions
	var output string
	cmd := local("build DIR", "Test a bundle, and pack it as a .tar.gz", func(in invocation) error {
		switch {
		case opts.Serial < 0 || opts.Serial > 0 && opts.Key == nil:
			return errors.New("--serial is a number above 0, and needs --key")
		case opts.Key != nil:
			opts.Serial = cmp.Or(opts.Serial, time.Now().UnixMilli())
		}
		revision, err := buildBundle(in, output, opts)
		if err != nil {
			return fmt.Errorf("nothing was built: %w", err)
		}
		built := struct {
			ID     string `json:"id"`
			File   string `json:"file"`
			Serial int64  `json:"serial,omitzero"`
		}{revision, output, opts.Serial}
		return in.show(built, func() {
			if in.line("Wrote bundle %s to %s.", short(revision), output); opts.Key != nil {
				in.line("It is signed, with the serial %d.", opts.Serial)
			}
		})
	})
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `file` to write (required)")
	cmd.Flags().Func("key", "sign with the private key in this `file`", keyFile(&opts.Key, source.ParsePrivateKey))
	cmd.Flags().Int64Var(&opts.Serial, "serial", 0, "a number that is higher than any earlier bundle's (default: the time in milliseconds)")
	_ = cmd.MarkFlagRequired("output")
	return cmd
}

func buildBundle(in invocation, output string, opts source.BuildOptions) (revision string, err error) {
	files, err := fetchFiles(in, in.args[0], source.Options{})
	if err != nil {
		return "", err
	}
	report, err := check.TestFiles(in, files, check.Options{})
	if err != nil {
		return "", err
	}
	var archive bytes.Buffer
	if err := cmp.Or(report.Err(), source.Build(&archive, files, opts)); err != nil {
		return "", err
	}
	return report.Revision, renameio.WriteFile(output, archive.Bytes(), 0o644) // whole or not at all, as a gateway may be watching
}
