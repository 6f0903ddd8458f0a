package workspace

import (
	"context"
	"fmt"
	"io"

	"remit/gateway"
	"remit/gateway/roster"
	"remit/gateway/tools"
	"remit/sandbox/files"
)

var checkoutSpec = tools.Spec{
	Name: "checkout_repository", Required: []string{"repository"},
	Description: "Downloads a GitHub repository in your scope into a new folder of your workspace, without its history or submodules. " +
		"The folder is a local git repository whose first commit is tagged baseline. It has no remote: send your changes with push_workspace.",
	Arguments: placeArguments + `,
		"ref": {"type": "string", "maxLength": 250, "description": "A branch, tag or commit; by default the default branch."}`,
}

type checkout struct{ call }

func (c *checkout) Facts(ctx context.Context, s *roster.Snapshot) (gateway.Facts, error) {
	return c.facts(ctx, s, "ref")
}

func (c *checkout) Run(ctx context.Context, permit *gateway.Permit) (gateway.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, files.JobTime)
	defer cancel()
	var done string
	if err := c.fetch(ctx, permit, func(ctx context.Context, r *repository) (_ string, err error) {
		done, err = c.unpack(ctx, r)
		return done, err
	}); err != nil {
		return failure(err)
	}
	result := tools.Text(fmt.Sprintf("%s They are in the folder %s, where git diff baseline shows your changes.", done, c.folder), false, tools.Meta{})
	result.Note = done
	return result, nil
}

func (c *checkout) unpack(ctx context.Context, r *repository) (_ string, err error) {
	ref := c.text("ref")
	if ref == "" {
		if ref, err = r.defaultBranch(ctx); err != nil {
			return "", err
		}
	}
	origin := files.Origin{Connection: c.connection.ID, Repository: c.repository}
	if origin.Commit, err = r.commit(ctx, ref); err != nil {
		return "", err
	}
	var count int
	err = r.download(ctx, origin.Commit, func(archive io.Reader) (err error) {
		count, err = c.files.Unpack(ctx, c.folder, origin, archive)
		return err
	})
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Checked out the files of %s at %s (commit %s), %d in all.", c.repository, ref, origin.Commit, count), nil
}
