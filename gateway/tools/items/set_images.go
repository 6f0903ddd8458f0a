package items

import (
	"context"
	"errors"
	"slices"
	"strings"

	"remit/gateway/alm"
	"remit/gateway/input"
	"remit/gateway/provenance"
	"remit/gateway/store"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/polarion/richtext"
)

const setImagesName = "set_images"

func setImages() tool {
	return tool{
		name: setImagesName, plan: taking(planSetImages), required: []string{"id", "images"},
		description: "Replaces a work item's screens with these images. The files of the old ones stay attached.",
		arguments: `"id": ` + anItem + `, "images": {"type": "array", "maxItems": 20, "items": {
			"type": "object", "additionalProperties": false, "required": ["image"], "properties": {"title": ` + aLine + `,
			"image": {"type": "string", "maxLength": 1000, "description": "The handle that came with an image, or the workitemimg:… of a screen to keep."}}}}`,
	}
}

// A screen is an image as an agent names it.
type screen struct {
	Image string `json:"image"`
	Title string `json:"title"`
}

type imagesUpdate struct {
	ID     string   `json:"id"`
	Images []screen `json:"images"`
}

func planSetImages(ctx context.Context, c *call, args imagesUpdate) (work, error) {
	return c.planScreens(ctx, args.ID, args.Images, false)
}

// A file is an image that is yet to be attached.
type file struct {
	name string
	data []byte
}

// planScreens puts images in an item's screens, after the old ones or in their place.
func (c *call) planScreens(ctx context.Context, id string, screens []screen, keepOld bool) (work, error) {
	it, fields, err := c.itemWithFields(ctx, input.SetImages, id)
	if err != nil {
		return nil, err
	} else if !hasField(fields, alm.FieldScreens) {
		return nil, notSetUp(c.project.ID, "the field "+alm.FieldScreens)
	}
	old := it.Values[alm.FieldScreens]
	change := wire.Change{Target: it.ID, Field: alm.FieldScreens}
	if !keepOld { // an addition does not depend on what is there, so two can wait together
		change.Old, change.OldExact = show(alm.FieldScreens, old), exact(old)
	}
	files := make([]*file, len(screens))
	for i, s := range screens {
		if files[i], err = c.fileOf(s, richtext.Images(htmlIn(old))); err != nil {
			return nil, err
		} else if files[i] != nil {
			change.Images = append(change.Images, s.Image)
		}
	}
	change.New = strings.Join(each(screens, func(s screen) string { return words(s.Image + " " + s.Title) }), "\n")
	c.willChange(change)
	return func(ctx context.Context) (string, error) {
		var html string
		if keepOld {
			html = htmlIn(old)
		}
		for i, s := range screens {
			if f := files[i]; f != nil {
				attachment, err := c.project.Attach(ctx, it.ID, f.name, words(s.Title), f.data)
				if err != nil {
					return "", err
				}
				c.did("Attached %s to %s.", attachment, it.ID)
				s.Image = "workitemimg:" + attachment
			}
			html += "<p>" + richtext.Image(s.Image, words(s.Title)) + "</p>"
		}
		field := polarion.Field{ID: alm.FieldScreens, Kind: polarion.KindRichText}
		return "", c.update(ctx, it, settings{{field, polarion.ValueOf(polarion.HTML(html))}})
	}, nil
}

// fileOf returns the image that a screen names, or nil if the item shows it already.
func (c *call) fileOf(s screen, present []string) (*file, error) {
	if err := checkText("title", s.Title); err != nil || slices.Contains(present, s.Image) {
		return nil, err
	}
	image, data, err := provenance.GetImage(c.g.Store, c.caller.Agent, c.caller.Project, s.Image)
	if errors.Is(err, store.ErrNotFound) {
		err = mistaken("you have no image with the handle %.100q; a handle comes with each image that a connected system returns", s.Image)
	}
	return &file{image.Handle + extensions[image.MediaType], data}, err
}
