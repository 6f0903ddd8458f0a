package files

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-json-experiment/json"
)

// Client has [Main] do jobs in one sandbox. It bounds and checks each answer.
type Client func(ctx context.Context, args []string, stdin io.Reader, stdout io.Writer) error

// ProblemError says what is wrong with the files. It is the sandbox's word.
type ProblemError string

func (p ProblemError) Error() string { return string(p) }

// JobTime is the limit for each job.
const JobTime = 5 * time.Minute

const errGarbled = ProblemError("the sandbox's answer is not one that the job could give")

// Read returns the content of a file of up to [MaxFile] bytes.
func (c Client) Read(ctx context.Context, path string) ([]byte, error) {
	content, err := ask[[]byte](ctx, c, jobRead, path, nil, 2*MaxFile)
	if len(content) > MaxFile {
		return nil, errGarbled
	}
	return content, err
}

// Unpack makes a new folder, with a git baseline, of a repository's tar.gz. It returns the number of files.
func (c Client) Unpack(ctx context.Context, folder string, origin Origin, archive io.Reader) (int, error) {
	line, err := json.Marshal(origin)
	if err != nil {
		return 0, err
	}
	return ask[int](ctx, c, jobUnpack, folder, io.MultiReader(bytes.NewReader(append(line, '\n')), archive), 0)
}

// Compare says how a folder differs from its baseline.
func (c Client) Compare(ctx context.Context, folder string) (Comparison, error) {
	const room = 8 << 20
	found, err := ask[Comparison](ctx, c, jobCompare, folder, nil, room)
	if len(found.Changes) > MaxChanges || found.Origin.Commit != "" && !plumbing.IsHash(found.Origin.Commit) {
		return Comparison{}, errGarbled
	}
	for i, change := range found.Changes {
		if !validPath(change.Path) || change.Size < 0 || i > 0 && found.Changes[i-1].Path >= change.Path {
			return Comparison{}, errGarbled
		}
	}
	return found, err
}

// Gather returns the text of each changed file, and fails if one is no longer as it was compared.
func (c Client) Gather(ctx context.Context, folder string, changes []Change) (texts []string, _ error) {
	var paths []string
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	request, err := json.Marshal(paths)
	if err != nil {
		return nil, err
	}
	contents, err := ask[[][]byte](ctx, c, jobGather, folder, bytes.NewReader(request), MaxGathered*3/2)
	if err != nil {
		return nil, err
	}
	asCompared := func(content []byte, change Change) bool { return BlobOf(content) == change.Now.Blob && IsText(content) }
	if !slices.EqualFunc(contents, changes, asCompared) {
		return nil, ProblemError("the files changed while they were being read; try again once nothing writes to them")
	}
	for _, content := range contents {
		texts = append(texts, string(content))
	}
	return texts, nil
}

// Note remembers a push of a folder.
func (c Client) Note(ctx context.Context, folder string, p Push) error {
	request, err := json.Marshal(p)
	if err == nil {
		_, err = ask[bool](ctx, c, jobNote, folder, bytes.NewReader(request), 0)
	}
	return err
}

// ask has a job done whose result takes no more than room.
func ask[T any](ctx context.Context, c Client, job, path string, stdin io.Reader, room int) (none T, _ error) {
	const roomForProblem, longestProblem = 64 << 10, 1000
	if strings.Contains(path, "\x00") {
		return none, ProblemError("a path cannot have a zero byte")
	}
	ctx, cancel := context.WithTimeout(ctx, JobTime)
	defer cancel()
	out := &bounded{limit: room + roomForProblem}
	var a answer[T]
	switch err := c(ctx, []string{job, path}, stdin, out); {
	case out.full:
		return none, errGarbled
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return none, fmt.Errorf("the work in the sandbox ran out of time: %w", cmp.Or(err, ctx.Err()))
	case err != nil:
		return none, err
	case json.Unmarshal(out.data, &a, json.RejectUnknownMembers(true)) != nil:
		return none, errGarbled
	case a.Problem != "":
		return none, ProblemError(fmt.Sprintf("%.*s", longestProblem, a.Problem))
	default:
		return a.Result, nil
	}
}

type bounded struct {
	data  []byte
	limit int
	full  bool
}

func (b *bounded) Write(p []byte) (int, error) {
	if b.full = b.full || len(b.data)+len(p) > b.limit; b.full {
		return 0, errGarbled
	}
	b.data = append(b.data, p...)
	return len(p), nil
}
