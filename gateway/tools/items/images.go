package items

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway"
	"remit/gateway/policy"
	"remit/gateway/provenance"
	"remit/gateway/store"
	"remit/gateway/tools"
)

// An image is kept if it is no larger than this, and among the first so many of a result.
const (
	maxImage  = 5 << 20
	maxImages = 20
)

// extensions has the formats that are kept, by media type. SVG is not one: it can hold a script.
var extensions = map[string]string{"image/png": ".png", "image/jpeg": ".jpg", "image/gif": ".gif", "image/webp": ".webp"}

// NameImages keeps the images in a connected system's result, and adds a text
// that names their handles, since a model cannot retype an image. For an agent
// that has no tool to use them with, the result stays as it is.
func (w *Workbench) NameImages(ctx context.Context, caller gateway.Caller, tool string, result []byte) []byte {
	if !hasPolarion(w.g.Roster()) || !bytes.Contains(result, []byte(`"image`)) {
		return result
	}
	if w.offer(ctx, caller, addImageName, nil).Effect != policy.Allow && w.offer(ctx, caller, setImagesName, nil).Effect != policy.Allow {
		return result
	}
	var members struct {
		Content jsontext.Value `json:"content"`
	}
	var blocks []block
	if json.Unmarshal(result, &members) != nil || json.Unmarshal(members.Content, &blocks) != nil {
		return result
	}
	var lines []string
	for _, b := range blocks {
		if b.Type == "image" || strings.HasPrefix(b.Resource.MediaType, "image/") && b.Resource.Blob != "" {
			number := len(lines) + 1
			lines = append(lines, fmt.Sprintf("Image %d %s.", number, w.keepImage(caller, tool, number, cmp.Or(b.Data, b.Resource.Blob))))
		}
		if len(lines) > maxImages {
			break
		}
	}
	if len(lines) == 0 {
		return result
	}
	note, _ := json.Marshal(block{Type: "text", Text: "From Remit, for add_image and set_images:\n" + strings.Join(lines, "\n")}) // it is valid text
	named, err := tools.SetMember(result, "content", slices.Concat(members.Content[:len(members.Content)-1], []byte(","), note, []byte("]")))
	if err != nil {
		return result
	}
	return named
}

// A block is a piece of a result's content.
type block struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitzero"`
	Data     string `json:"data,omitzero"`
	Resource struct {
		MediaType string `json:"mimeType"`
		Blob      string `json:"blob"`
	} `json:"resource,omitzero"`
}

// keepImage returns the end of a sentence that says what became of an image.
func (w *Workbench) keepImage(caller gateway.Caller, tool string, number int, encoded string) string {
	if number > maxImages {
		return fmt.Sprintf("and any after it were not kept: the limit is %d in a result", maxImages)
	}
	data, err := base64.StdEncoding.DecodeString(encoded)
	mediaType := http.DetectContentType(data) // the server's word is not enough
	switch {
	case err != nil || extensions[mediaType] == "":
		return "was not kept: it is not a PNG, JPEG, GIF or WebP image"
	case len(data) > maxImage:
		return fmt.Sprintf("was not kept: it is larger than the limit of %d MiB", maxImage>>20)
	}
	payload := store.NewPayload(data)
	image := provenance.Image{Agent: caller.Agent, Project: caller.Project, Handle: "img-" + payload.Digest[:20], MediaType: mediaType, Tool: tool}
	if err := w.g.Store.Write(func(tx *store.Tx) error { return provenance.AddImage(tx, image, payload, w.g.Now()) }); err != nil {
		w.g.Log.Error("keeping an image", "tool", tool, "error", err)
		return "was not kept: the gateway could not store it"
	}
	return "has the handle " + image.Handle
}
