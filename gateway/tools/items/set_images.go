package items

import (
	"context"
	"errors"
	"strings"

	"remit/gateway/alm"
	"remit/gateway/input"
	"remit/gateway/plain"
	"remit/gateway/provenance"
	"remit/gateway/store"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/polarion/richtext"
)

const setImagesName = "set_images"

func init() {
	register(tool{
		name: setImagesName, plan: taking(planSetImages), required: []string{"id", "images"},
		access: input.SetImages, kind: input.Item,
		description: "Replaces a work item's screens with these images. The files of the old ones stay attached.",
		arguments: `"id": ` + anItem + `, "images": {"type": "array", "maxItems": 20, "items": {
			"type": "object", "additionalProperties": false, "required": ["image"], "properties": {"title": ` + aLine + `,
			"image": {"type": "string", "maxLength": 1000, "description": "The handle that came with an image, or the workitemimg:… of a screen to keep."}}}}`,
	})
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

// A picture is a screen that has been checked: one that the item shows already, or else a file to attach.
type picture struct {
	tag         string
	name, title string
	data        []byte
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
	change, kept := wire.Change{Target: it.ID, Field: alm.FieldScreens}, htmlIn(old)
	if !keepOld { // an addition does not depend on what is there, so two can wait together
		change.Old, change.OldExact, kept = show(alm.FieldScreens, old), exact(old), ""
	}
	pictures := make([]picture, len(screens))
	for i, s := range screens {
		if pictures[i], err = c.pictureOf(s, htmlIn(old)); err != nil {
			return nil, err
		} else if pictures[i].tag == "" {
			change.Images = append(change.Images, s.Image)
		}
	}
	if len(change.Images) == 0 && richtext.Markdown(kept+paragraphs(pictures)) == richtext.Markdown(htmlIn(old)) {
		return c.nothingToDo("%s has these screens already.", it.ID), nil
	}
	change.New = strings.Join(each(screens, func(s screen) string { return plain.Collapse(s.Image + " " + s.Title) }), "\n")
	c.willChange(change)
	return func(ctx context.Context) (string, error) {
		if err := c.attach(ctx, it, pictures); err != nil {
			return "", err
		}
		html := richtext.WithCommentAnchors(htmlIn(old), kept+paragraphs(pictures))
		field := polarion.Field{ID: alm.FieldScreens, Kind: polarion.KindRichText}
		return "", c.update(ctx, it, settings{{field, polarion.ValueOf(polarion.HTML(html))}})
	}, nil
}

func (c *call) pictureOf(s screen, present string) (picture, error) {
	p := picture{title: plain.Collapse(s.Title), tag: richtext.KeepImage(present, s.Image, plain.Collapse(s.Title))}
	if err := checkText("title", s.Title); err != nil || p.tag != "" {
		return p, err
	}
	image, data, err := provenance.GetImage(c.g.Store, c.caller.Agent, c.caller.Project, s.Image)
	if errors.Is(err, store.ErrNotFound) {
		err = mistaken("you have no image with the handle %.100q; a handle comes with each image that a connected system returns", s.Image)
	}
	p.name, p.data = image.Handle+extensions[image.MediaType], data
	return p, err
}

func paragraphs(pictures []picture) string {
	return strings.Join(each(pictures, func(p picture) string { return "<p>" + p.tag + "</p>" }), "")
}

// attach sends the files, and gives each its tag. That takes time, so it fails if the screens have changed meanwhile.
func (c *call) attach(ctx context.Context, it *item, pictures []picture) error {
	for i, p := range pictures {
		if p.tag != "" {
			continue
		}
		attachment, err := c.project.Attach(ctx, it.ID, p.name, p.title, p.data)
		if err != nil {
			return err
		}
		c.did("Attached %s to %s.", attachment, it.ID)
		pictures[i].tag = richtext.Image("workitemimg:"+attachment, p.title)
	}
	now, err := c.project.Item(ctx, it.ID, polarion.Fields)
	if err == nil && htmlIn(now.Values[alm.FieldScreens]) != htmlIn(it.Values[alm.FieldScreens]) {
		return justChanged("the screens of " + it.ID)
	}
	return err
}
