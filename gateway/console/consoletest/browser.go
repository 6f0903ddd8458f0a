package consoletest

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	st "remit/gateway/server/servertest"
)

// Main runs a package's tests, and then stops the browser and any gateways that they leased.
// A package that calls [Open] calls it from TestMain.
func Main(m *testing.M) {
	st.RunLeasing(m)
	stopChromium()
}

var stopChromium = func() {}

// chromium is the one process in which each [Browser] has a window and cookies of its own.
var chromium = sync.OnceValues(func() (context.Context, error) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath("chromium"), chromedp.DisableGPU, chromedp.WindowSize(1360, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0)) // it does not start as root otherwise
	allocator, free := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, stop := chromedp.NewContext(allocator)
	stopChromium = func() { stop(); free() }
	return ctx, chromedp.Do(ctx)
})

// Browser is a window of headless Chromium. Each method waits for what it needs, and ends
// the test if that does not come. It says yes to every data-confirm.
type Browser struct {
	t   testing.TB
	url string
	ctx context.Context
}

// Open opens a path as a person, or with "" as a stranger. The test fails on any
// script error, and on anything that the content policy blocks.
func Open(t testing.TB, g *st.Gateway, person, path string) *Browser {
	t.Helper()
	if _, err := exec.LookPath("chromium"); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("chromium is not on PATH; .ci/install provides it")
	}
	ctx, closeWindow := chromedp.NewContext(st.Must(chromium())(t), chromedp.WithNewBrowserContext())
	b := &Browser{t, g.URL, ctx}
	var listening sync.WaitGroup
	t.Cleanup(func() { closeWindow(); listening.Wait() })
	messages, dialogs := chromedp.Console(ctx), chromedp.Events(ctx, page.JavascriptDialogOpening)
	listening.Go(func() {
		for m := range messages { // a refused page is logged as an error of the network
			if m.IsException() || m.Type == chromedp.ConsoleError && m.Source != "network" {
				t.Errorf("in the browser, at %s:%d: %s", m.URL, m.Line+1, m)
			}
		}
	})
	listening.Go(func() {
		for range dialogs {
			_, _ = chromedp.Call(ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true}) // or the window has closed
		}
	})
	if person != "" {
		st.Must(chromedp.Call(ctx, network.SetCookie, network.SetCookieParams{Name: sessionCookie, Value: session(t, g, person), URL: g.URL}))(t)
	}
	b.Go(path)
	return b
}

func (b *Browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// Go goes to a path.
func (b *Browser) Go(path string) { b.t.Helper(); b.do(chromedp.Navigate(b.url + path)) }

//go:embed browser.js
var steps string

// await repeats a step of browser.js until it has an answer.
func (b *Browser) await(step string, args ...string) string {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	call := fmt.Sprintf("(%s).run(%q, %s)", steps, step, st.Must(json.Marshal(args))(b.t))
	var last error
	for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		answer, err := chromedp.Run(ctx, chromedp.Evaluate[string](call))
		if err == nil {
			return answer
		} else if ctx.Err() == nil {
			last = err
		}
	}
	shown, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`location + "\n" + document.body.innerText`)) // only to explain
	b.t.Fatalf("%s %q: %v\n%s", step, args, last, shown)
	return ""
}

// Click clicks the first visible element that a selector finds.
func (b *Browser) Click(selector string) { b.t.Helper(); b.await("click", selector) }

// Press clicks the first visible button, link, summary or label whose text is, or else starts with, that.
func (b *Browser) Press(label string) { b.t.Helper(); b.await("press", label) }

// Type types at the end of a field, key by key.
func (b *Browser) Type(selector, text string) {
	b.t.Helper()
	b.await("focus", selector)
	b.do(chromedp.KeyEvent(text))
}

// Select chooses the option with that value.
func (b *Browser) Select(selector, value string) { b.t.Helper(); b.await("select", selector, value) }

// WaitText waits until the page shows a text.
func (b *Browser) WaitText(text string) { b.t.Helper(); b.await("shown", text) }

// WaitGone waits until the page does not show a text.
func (b *Browser) WaitGone(text string) { b.t.Helper(); b.await("gone", text) }

// Value returns what is in a field.
func (b *Browser) Value(selector string) string { b.t.Helper(); return b.await("value", selector) }

// Eval returns the value of a JavaScript expression, as a string.
func (b *Browser) Eval(expression string) string {
	b.t.Helper()
	b.await("shown", "")
	return st.Must(chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")")))(b.t)
}

// Screenshot writes NAME-light.png, NAME-dark.png and NAME-phone.png to the folder that
// REMIT_SCREENSHOTS names, and fails the test if the page is wider than the screen.
// Without that variable it does nothing.
func (b *Browser) Screenshot(name string) {
	b.t.Helper()
	folder := os.Getenv("REMIT_SCREENSHOTS")
	if folder == "" {
		return
	}
	for _, look := range []struct {
		name, scheme string
		width        int64
	}{{"phone", "light", 390}, {"dark", "dark", 1360}, {"light", "light", 1360}} {
		scheme := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.scheme}}
		st.Must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: scheme}))(b.t)
		b.do(chromedp.EmulateViewport(look.width, 900))
		if b.Eval("document.documentElement.scrollWidth > innerWidth") == "true" {
			b.t.Errorf("%s is wider than %d pixels", name, look.width)
		}
		// A window as tall as the page, so that the navigation reaches its end.
		b.do(chromedp.EmulateViewport(look.width, st.Must(chromedp.Run(b.ctx, chromedp.Evaluate[int64]("document.documentElement.scrollHeight")))(b.t)))
		png := st.Must(chromedp.Run(b.ctx, chromedp.CaptureScreenshot()))(b.t)
		st.Must(0, os.MkdirAll(folder, 0o755))(b.t)
		st.Must(0, os.WriteFile(filepath.Join(folder, name+"-"+look.name+".png"), png, 0o644))(b.t)
	}
	b.do(chromedp.EmulateViewport(1360, 900))
}
