package importer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/hpcloud/tail"
	"github.com/spf13/pflag"

	"earshot/event"
	"earshot/internal/agent"
	"earshot/internal/cli"
	"earshot/internal/lines"
	"earshot/pipelines"
)

// TapFlags are the tap command's, apart from registering -c.
type TapFlags struct {
	agent.ConfigFlags
	Pipeline  string
	Lines     int
	FromStart bool
}

// Register adds the flags but for -c and --set to a command.
func (f *TapFlags) Register(flags *pflag.FlagSet) {
	flags.StringVar(&f.Pipeline, "pipeline", "", "the `name` of the pipeline to try (default: the one that reads the log)")
	flags.IntVarP(&f.Lines, "lines", "n", 10, "begin with the log's last `N` lines")
	flags.BoolVar(&f.FromStart, "from-start", false, "begin with the log's first line")
}

// Tap follows a log until ctx ends, and prints the events that a pipeline's filters make of it.
func Tap(ctx context.Context, flags *TapFlags, path string, stdin io.Reader, stdout, stderr io.Writer) error {
	r, judge, err := flags.build(path)
	if err != nil {
		return cli.Usage(err)
	}
	defer judge.close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	source, err := flags.open(ctx, path, stdin)
	if err != nil {
		return err
	}
	defer source.Close()
	fmt.Fprintf(stderr, "Showing what pipeline %s makes of %s. Nothing is stored or sent.\n", r.pipeline, path)

	var encoder event.Encoder
	var dropped map[string]int64
	stream := lines.Stream{Origin: path, Source: r.source, Framing: r.framing, NewBatch: event.NewBatch}
	for b, err := range lines.Until(ctx, stream.Batches(source)) {
		if err != nil {
			return err
		}
		r.common.Decorate(b)
		judge.run(b)
		var text []byte
		for _, e := range b.Events {
			text = append(encoder.Append(text, e), '\n')
		}
		if _, err := stdout.Write(text); err != nil {
			return err
		}
		now := judge.counters.Counts().Dropped
		for _, reason := range slices.Sorted(maps.Keys(now)) {
			if more := now[reason] - dropped[reason]; more > 0 {
				fmt.Fprintf(stderr, "%d dropped: %s\n", more, reason)
			}
		}
		dropped = now
	}
	return nil
}

func (f *TapFlags) build(path string) (r recipe, judge *trial, err error) {
	conf, err := f.Load()
	if err != nil {
		return r, nil, err
	}
	spec, err := choosePipeline(conf, f.Pipeline, following(path), func(pipelines.Spec) bool { return true })
	if err == nil && spec == nil {
		err = errors.New("the config has no pipelines")
	}
	if err == nil {
		r, err = pipelineRecipe(*spec, path)
	}
	if err == nil {
		judge, err = newTrial(r.spec, conf.Settings(discard, true))
	}
	return r, judge, err
}

// open follows a plain file. A pipe, an archive or a UTF-16 file is read once.
func (f *TapFlags) open(ctx context.Context, path string, stdin io.Reader) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(stdin), nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || !isVerbatim(io.NewSectionReader(file, 0, info.Size())) {
		return file, nil //nolint:nilerr // reading reports what is wrong with it
	}
	defer file.Close()
	var start int64
	if !f.FromStart {
		start = startOfLast(file, info.Size(), f.Lines)
	}
	return follow(ctx, path, start)
}

func isVerbatim(source io.Reader) bool {
	text, err := lines.Open(source)
	if err != nil {
		return false
	}
	defer text.Close()
	return text.Verbatim
}

// startOfLast returns where the file's last count whole lines begin.
func startOfLast(file io.ReaderAt, size int64, count int) int64 {
	block := make([]byte, 64<<10)
	for size > 0 {
		begin := max(0, size-int64(len(block)))
		n, _ := file.ReadAt(block[:size-begin], begin) // following reports a fault
		for rest := block[:n]; ; count-- {
			at := bytes.LastIndexByte(rest, '\n')
			if at < 0 {
				break
			}
			if rest = rest[:at]; count <= 0 {
				return begin + int64(at) + 1
			}
		}
		size = begin
	}
	return 0
}

// follow returns a file's lines as they are written, through rotation. hpcloud/tail
// can miss a line at a rotation, which harms nothing here.
func follow(ctx context.Context, path string, start int64) (io.ReadCloser, error) {
	follower, err := tail.TailFile(path, tail.Config{
		Location: &tail.SeekInfo{Offset: start}, Follow: true, ReOpen: true, MustExist: true, Poll: true, Logger: tail.DiscardingLogger,
	})
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { follower.Kill(nil) })
	reader, writer := io.Pipe()
	go func() {
		for line := range follower.Lines {
			_, _ = io.WriteString(writer, line.Text+"\n") // once the reader has gone, this only drains the follower
		}
		writer.CloseWithError(follower.Wait())
	}()
	return reader, nil
}
