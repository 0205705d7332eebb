package twitch

import (
	"context"
	"errors"
	"slices"
	"time"

	"earshot/event"
	"earshot/inputs"
	"earshot/internal/helix"
	"earshot/internal/twitchevent"
)

// maxHeld is how long records wait for a batch to fill.
const maxHeld = 5 * time.Second

// sweep is one run.
type sweep struct {
	*input
	sink    inputs.Sink
	batch   *event.Batch
	records int
	// refused is set once the pipeline has given up.
	refused bool
}

func (s *sweep) run(ctx context.Context) error {
	var err error
	switch s.options.Dataset() {
	case twitchevent.Games:
		err = s.games(ctx)
	case twitchevent.Channels:
		err = s.channels(ctx)
	default:
		err = s.streams(ctx)
	}
	return errors.Join(err, s.send())
}

// add sends a batch only when another record follows, so the last record is always still at hand.
func (s *sweep) add() (*event.Event, error) {
	if s.batch != nil && (s.batch.Full() || time.Since(time.UnixMicro(s.batch.Received)) > maxHeld) {
		if err := s.send(); err != nil {
			return nil, err
		}
	}
	if s.batch == nil {
		s.batch = s.sink.NewBatch()
		s.batch.Origin = "twitch"
	}
	s.next.Position++
	return s.batch.Add(s.next), nil
}

func (s *sweep) send() (err error) {
	if batch := s.batch; batch != nil {
		s.batch = nil
		err = s.sink.Send(batch, nil)
		s.refused = err != nil
	}
	return err
}

// addPage adds records that came just now.
func addPage[T any](s *sweep, page []T, put func(T, *event.Event)) error {
	now := time.Now()
	for _, record := range page {
		e, err := s.add()
		if err != nil {
			return err
		}
		s.records++
		helix.Stamp(e, now)
		put(record, e)
	}
	return nil
}

func (s *sweep) games(ctx context.Context) error {
	return s.client.TopGames(ctx, s.options.Top, func(page []helix.Game) error {
		return addPage(s, page, func(game helix.Game, e *event.Event) {
			game.Put(e)
			e.Set(twitchevent.Rank, event.Int(int64(s.records)))
		})
	})
}

func (s *sweep) channels(ctx context.Context) error {
	logins, err := s.channelList(ctx)
	if err != nil {
		return err
	}
	err = s.client.Channels(ctx, "login", logins, s.options.Details, s.env.Log, func(channel *helix.Channel) error {
		return addPage(s, []*helix.Channel{channel}, (*helix.Channel).Put)
	})
	if missing := int64(len(logins) - s.records); err == nil && missing > 0 {
		s.env.Counters.Drop("Twitch has no such channel", missing)
	}
	return err
}

func (s *sweep) streams(ctx context.Context) error {
	scopes, err := s.scopes(ctx)
	problems := []error{err}
	for _, scope := range scopes {
		err := s.streamsIn(ctx, scope)
		if problems = append(problems, err); err != nil && !errors.Is(err, helix.ErrLostCursor) {
			break
		}
	}
	return errors.Join(problems...)
}

// streamsIn marks its last record once it has seen all of the scope, and only that mark lets reports
// take an unseen stream for ended. Where nobody is live, the mark is an event of its own.
func (s *sweep) streamsIn(ctx context.Context, scope twitchevent.Scope) error {
	started, before := time.Now(), s.records
	err := s.client.Streams(ctx, scope, func(page []helix.Stream) error { return addPage(s, page, helix.Stream.Put) })
	if err != nil {
		return err
	}
	if s.records == before {
		e, err := s.add()
		if err != nil {
			return err
		}
		helix.Stamp(e, time.Now())
	}
	last := s.batch.Events[len(s.batch.Events)-1]
	last.Set(twitchevent.SweepStarted, event.Time(started.UnixMilli()*1000))
	last.Set(twitchevent.SweepScope, event.Text(scope.String()))
	return nil
}

// scopes divides what the options ask for into what one call can take.
func (in *input) scopes(ctx context.Context) (scopes []twitchevent.Scope, err error) {
	ids, err := in.client.GameIDs(ctx, in.options.Games)
	if err != nil {
		return nil, err
	}
	logins, err := in.channelList(ctx)
	if err != nil {
		return nil, err
	}
	if in.options.byChannel() && len(logins) == 0 {
		return nil, nil // a call with no logins would ask for all of Twitch
	}
	for _, games := range chunks(sortedSet(append(ids, in.options.GameIDs...))) {
		for _, channels := range chunks(logins) {
			scopes = append(scopes, twitchevent.Scope{GameIDs: games, Logins: channels, Languages: in.languages, MinViewers: in.options.MinViewers})
		}
	}
	return scopes, nil
}

func chunks(values []string) [][]string {
	if len(values) == 0 {
		return [][]string{nil}
	}
	return slices.Collect(slices.Chunk(values, helix.MaxIDs))
}

func sortedSet(values []string) []string {
	slices.Sort(values)
	return slices.Compact(values)
}

func (in *input) channelList(ctx context.Context) ([]string, error) {
	logins := slices.Clone(in.logins)
	if in.table != nil {
		rows, err := in.table.Rows(ctx)
		if err != nil {
			return nil, err
		}
		for _, key := range rows.Keys() {
			if login, err := helix.Login(key); err == nil {
				logins = append(logins, login)
			} else {
				in.env.Log.Warn("a row of the channel list is passed over", "table", in.table.Name, "error", err)
				in.env.Counters.Drop("not a login", 1)
			}
		}
	}
	if in.options.byChannel() && len(logins) == 0 {
		in.env.Log.Warn("the channel list is empty, so there is nothing to collect")
	}
	return sortedSet(logins), nil
}
