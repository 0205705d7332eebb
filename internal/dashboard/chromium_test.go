package dashboard_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/proto"

	"earshot/internal/testenv"
	"earshot/internal/testenv/browser"
)

// tab is a page in headless Chromium. Any console error, dialog or request that leaves its home fails the test.
type tab struct {
	*rod.Page
	t *testing.T

	mu       sync.Mutex
	problems []string
}

// openTab starts a browser. home is what every request's URL must begin with.
func openTab(t *testing.T, home string) *tab {
	t.Helper()
	chromium := browser.Launcher(testenv.Program(t, "chromium"))
	address, err := chromium.Launch()
	if err != nil {
		t.Fatal(err)
	}
	connected := rod.New().ControlURL(address).WithPanic(func(v any) { t.Fatal(v) }).MustConnect()
	b := &tab{Page: connected.MustPage().Timeout(3 * time.Minute), t: t}
	t.Cleanup(func() {
		if connected.Close() != nil {
			chromium.Kill()
		}
		chromium.Cleanup()
		b.mu.Lock()
		defer b.mu.Unlock()
		for _, problem := range b.problems {
			t.Error(problem)
		}
	})
	go b.EachEvent(
		func(e *proto.RuntimeConsoleAPICalled) { b.note("console: %v", e.Args[0].Value) },
		func(e *proto.RuntimeExceptionThrown) { b.note("exception: %+v", e.ExceptionDetails.Exception) },
		func(e *proto.PageJavascriptDialogOpening) { b.note("dialog: %s", e.Message) },
		func(e *proto.LogEntryAdded) {
			if e.Entry.Level == proto.LogLogEntryLevelError {
				b.note("error: %s", e.Entry.Text)
			}
		},
		func(e *proto.NetworkRequestWillBeSent) {
			if !strings.HasPrefix(e.Request.URL, home) && !strings.HasPrefix(e.Request.URL, "data:") {
				b.note("outside request: %s", e.Request.URL)
			}
		})()
	return b
}

func (b *tab) note(format string, args ...any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.problems = append(b.problems, fmt.Sprintf(format, args...))
}

// follow does something that loads another page, and waits for that.
func (b *tab) follow(act func()) {
	loaded := b.WaitNavigation(proto.PageLifecycleEventNameLoad)
	act()
	loaded()
}

func (b *tab) visit(address string) { b.follow(func() { b.MustNavigate(address) }) }

func (b *tab) text(selector string) string {
	return b.MustEval(`(s) => [...document.querySelectorAll(s)].map((e) => e.textContent).join('|')`, selector).Str()
}

func (b *tab) count(selector string) int {
	return b.MustEval(`(s) => document.querySelectorAll(s).length`, selector).Int()
}

func (b *tab) want(selector, text string) {
	b.t.Helper()
	if got := b.text(selector); !strings.Contains(got, text) {
		b.t.Errorf("%s: got %q, want %q", selector, got, text)
	}
}

// wantSound checks that the charts in view are drawn, that no text became markup, and that nothing sticks out.
func (b *tab) wantSound(what string) {
	b.t.Helper()
	fault := b.MustEval(`() => {
		if (document.querySelector('main img, main script, td b, h1 b, .legend b')) return 'text became markup';
		if (document.documentElement.scrollWidth > document.documentElement.clientWidth) return 'the page is wider than the window';
		const blank = (canvas) => !canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
		return [...document.querySelectorAll('canvas')].some((canvas) => canvas.offsetParent && blank(canvas)) ? 'a chart is blank' : '';
	}`).Str()
	if fault != "" {
		b.t.Errorf("%s: %s", what, fault)
	}
}

// download clicks a link, and returns the file that the browser saved.
func (b *tab) download(selector string) string {
	b.t.Helper()
	dir := b.t.TempDir()
	saved := b.Browser().Timeout(time.Minute).WaitDownload(dir)
	b.MustElement(selector).MustClick()
	return string(must(os.ReadFile(filepath.Join(dir, saved().GUID))))
}
