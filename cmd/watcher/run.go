package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/spf13/cobra"

	"webmcp-watcher/cmd/watcher/internal/config"
	"webmcp-watcher/watcher"
	"webmcp-watcher/watcher/store"
)

func runCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "run",
		Short: "Run the daemon: one cycle now, then on the schedule",
		Long: `Run the daemon: one cycle now, then on the schedule.

SIGHUP reloads the config, and keeps the old one if the new one is bad. SIGTERM abandons
the cycle in hand, which the next start repeats, and exits 0.`,
		Example: "  watcher run --config /etc/webmcp-watcher/config.yaml",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return (&service{app: a}).run(cmd.Context()) },
	}
}

// service is the daemon: what outlasts a reload.
type service struct {
	*app
	db    *store.Store
	pages pageServer
	// latest is the config last accepted. It becomes working once the cycle in hand has ended.
	latest, working atomic.Pointer[generation]
	// refusal is why the last reload failed, if it did.
	refusal atomic.Pointer[error]
}

// generation is one accepted config, at work.
type generation struct {
	*watcher.Watcher
	config   *config.Config
	replaced chan struct{}
}

func (s *service) run(ctx context.Context) error {
	// First, because until then SIGHUP kills the process.
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)

	s.logLevel = slog.LevelInfo
	if logsToJournal() {
		s.log = slog.New(newJournalHandler(redactedLog{s.stderr}, s.app))
	}
	c, err := s.loadDaemonConfig()
	if err != nil {
		return err
	}
	if err := useNetwork(c); err != nil {
		return err
	}
	if s.db, err = store.Open(context.WithoutCancel(ctx), c.StateDir); err != nil {
		return err
	}
	defer s.db.Close()
	defer s.pages.close()
	if err := s.adopt(ctx, c); err != nil {
		return err
	}
	s.log.Info("started", "version", version(), "config", c.File, "state", c.StateDir, "sites", len(c.Watcher.Sites))
	s.tellSystemd(daemon.SdNotifyReady, watching(c))

	ctx, cancel := context.WithCancel(ctx)
	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer cancel()
	helpers.Go(func() { s.feedWatchdog(ctx, func() bool { return s.working.Load().Stuck() }) })
	helpers.Go(func() { s.obey(ctx, hangups) })

	for ctx.Err() == nil {
		next := s.latest.Load()
		s.working.Store(next)
		if err := next.Serve(ctx, next.config.Schedule, next.replaced); err != nil {
			return err
		}
	}
	s.log.Info("stopped")
	return nil
}

// loadDaemonConfig refuses a config whose secrets cannot all be read: it would look well and tell nobody.
func (s *service) loadDaemonConfig() (*config.Config, error) {
	name, err := s.configName()
	if err != nil {
		return nil, err
	}
	c, _, err := s.loadAsOwner(name, packaged)
	if err != nil {
		return nil, err
	}
	err = errors.Join(c.CannotServe...)
	if err != nil && os.Getenv("CREDENTIALS_DIRECTORY") != "" {
		err = fmt.Errorf("%w\nTry: put the secret in its file and restart the service; systemd hands secrets over only at start", err)
	}
	return c, err
}

// adopt makes a config the latest, or changes nothing.
func (s *service) adopt(ctx context.Context, c *config.Config) error {
	w, err := s.newWatcher(c, s.db, s.stdout)
	if err != nil {
		return err
	}
	next := &generation{Watcher: w, config: c, replaced: make(chan struct{})}
	s.working.CompareAndSwap(nil, next)
	if err := s.servePages(ctx, c); err != nil {
		return err
	}
	if old := s.latest.Swap(next); old != nil {
		close(old.replaced)
	}
	return nil
}

// obey reloads at each hangup. It does not wait for the cycle in hand, which may outlast systemd's patience.
func (s *service) obey(ctx context.Context, hangups <-chan os.Signal) {
	secretsDue, secretsSeen := time.Tick(secretPoll), s.latest.Load().config.SecretFilesStamp()
	for {
		select {
		case <-secretsDue:
			secretsSeen = s.takeUpSecrets(ctx, secretsSeen)
			continue
		case <-ctx.Done():
			s.tellSystemd(daemon.SdNotifyStopping)
			return
		case <-hangups:
		}
		s.tellSystemd(daemon.SdNotifyReloading, daemon.SdNotifyMonotonicUsec())
		err := s.reload(ctx)
		s.refusal.Store(&err)
		if err != nil {
			s.log.Error("the new config is refused, and the old one stays in use", "error", err)
			s.tellSystemd(daemon.SdNotifyReady, "STATUS=On the old config: the log says why the new one was refused")
			continue
		}
		secretsSeen = s.latest.Load().config.SecretFilesStamp()
		s.log.Info("reloaded")
		s.tellSystemd(daemon.SdNotifyReady, watching(s.latest.Load().config))
	}
}

func (s *service) reload(ctx context.Context) error {
	c, err := s.loadDaemonConfig()
	if err != nil {
		return err
	}
	if c.StateDir != s.latest.Load().config.StateDir {
		return errors.New("a new state_dir needs a restart")
	}
	if c.Network != s.latest.Load().config.Network {
		return errors.New("a change in network needs a restart")
	}
	return s.adopt(ctx, c)
}

func (s *service) lastReload() error {
	if refusal := s.refusal.Load(); refusal != nil {
		return *refusal
	}
	return nil
}

func watching(c *config.Config) string {
	if sites := c.Watcher.Sites; len(sites) > 1 {
		return fmt.Sprintf("STATUS=Watching %d sites", len(sites))
	}
	return "STATUS=Watching 1 site"
}
