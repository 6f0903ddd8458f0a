package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// These tests cover what TestDocs does not run: links, names of tests, and the commands in
// sentences, in tables and in blocks that need outside things.

var (
	fence    = regexp.MustCompile("(?ms)^ *```.*?^ *```$")
	link     = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading  = regexp.MustCompile(`(?m)^#+ (.*)$`)
	codeSpan = regexp.MustCompile("`([^`]+)`")
	// A command ends where its line does, or where the shell would end it.
	remitLine = regexp.MustCompile(`(?m)(?:^|\$ |\$\(|\| |=\S+ )remit ((?:[^\\\n#|;>)]|\\\n)*)`)
	flagWord  = regexp.MustCompile(`(?:^|[\s\[])--([a-z][a-z-]*)`)
)

func TestDocsLinkToWhatExists(t *testing.T) {
	notInAnchor := regexp.MustCompile(`[^\w -]`)
	linked := map[string]bool{}
	for _, page := range pages(t) {
		for _, m := range link.FindAllStringSubmatch(fence.ReplaceAllString(readFile(t, page), ""), -1) {
			target := page
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			linked[target] = linked[target] || filepath.Base(page) == "README.md"
			_, err := os.Stat(target)
			found := err == nil && m[2] == ""
			if err == nil && !found {
				for _, h := range heading.FindAllStringSubmatch(readFile(t, target), -1) {
					found = found || m[2] == strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-")
				}
			}
			if !found {
				t.Errorf("%s: the link %s leads nowhere", filepath.Base(page), m[0][1:])
			}
		}
	}
	for _, page := range pages(t) {
		if name := filepath.Base(page); !linked[page] && name != "README.md" {
			t.Errorf("the README does not link to %s", name)
		}
	}
}

func TestDocsNameCommandsAndFlagsThatExist(t *testing.T) {
	remit := root()
	// Besides those of remit's commands: cobra's own, and one of OPA's.
	flags := map[string]bool{"help": true, "bundle": true}
	var collect func(*cobra.Command)
	collect = func(cmd *cobra.Command) {
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) { flags[f.Name] = true })
		for _, below := range cmd.Commands() {
			collect(below)
		}
	}
	collect(remit)

	for _, page := range append(pages(t), repoRoot+"/CHANGELOG.md") {
		text, name := readFile(t, page), filepath.Base(page)
		code := regexp.MustCompile("(?ms)^```(?:sh|console)$.*?^```$").FindAllString(text, -1)
		for _, span := range codeSpan.FindAllStringSubmatch(fence.ReplaceAllString(text, ""), -1) {
			code = append(code, strings.ReplaceAll(span[1], "\n", " "))
			if flag := flagWord.FindStringSubmatch(span[1]); strings.HasPrefix(span[1], "--") && flag != nil && !flags[flag[1]] {
				t.Errorf("%s: no command has the flag --%s", name, flag[1])
			}
		}
		for _, line := range remitLine.FindAllStringSubmatch(strings.Join(code, "\n"), -1) {
			if problem := misuse(remit, line[1]); problem != "" {
				t.Errorf("%s: remit %s: %s", name, line[1], problem)
			}
		}
	}
}

// misuse says what a command line names that does not exist.
func misuse(remit *cobra.Command, line string) string {
	cmd, rest, err := remit.Find(strings.Fields(line))
	if err != nil {
		return err.Error()
	}
	onlyAGroup := cmd.HasSubCommands() && !strings.Contains(cmd.Use, " ")
	if onlyAGroup && len(rest) > 0 && rest[0] != "…" && !strings.HasPrefix(rest[0], "-") {
		return "there is no command " + rest[0]
	}
	for _, flag := range flagWord.FindAllStringSubmatch(line, -1) {
		if cmd.Flag(flag[1]) == nil && flag[1] != "help" {
			return "it has no flag --" + flag[1]
		}
	}
	return ""
}

func TestDocsNameTestsThatExist(t *testing.T) {
	var sources strings.Builder
	err := filepath.WalkDir(repoRoot, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != repoRoot && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case strings.HasSuffix(path, "_test.go"):
			sources.WriteString(readFile(t, path))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range pages(t) {
		for _, m := range regexp.MustCompile("[`.]((?:Test|Benchmark)[A-Z]\\w+)`").FindAllStringSubmatch(readFile(t, page), -1) {
			if !strings.Contains(sources.String(), "func "+m[1]+"(") {
				t.Errorf("%s: there is no %s", filepath.Base(page), m[1])
			}
		}
	}
}
