package changes

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"remit/gateway/console/frame"
	"remit/gateway/plain"
	"remit/gateway/wire"
)

// whole sends all of a call as plain text, however large it is.
func whole(v *frame.Visit) (frame.File, error) {
	held, err := v.Held(v.Context(), v.PathValue("id"))
	if err != nil {
		return frame.File{}, err
	}
	return frame.File{Name: "held-" + held.ID + ".txt", Type: "text/plain; charset=utf-8", Inline: true, Write: func(w io.Writer) error {
		out := bufio.NewWriter(w)
		writeWhole(out, held)
		return out.Flush()
	}}, nil
}

func writeWhole(w io.Writer, held *wire.Held) {
	// Each line of a value has a bar before it, so that none can pass for a heading.
	value := func(label, text string) {
		for line := range strings.Lines(plain.Text(text)) {
			fmt.Fprintf(w, "  %s | %s\n", label, strings.TrimSuffix(line, "\n"))
		}
	}
	fmt.Fprintf(w, "Held call %s: %s\nDigest: %s\n", held.ID, plain.Line(held.Tool), held.Digest)
	for _, c := range held.Changes {
		fmt.Fprintf(w, "\n%s, %s\n", plain.Line(c.Target), plain.Line(c.Field))
		value("old", c.Old)
		value("new", c.New)
		value("old, exactly", c.OldExact)
		value("new, exactly", c.NewExact)
	}
	if held.Pruned {
		fmt.Fprint(w, "\nThe arguments and any answer were pruned.\n")
		return
	}
	fmt.Fprintf(w, "\nArguments, exactly as they are sent:\n%s\n", plain.JSON(string(held.Args)))
	if held.Result != nil {
		fmt.Fprintf(w, "\nThe answer:\n%s\n", plain.JSON(string(held.Result)))
	}
}

// image sends an image that a call adds in Polarion, or has in an argument.
func image(v *frame.Visit) (frame.File, error) {
	data, err := imageData(v, v.PathValue("id"), v.URL.Query().Get("handle"), v.URL.Query().Get("argument"))
	if err != nil {
		return frame.File{}, err
	}
	kind := http.DetectContentType(data)
	if !slices.Contains(imageTypes, kind) {
		return frame.File{}, frame.Fail(http.StatusNotFound, "The call has no such image.")
	}
	return frame.File{Name: strings.Replace(kind, "/", ".", 1), Type: kind, Inline: true, Write: func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}}, nil
}

func imageData(v *frame.Visit, id, handle, argument string) ([]byte, error) {
	if handle != "" {
		image, err := v.HeldImage(v.Context(), id, handle)
		if err != nil {
			return nil, err
		}
		return image.Data, nil
	}
	held, err := v.Held(v.Context(), id)
	if err != nil {
		return nil, err
	}
	leaves, _ := leavesOf(held.Args)
	if i := slices.IndexFunc(leaves, func(l leaf) bool { return string(l.At) == argument }); i >= 0 {
		return decodeImage(leaves[i].Value), nil
	}
	return nil, nil
}
