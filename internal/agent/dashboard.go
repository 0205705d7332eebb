package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"time"

	"earshot/internal/cli"
	"earshot/internal/config"
	"earshot/internal/dashboard"
	"earshot/internal/duck"
	"earshot/internal/listener"
	"earshot/pipelines"
)

// statusTimeout is how long serve waits for an agent's status endpoint.
const statusTimeout = 3 * time.Second

func (a *Agent) addDashboard() error {
	options := a.Config.Dashboard
	if options == nil || options.Listen.IsZero() {
		return nil
	}
	a.services = append(a.services, func(ctx context.Context) error {
		site, err := a.Config.site(a.Config.DefaultBackend(), a.log)
		if err != nil {
			return err
		}
		site.Status = func(context.Context) ([]pipelines.Status, error) { return a.Engine.Status(), nil }
		return dashboard.NewServer(site, *options).Serve(ctx, func(url string) { a.log.Info("serving the dashboard", "url", url) })
	})
	return a.Config.node.Place(config.At("dashboard", errors.Join(options.Check(), canQuery())))
}

// canQuery fails in the static build.
func canQuery() error {
	if !duck.Available {
		return duck.ErrUnavailable
	}
	return nil
}

func (c *Config) site(where Backend, log *slog.Logger) (dashboard.Site, error) {
	backend, err := where.Queries()
	return dashboard.Site{Backend: backend, Defaults: c.Report.Request, DeadLetterDir: pipelines.DeadLetterDir(string(c.DataDir)), Log: log}, err
}

// Serve serves the dashboard and the API, without running the config's pipelines, until ctx ends.
// listen, if not empty, replaces the config's address.
func Serve(ctx context.Context, flags *BackendFlags, listen string, stderr io.Writer) error {
	c, where, err := flags.Resolve()
	if err != nil {
		return err
	}
	options := config.Defaults[dashboard.Options]()
	if c.Dashboard != nil {
		options = *c.Dashboard
	}
	options.Token = cmp.Or(config.Secret(os.Getenv("EARSHOT_DASHBOARD_TOKEN")), options.Token)
	if listen != "" {
		if options.Listen, err = listener.ParseAddress(listen); err != nil {
			return cli.Usage(fmt.Errorf("--listen: %w", err))
		}
	}
	if err := errors.Join(options.Check(), canQuery()); err != nil {
		return cli.Usage(err)
	}
	site, err := c.site(where, cli.Logger(stderr, c.Log))
	if err != nil {
		return err
	}
	if c.Status != nil {
		site.Status = c.Status.fetch
	}
	return dashboard.NewServer(site, options).Serve(ctx, func(url string) {
		fmt.Fprintf(stderr, "Serving %s at %s\nPress Ctrl-C to stop.\n", site.Backend, url)
	})
}

// fetch asks the agent that runs with these options.
func (o *StatusOptions) fetch(ctx context.Context) ([]pipelines.Status, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+o.Listen.String()+"/status", nil)
	if err != nil {
		return nil, err
	}
	if o.Token != "" {
		request.Header.Set("Authorization", "Bearer "+o.Token.Reveal())
	}
	// A transport of its own keeps the token from a proxy.
	client := http.Client{Timeout: statusTimeout, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", o.Listen, response.Status)
	}
	var page StatusPage
	err = json.NewDecoder(response.Body).Decode(&page)
	return page.Pipelines, err
}
