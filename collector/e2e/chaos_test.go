package e2e

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"spansieve/collector/e2e/rig"
)

var (
	chaosFor  = flag.Duration("chaos.for", 20*time.Second, "how long TestNoAcknowledgedSpanIsLost disturbs the Collector")
	chaosSeed = flag.Uint64("chaos.seed", 1, "chooses the traffic and the disturbances")
)

const chaosWait = "10s"

// chaosConfigs all keep exactly the traces that have an error. Their samplers differ in name, and in
// the processors around them.
var chaosConfigs = []string{
	keepErrors(chaosWait),
	`processors:
  genai:
  genai_cost:
  genai_redact: {errors: drop}
  genai_metrics: {interval: 2s}
  tail_sampling/renamed:
    decision_wait: ` + chaosWait + `
    policies:
      - {name: never, type: latency, latency: {threshold_ms: 1000000}}
      - {name: failures, type: status_code, status_code: {status_codes: [ERROR]}}
  attributes: {actions: [{key: sampled, action: upsert, value: true}]}
`,
}

// chaosSender sends traces of three spans, one span in each of three requests, and repeats a request
// until it is acknowledged. Only the last span says whether its trace is kept, so a restart that
// decides or forgets the first two shows.
type chaosSender struct {
	random    *rand.Rand
	transport rig.Transport
	nextTrace uint64
	// kept has the traces that have been sent whole, and whether each must arrive.
	kept map[uint64]bool
}

func (s *chaosSender) run(ctx context.Context, collector *rig.Host) error {
	for ctx.Err() == nil {
		spans := oneSpanEach(1+s.random.IntN(20), numbered{trace: s.nextTrace, padding: s.random.IntN(1000)})
		s.nextTrace += uint64(len(spans))
		for number := range uint64(3) {
			for i := range spans {
				spans[i].span, spans[i].failed = number, number == 2 && s.random.IntN(2) == 0
			}
			if err := rig.Until(func() error { return collector.Send(s.transport, requestOf(spans...)) }); err != nil {
				return err
			}
			time.Sleep(time.Duration(s.random.IntN(100)) * time.Millisecond)
		}
		for _, span := range spans {
			s.kept[span.trace] = span.failed
		}
	}
	return nil
}

func TestNoAcknowledgedSpanIsLost(t *testing.T) {
	backend, config := startBackend(t), tempFile(t, "chaos.yaml", chaosConfigs[0])
	// The queue is small, so that an outage reaches the senders.
	collector := startProduction(t, backend, config, "yaml:exporters::otlp_http::sending_queue: {queue_size: 1000000}")

	ctx, stopSending := context.WithCancel(t.Context())
	var running sync.WaitGroup
	senders, failures := make([]chaosSender, 4), make([]error, 4)
	for i := range senders {
		number := uint64(i)
		senders[i] = chaosSender{rand.New(rand.NewPCG(*chaosSeed, number+1)), rig.Transport{GRPC: i%2 == 0}, number << 48, map[uint64]bool{}}
		running.Go(func() { failures[i] = senders[i].run(ctx, collector) })
	}

	random, got, counts := rand.New(rand.NewPCG(*chaosSeed, 0)), arrivals{}, map[string]int{}
	backendIsUp := true
	toggleBackend := func() error {
		if backendIsUp = !backendIsUp; backendIsUp {
			return backend.Start()
		}
		return backend.Stop()
	}
	disturbances := []struct {
		name string
		do   func() error
	}{
		{"SIGKILL", func() error { collector.Crash(); return collector.Restart() }},
		{"SIGTERM", func() error { return firstError(collector.Stop, collector.Restart) }},
		{"SIGHUP", collector.Reload},
		{"another config", func() error {
			text := chaosConfigs[counts["another config"]%len(chaosConfigs)]
			return firstError(func() error { return os.WriteFile(config, []byte(text), 0o600) }, collector.Reload)
		}},
		{"backend down or up", toggleBackend},
	}
	// Each round has every disturbance once.
	for end := time.Now().Add(*chaosFor); time.Now().Before(end); {
		for _, index := range random.Perm(len(disturbances)) {
			time.Sleep(time.Duration(200+random.IntN(3000)) * time.Millisecond)
			counts[disturbances[index].name]++
			require.NoError(t, disturbances[index].do(), disturbances[index].name)
			got.add(backend.Take())
		}
	}
	if !backendIsUp {
		require.NoError(t, toggleBackend())
	}
	stopSending()
	running.Wait()

	want := map[[2]uint64]bool{}
	for i, sender := range senders {
		require.NoError(t, failures[i])
		for trace, isKept := range sender.kept {
			for span := range uint64(3) {
				want[[2]uint64{trace, span}] = isKept
			}
		}
	}
	require.NoError(t, rig.Until(func() error {
		got.add(backend.Take())
		for span, isKept := range want {
			if isKept && got[span] == 0 {
				return fmt.Errorf("span %d of trace %#x was acknowledged, and has not arrived", span[1], span[0])
			}
		}
		return nil
	}))
	require.NoError(t, collector.AwaitCounter(0, "spans_held"))
	got.add(backend.Take())
	repeated := 0
	for span, times := range got {
		require.True(t, want[span], "span %d of trace %#x should have been sampled out", span[1], span[0])
		repeated += times - 1
	}
	require.NotEmpty(t, got)
	t.Logf("%v; %d spans acknowledged, %d kept, %d of them again", counts, len(want), len(got), repeated)
}

func firstError(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
