package page_test

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
)

const patience, pollEvery = 60 * time.Second, 50 * time.Millisecond

// chromium is started by the first test that needs it.
var chromium struct {
	once sync.Once
	ctx  context.Context
	stop func()
	err  error
}

func TestMain(m *testing.M) {
	status := testenv.Run(m)
	if chromium.stop != nil {
		chromium.stop()
	}
	os.Exit(status)
}

func browser(t *testing.T) context.Context {
	t.Helper()
	path := testenv.Program(t, "chromium", "chromium-browser", "google-chrome",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome")
	chromium.once.Do(func() {
		options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
			chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
		if os.Geteuid() == 0 {
			options = append(options, chromedp.NoSandbox) // it will not start as root otherwise
		}
		allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
		ctx, stopBrowser := chromedp.NewContext(allocator)
		chromium.ctx, chromium.err = ctx, chromedp.Do(ctx)
		chromium.stop = func() { stopBrowser(); stopAllocator() }
	})
	require.NoError(t, chromium.err)
	return chromium.ctx
}

type step = chromedp.Action[chromedp.Void]

// A tab is a visitor in front of the page. Each shop has its own port, and so its own storage.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// open loads a view after the setUp steps. An uncaught exception or a breach of the
// content security policy fails the test.
func (s *shop) open(view string, setUp ...step) tab {
	s.t.Helper()
	ctx, closeTab := chromedp.NewContext(browser(s.t))
	ctx, cancel := context.WithTimeout(ctx, 5*patience)
	messages, drained := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(drained)
		for message, err := range messages {
			// The browser logs every 4xx as a network error, and those are expected.
			if err == nil && message.Source != "network" && (message.IsException() || message.Type == "error") {
				s.t.Errorf("console: %s", message)
			}
		}
	}()
	s.t.Cleanup(func() {
		closeTab()
		cancel()
		<-drained
	})

	p := tab{t: s.t, ctx: ctx}
	p.do(chromedp.EmulateViewport(1100, 800), speaking("en-GB"), inColours("light"),
		command(emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true}), // tests run side by side
		chromedp.Steps(setUp...), chromedp.Navigate(s.url+view))
	p.await(`document.querySelector("#views [aria-current]") !== null`)
	return p
}

func command[Params, Result any](method cdp.Command[Params, Result], params Params) step {
	return chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, method, params)
		return err
	})
}

func speaking(languages string) step {
	return command(emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{UserAgent: "test", AcceptLanguage: languages})
}

func inColours(scheme string) step {
	return command(emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
}

func inZone(name string) step {
	return command(emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: name})
}

func withClockADayFast() step {
	return command(cdppage.AddScriptToEvaluateOnNewDocument, cdppage.AddScriptToEvaluateOnNewDocumentParams{Source: `{
		const Real = Date, now = () => Real.now() + 86_400_000;
		Date = class extends Real { constructor(when = now()) { super(when) } static now = now };
	}`})
}

func (p tab) do(steps ...step) {
	p.t.Helper()
	require.NoError(p.t, chromedp.Do(p.ctx, steps...))
}

// click waits until the element can be pressed, and aims again if the reply to an earlier step has just moved it.
func (p tab) click(selector string) {
	p.t.Helper()
	for range 10 {
		p.await(fmt.Sprintf(`%s?.ariaDisabled !== "true" && %[1]s !== undefined`, visible(selector)))
		p.eval(fmt.Sprintf(`window.hit = false, addEventListener("click", (event) => {
			if (!(window.hit = event.target.closest(%q) !== null)) event.preventDefault(), event.stopPropagation();
		}, { capture: true, once: true })`, selector))
		if p.do(chromedp.Click(chromedp.CSS(selector))); p.eval("window.hit") == "true" {
			return
		}
	}
	p.t.Fatalf("no click reaches %s", selector)
}

// doubleClick lets the page answer the first click before the second lands in the same place.
func (p tab) doubleClick(selector string, between func()) {
	p.t.Helper()
	x, y := p.centreOf(selector)
	p.do(chromedp.MouseClickXY(x, y))
	between()
	p.do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
}

func (p tab) centreOf(selector string) (x, y float64) {
	p.t.Helper()
	centre, err := chromedp.Run(p.ctx, chromedp.Evaluate[[2]float64](
		fmt.Sprintf("((box) => [box.x + box.width / 2, box.y + box.height / 2])(%s.getBoundingClientRect())", visible(selector))))
	require.NoError(p.t, err)
	return centre[0], centre[1]
}

func (p tab) press(keys string) {
	p.t.Helper()
	p.do(chromedp.KeyEvent(keys))
}

// fill pastes text over whatever a field holds.
func (p tab) fill(selector, text string) {
	p.t.Helper()
	p.await(visible(selector) + " !== undefined")
	p.eval(fmt.Sprintf("(%s.focus(), %[1]s.select())", visible(selector)))
	p.do(chromedp.KeyEvent(kb.Backspace), command(input.InsertText, input.InsertTextParams{Text: text}))
}

// pick sets a list or a time, whose keys depend on the system.
func (p tab) pick(selector string, value any) {
	p.t.Helper()
	p.awaitMatch(fmt.Sprintf(`((field) => (field.value = "%v", field.value))(%s)`, value, visible(selector)), fmt.Sprintf("^%v$", value))
	p.eval(fmt.Sprintf(`["input", "change"].map((type) => %s.dispatchEvent(new Event(type, { bubbles: true })))`, visible(selector)))
}

func (p tab) signIn(token string) {
	p.t.Helper()
	p.fill("#staff input", token)
	p.await(`document.querySelector("#staff .note").dataset.tone === "good"`)
}

// tabTo presses Tab until the element has the focus.
func (p tab) tabTo(selector string) {
	p.t.Helper()
	p.await(visible(selector) + " !== undefined")
	for range 100 {
		if p.focused(selector) {
			return
		}
		p.press(kb.Tab)
	}
	p.t.Fatalf("Tab never reaches %s", selector)
}

func (p tab) focused(selector string) bool {
	p.t.Helper()
	return p.eval(fmt.Sprintf("document.activeElement.matches(%q)", selector)) == "true"
}

// eval returns the value of a JavaScript expression as a string.
func (p tab) eval(expression string) string {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("String("+expression+"\n)"))
	require.NoError(p.t, err)
	return value
}

func (p tab) await(condition string) {
	p.t.Helper()
	p.awaitMatch(condition, "^true$")
}

func allVisible(selector string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].filter((e) => e.checkVisibility({ visibilityProperty: true }))`, selector)
}

func visible(selector string) string { return allVisible(selector) + "[0]" }

// textOf is what the elements show, with single spaces and without marks of direction.
func textOf(selector string) string {
	return allVisible(selector) + `.map((e) => e.innerText).join(" ").replace(/\p{Cf}/gu, "").replace(/\s+/g, " ").trim()`
}

func (p tab) text(selector string) string {
	p.t.Helper()
	return p.eval(textOf(selector))
}

// sees waits until the elements' text matches pattern. Those that are hidden or missing have none.
func (p tab) sees(selector, pattern string) {
	p.t.Helper()
	p.awaitMatch(textOf(selector), pattern)
}

func (p tab) awaitMatch(expression, pattern string) {
	p.t.Helper()
	require.EventuallyWithT(p.t, func(t *assert.CollectT) {
		value, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("String("+expression+")"))
		require.NoError(t, err)
		assert.Regexp(t, pattern, value, expression)
	}, patience, pollEvery)
}
