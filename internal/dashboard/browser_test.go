package dashboard_test

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"

	"earshot/internal/agent"
	"earshot/internal/testenv"
	"earshot/reports/reporttest"
)

func TestReadingTheDashboard(t *testing.T) {
	store := reporttest.Store(t, station()...)
	base := serve(t, store.Backend, "")
	b := openTab(t, base)
	cli := func(report string, more ...string) []string {
		return append([]string{"report", report, "--store", store.Dir, "--from", "2026-10-05", "--to", "2026-10-07", "--zone", "Europe/Paris"}, more...)
	}

	b.visit(base + "?from=2026-10-01&through=2026-10-07")
	b.want(".value", "35|8|28|")
	b.want("#shows td", "news|28|"+markup+"|7")
	b.want("#downloads .legend button", "news|</script><img")
	b.want("#downloads-rule", "IAB Podcast Measurement Guidelines")
	b.want("#countries", "add the geoip filter")
	b.wantSound("podcasts")

	b.MustElement("#custom summary").MustClick()
	b.MustEval(`() => Object.entries({from: '2026-10-05', through: '2026-10-06', zone: 'Europe/Paris'})
		.forEach(([name, value]) => (document.forms[0].elements[name].value = value))`)
	b.follow(func() { b.MustElement("#custom button").MustClick() })
	b.want(".value", measure(t, "downloads", cli("downloads", "--every", "all")...)+"|"+measure(t, "listeners", cli("podcast-audience", "--every", "all")...))
	b.want(".detail", "▲ 44.4% vs 9 the 2 days before")

	b.follow(func() { b.MustElement("#shows a:not(.csv)").MustType(input.Enter) })
	b.want("h1", "news")
	b.want("#episodes td", "/4/6.mp3|6|/4/5.mp3|5")
	if got, want := b.download("#downloads .csv"), earshot(t, cli("downloads", "--every", "hour", "--by", "episode", "--where", "show=news", "--format", "csv")...); got != want {
		t.Errorf("downloaded:\n%s\nwant:\n%s", got, want)
	}
	b.follow(func() { b.MustElement(".filters a").MustClick() })
	b.follow(func() { b.MustElementR("#shows a", "bold").MustClick() })
	b.want("h1", markup)
	b.wantSound("a show")

	b.follow(func() { b.MustElementR(".masthead a", "Live").MustClick() })
	b.want(".heading p", "5 Oct 2026 to 6 Oct 2026 · Europe/Paris")
	b.want(".value", "|"+measure(t, "tlh", cli("audience", "--every", "all")...)+"|1|0.50")
	b.want("#stream-audience td", markup)
	b.wantSound("live")

	b.visit(base + "twitch?range=2026-10")
	b.want("#new td", "example|12|"+markup)
	b.wantSound("twitch")
	b.follow(func() { b.MustElementR(".masthead a", "Pipeline").MustClick() })
	b.follow(func() { b.MustElementR(".ranges a", "7 days").MustClick() })
	b.want(".ranges [aria-current]", "7 days")
	b.want("#examples td", markup)
	b.wantSound("pipeline")

	background := func() string { return b.MustEval(`() => getComputedStyle(document.body).backgroundColor`).Str() }
	light := background()
	b.MustElement("#theme").MustClick()
	if b.visit(base + "live"); background() == light {
		t.Error("the chosen theme did not last")
	}
}

func TestAPageRefreshesItself(t *testing.T) {
	store := reporttest.Store(t, station()[0])
	base := serve(t, store.Backend, "refresh: 1s")
	b := openTab(t, base)
	b.visit(base + "podcasts?range=2026-10")
	b.MustEval(`() => (document.getElementById('shows-rule').open = true)`)
	earshot(t, "import", "--store", store.Dir, reporttest.WriteFile(t, `192.0.2.7 - - [02/Oct/2026:10:00:00 +0000] "GET /a.mp3 HTTP/1.1" 200 2000000 "-" "VLC/3"`+"\n"))
	testenv.Eventually(t, "the new download", func() bool { return strings.HasPrefix(b.text(".value"), "36|") })
	if b.wantSound("refreshed"); b.count("#shows-rule[open]") != 1 {
		t.Error("what the reader had opened was closed")
	}
}

func TestFiles(t *testing.T) {
	store, dir := reporttest.Store(t, station()...), t.TempDir()
	b := openTab(t, "file://"+dir)
	open := func(args ...string) {
		path := filepath.Join(dir, args[1][:3]+".html")
		if err := os.WriteFile(path, []byte(earshot(t, append(args, "--store", store.Dir)...)), 0o600); err != nil {
			t.Fatal(err)
		}
		b.visit("file://" + path)
		if b.wantSound(args[1]); b.count("canvas") == 0 {
			t.Errorf("%s has no chart", args[1])
		}
	}
	open("report", "top", "--by", "agent", "--format", "html")
	b.want("td", markup+"|1")
	b.want(".explanation", "Counts the events")
	open("sql", "SELECT qcontext, count(*) FROM requests GROUP BY ALL", "--format", "html")
	b.want("td", markup+"|7")
	open("report", "words", "--dataset", "twitch_streams", "--field", "title", "--format", "html")
	b.want("td", "bold")

	open("report", "overview")
	b.want("#podcasts .value", "35|8|")
	b.want("#shows td", markup)
	if got, want := b.download("#apps .csv"), "period,app,downloads\n2026-10-01,Overcast,35\n"; got != want {
		t.Errorf("downloaded %q", got)
	}
	b.MustElementR(".masthead a", "Twitch").MustClick()
	b.MustElement("#new").MustWaitVisible()
	b.want("#new td", markup)
	b.wantSound("the overview's Twitch page")
}

func TestDemoFillsEveryPage(t *testing.T) {
	dir, address := filepath.Join(t.TempDir(), "demo"), testenv.FreeAddress(t)
	earshot(t, "demo", "--dir", dir)
	if out := earshot(t, "demo", "--dir", dir); !strings.Contains(out, "Morning Ledger") {
		t.Errorf("the second demo printed: %s", out)
	}
	flags := agent.BackendFlags{ConfigFlags: agent.ConfigFlags{Path: filepath.Join(dir, "earshot.yaml")}}
	if failed := measure(t, "count", "report", "count", "-c", flags.Path, "--every", "all", "--where", "tags=_grokparsefailure"); failed != "3" {
		t.Errorf("the demo's 3 bad lines count as %s, so the first demo's data is left", failed)
	}
	b := openTab(t, "")
	b.visit("file://" + filepath.Join(dir, "dashboard.html"))
	if empty := b.text("main .message"); empty != "" || b.count(".page") != 4 || b.count(".change") < 6 {
		t.Errorf("%d pages and %d comparisons; empty panels: %s", b.count(".page"), b.count(".change"), empty)
	}
	background(t, func(ctx context.Context) error { return agent.Serve(ctx, &flags, address, io.Discard) })
	testenv.WaitForPort(t, address)
	b.MustSetViewport(360, 740, 1, false)
	for _, page := range []string{"podcasts", "live", "twitch", "pipeline"} {
		b.visit("http://" + address + "/" + page)
		if b.wantSound(page + " on a phone"); b.count("canvas") == 0 || b.count("main .failure") > 0 {
			t.Errorf("%s: %s", page, b.text("main .message"))
		}
	}
}

func TestDemoLeavesOtherFoldersAlone(t *testing.T) {
	dir := t.TempDir()
	own := filepath.Join(dir, "data")
	if err := os.WriteFile(own, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := exec.CommandContext(t.Context(), testenv.Binary(t), "demo", "--dir", dir).CombinedOutput()
	if err == nil || !strings.Contains(string(out), "--dir") || string(must(os.ReadFile(own))) != "mine" {
		t.Errorf("%v: %s", err, out)
	}
}
