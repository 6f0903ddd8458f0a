package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Dir is a folder in which git runs, with none of the machine's settings or credentials.
type Dir struct {
	Path string
	t    testing.TB
}

// NewDir returns an empty folder, which is removed when the test ends.
func NewDir(t testing.TB) *Dir { return &Dir{Path: t.TempDir(), t: t} }

// Clone clones into a new folder. The arguments are git clone's, and end with the URL.
func Clone(t testing.TB, args ...string) *Dir {
	t.Helper()
	d := NewDir(t)
	d.Git(append(append([]string{"clone"}, args...), ".")...)
	return d
}

// Try runs git, and returns all that it printed.
func (d *Dir) Try(args ...string) (string, error) {
	out, err := d.command(args).CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

// Pipe runs a command that must succeed on some input, and returns its very output.
func (d *Dir) Pipe(input string, args ...string) string {
	d.t.Helper()
	cmd := d.command(args)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), d.t.Output()
	out, err := cmd.Output()
	if err != nil {
		d.t.Fatalf("git %s: %v", strings.Join(args, " "), err)
	}
	return string(out)
}

func (d *Dir) command(args []string) *exec.Cmd {
	cmd := exec.Command(program(d.t), args...)
	cmd.Dir, cmd.Env = d.Path, environment(d.Path)
	return cmd
}

// Git is Try for a command that must succeed.
func (d *Dir) Git(args ...string) string {
	d.t.Helper()
	out, err := d.Try(args...)
	if err != nil {
		d.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return out
}

// Commit writes a file and commits it, and returns the commit's id.
func (d *Dir) Commit(file, content string) string {
	d.t.Helper()
	if err := os.WriteFile(filepath.Join(d.Path, file), []byte(content), 0o600); err != nil {
		d.t.Fatal(err)
	}
	d.Git("add", "--", file)
	d.Git("commit", "--message", "Write "+file)
	return d.Git("rev-parse", "HEAD")
}

// program finds git. Without it the test is skipped, or fails in CI.
func program(t testing.TB) string {
	path, err := exec.LookPath("git")
	if err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("git is not installed")
	}
	return path
}

func environment(home string) []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com",
		"GIT_CONFIG_PARAMETERS='init.defaultBranch=main' 'gc.auto=0' 'maintenance.auto=false' 'receive.autogc=false' 'core.fsync=none'",
	}
}
