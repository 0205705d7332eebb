package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"earshot/internal/config"
	"earshot/internal/delivery"
	"earshot/internal/listener"
	"earshot/pipelines"
)

// unhealthyAfter keeps a passing fault from failing the health check.
const unhealthyAfter = 30 * time.Second

// StatusOptions configure the status endpoint.
type StatusOptions struct {
	Listen listener.Address `yaml:"listen" default:"127.0.0.1:9614" short:"true" doc:"The address to serve on."`
	Token  config.Secret    `yaml:"token" doc:"Required of every request but /healthz, as a Bearer token. Without one, no run can be started by POST."`
	listener.Exposure
}

func (a *Agent) addStatus() error {
	options := a.Config.Status
	if options == nil || options.Listen.IsZero() {
		return nil
	}
	a.services = append(a.services, func(ctx context.Context) error {
		server, err := listener.Listen(options.Listen, nil, config.Defaults[listener.Limits](), a.log)
		if err != nil {
			return fmt.Errorf("status: %w", err)
		}
		a.log.Info("serving status", "address", server.Addr().String())
		return server.ServeHTTP(ctx, statusHandler(a.Engine, a.schedules, options), nil)
	})
	return a.Config.node.Place(config.At("status", errors.Join(
		options.Check(options.Listen, options.Token != "", "set token"), listener.CheckToken(options.Listen, options.Token))))
}

// StatusPage is the body of GET /status.
type StatusPage struct {
	Pipelines []pipelines.Status `json:"pipelines"`
	Reports   []delivery.Status  `json:"reports,omitempty"`
}

func statusHandler(engine *pipelines.Engine, schedules *delivery.Scheduler, options *StatusOptions) http.Handler {
	guarded := http.NewServeMux()
	guarded.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		writeMetrics(w, engine.Status(), schedules.Status())
	})
	guarded.HandleFunc("GET /status", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		_ = encoder.Encode(StatusPage{engine.Status(), schedules.Status()}) // the client has gone
	})
	guarded.HandleFunc("POST /pipelines/{name}/run", func(w http.ResponseWriter, r *http.Request) {
		if options.Token == "" {
			http.Error(w, "set status.token in the config to start runs", http.StatusForbidden)
			return
		}
		switch pollers, started := engine.Trigger(r.PathValue("name")); {
		case pollers == 0:
			http.Error(w, "no pipeline of this name has an input on a schedule", http.StatusNotFound)
		case started == 0:
			http.Error(w, "a run is under way", http.StatusConflict)
		default:
			w.WriteHeader(http.StatusAccepted)
			fmt.Fprintln(w, "started")
		}
	})
	open := http.NewServeMux()
	open.Handle("/", listener.Guard(options.Listen, options.Token, guarded))
	open.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if healthy(engine.Status(), time.Now()) {
			fmt.Fprintln(w, "ok")
		} else {
			http.Error(w, "an output is failing; see /status", http.StatusServiceUnavailable)
		}
	})
	return open
}

func healthy(all []pipelines.Status, now time.Time) bool {
	for _, status := range all {
		for _, output := range status.Outputs {
			if output.SpoolError != "" || output.Error != "" && now.Sub(output.FailingSince) > unhealthyAfter {
				return false
			}
		}
	}
	return true
}
