package items

import (
	"context"

	"remit/gateway/input"
)

const addImageName = "add_image"

func init() {
	register(tool{
		name: addImageName, plan: taking(planAddImage), required: []string{"id", "image"},
		access: input.SetImages, kind: input.Item,
		description: "Adds an image that a connected system returned to a work item's screens.",
		arguments: `"id": ` + anItem + `, "title": ` + aLine + `,
			"image": {"type": "string", "maxLength": 1000, "description": "The handle that came with the image, such as img-3f2a…"}`,
	})
}

type imageAddition struct {
	screen

	ID string `json:"id"`
}

func planAddImage(ctx context.Context, c *call, args imageAddition) (work, error) {
	return c.planScreens(ctx, args.ID, []screen{args.screen}, true)
}
