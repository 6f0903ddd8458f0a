package items_test

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"testing"

	"remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/polarion"
	"remit/polarion/richtext"
	"remit/polarion/standin"
)

func TestImagesAreNamedByHandle(t *testing.T) {
	s := open(t, standin.Options{})
	huge := append(picture(1), make([]byte, 5<<20)...)
	result := imageResult(picture(1), []byte(`<svg onload="alert(1)"/>`), huge, picture(2))
	s.Tracker.Handle("get_issue", func(*upstreamtest.Request) string { return result })
	reply := s.Analyst.Expect("ran", "tracker__get_issue", `{}`)
	servertest.Same(t, "the server's own blocks are kept", strings.Contains(reply.Body, strings.TrimSuffix(result, "]}")), true)
	note := reply.Result.Content[5].Text
	mentions(t, note, "Image 1 has the handle img-", "Image 2 was not kept: it is not a PNG", "Image 3 was not kept: it is larger", "Image 4 has")
	servertest.Same(t, "unchanged for an agent with no use for handles", strings.Contains(s.Agent("reader", "PU").Call("tracker__get_issue", `{}`).Body, result), true)

	named, id := handles.FindAllString(note, -1), s.Write("design", "Display", "")
	add := func(handle string) string { return args(`{"id":%s,"image":%s}`, id, handle) }
	mentions(t, s.Tester.Expect("error", "add_image", add(named[0])).Text(), "you have no image")
	first, second := s.Analyst.Hold("add_image", add(named[0])), s.Analyst.Hold("add_image", add(named[1]))
	servertest.Same(t, "what the supervisor sees", bytes.Equal(servertest.Must(s.Lead.HeldImages(t.Context(), second))(t)[0].Data, picture(2)), true)
	s.Restart()
	s.decide(first, "done")
	s.decide(second, "done")
	shown := func() []string {
		return regexp.MustCompile(`workitemimg:[^"]+`).FindAllString(s.html(id, "screens"), -1)
	}
	screens := shown()
	servertest.Same(t, "screens", len(screens), 2)
	servertest.Same(t, "the second file's length", s.Item(id).Attachments[1].Length, int64(len(picture(2))))

	s.decide(s.Analyst.Hold("set_images", args(`{"id":%s,"images":[{"image":%s}]}`, id, screens[1])), "done")
	servertest.Same(t, "only the second is left", slices.Equal(shown(), screens[1:]), true)
	s.decide(s.Analyst.Hold("set_images", args(`{"id":%s,"images":[]}`, id)), "done")
	servertest.Same(t, "screens at the end", s.html(id, "screens"), "")
	servertest.Same(t, "attachments", len(s.Item(id).Attachments), 2)
}

func TestAScreenThatIsKeptKeepsItsMarkup(t *testing.T) {
	s := open(t, standin.Options{})
	const (
		plain  = `<img src="workitemimg:1-a.png" alt="Front" style="width: 90px;"/>`
		spaced = `<img src="workitemimg:2-side%20view.png" title="Side" style="width: 70px;"/>`
	)
	id := s.Write("design", "Display", "")
	s.edit(id, "screens", polarion.ValueOf(polarion.HTML("<p>"+spaced+"</p><p>"+plain+`</p><p><img src="workitemimg:3-c.png"/></p>`)))
	mentions(t, s.run("read_work_item", `{"ids":[%s]}`, id), "![Side](workitemimg:2-side%20view.png)")
	s.decide(s.Analyst.Hold("set_images", args(`{"id":%s,"images":[{"image":"workitemimg:1-a.png"},{"image":%s,"title":"Side"},{"image":"workitemimg:3-c.png","title":"Back"}]}`,
		id, "workitemimg:2-side%20view.png")), "done")
	servertest.Same(t, "the screens", s.html(id, "screens"), "<p>"+plain+"</p><p>"+spaced+"</p><p>"+richtext.Image("workitemimg:3-c.png", "Back")+"</p>")
}
