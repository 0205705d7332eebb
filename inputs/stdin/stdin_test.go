package stdin

import (
	"context"
	"io"
	"slices"
	"strings"
	"testing"

	"earshot/inputs/inputtest"
	"earshot/internal/plugin"
)

func build(t *testing.T, options string, env plugin.Env, from io.Reader) *input {
	t.Helper()
	built, err := inputtest.Build("stdin: "+options, env)
	if err != nil {
		t.Fatal(err)
	}
	built.(*input).from = from
	return built.(*input)
}

func TestReadsToTheEnd(t *testing.T) {
	var sink inputtest.Sink
	err := build(t, "{records: json}", plugin.TestEnv(), strings.NewReader(`[{"a":1},{"a":2}]`)).Run(context.Background(), &sink)
	if got := inputtest.Messages(sink.Events()); err != nil || !slices.Equal(got, []string{`{"a":1}`, `{"a":2}`}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAnOpenPipeDelaysNeitherALineNorAStop(t *testing.T) {
	reader, writer := io.Pipe()
	defer writer.Close()
	var sink inputtest.Sink
	stop := inputtest.Start(t, build(t, "{}", plugin.TestEnv(), reader), &sink)
	if _, err := io.WriteString(writer, "B\nhalf"); err != nil {
		t.Fatal(err)
	}
	sink.Await(t, 1)
	if err, got := stop(), inputtest.Messages(sink.Events()); err != nil || !slices.Equal(got, []string{"B"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestDamageIsCounted(t *testing.T) {
	env := plugin.TestEnv()
	err := build(t, "{}", env, strings.NewReader("\x1f\x8b\x08")).Run(context.Background(), &inputtest.Sink{})
	if damaged := env.Counters.Counts().Damaged; err != nil || damaged != 1 {
		t.Errorf("damaged: %d, %v", damaged, err)
	}
}
