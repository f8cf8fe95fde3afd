package e2e

import (
	"encoding/binary"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"

	"spansieve/collector/e2e/rig"
)

// keepErrors keeps a trace if one of its spans has failed.
func keepErrors(wait string) string {
	return `processors:
  genai:
  tail_sampling:
    decision_wait: ` + wait + `
    policies: [{name: errors, type: status_code, status_code: {status_codes: [ERROR]}}]
`
}

// numbered is a span whose ids say which it is.
type numbered struct {
	trace, span uint64
	failed      bool
	// padding is the size of an attribute that no processor removes.
	padding int
}

func requestOf(spans ...numbered) rig.Request {
	request := ptraceotlp.NewExportRequest()
	list := request.Traces().ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
	for _, own := range spans {
		span := list.AppendEmpty()
		span.SetName("step")
		span.SetTraceID([16]byte(binary.BigEndian.AppendUint64([]byte("numbered"), own.trace)))
		span.SetSpanID([8]byte(binary.BigEndian.AppendUint64(nil, own.span+1)))
		span.Attributes().PutStr("db.query.text", strings.Repeat("x ", own.padding/2))
		if own.failed {
			span.Status().SetCode(ptrace.StatusCodeError)
		}
	}
	return request
}

// arrivals counts how often each span has arrived, by trace and span number.
type arrivals map[[2]uint64]int

func (a arrivals) add(requests []rig.Request) {
	for span := range rig.Spans(requests) {
		trace, id := span.TraceID(), span.SpanID()
		a[[2]uint64{binary.BigEndian.Uint64(trace[8:]), binary.BigEndian.Uint64(id[:]) - 1}]++
	}
}

func awaitDistinctSpans(t *testing.T, backend *rig.Backend, want int) arrivals {
	got := arrivals{}
	require.NoError(t, rig.Until(func() error {
		if got.add(backend.Take()); len(got) < want {
			return fmt.Errorf("%d of %d spans have arrived", len(got), want)
		}
		return nil
	}))
	return got
}

// oneSpanEach makes the span with this number for each of so many traces.
func oneSpanEach(traces int, template numbered) (spans []numbered) {
	for range traces {
		spans = append(spans, template)
		template.trace++
	}
	return spans
}

func TestTracesStayWholeAcrossEveryKindOfRestart(t *testing.T) {
	const traces = 200
	backend, config := startBackend(t), tempFile(t, "errors.yaml", keepErrors("1h"))
	collector := startProduction(t, backend, config)
	rewrite := func(text string) { require.NoError(t, os.WriteFile(config, []byte(text), 0o600)) }
	restarts := []func(){
		func() { require.NoError(t, collector.Reload()) },
		func() { require.NoError(t, collector.Stop()); require.NoError(t, collector.Restart()) },
		func() { collector.Crash(); require.NoError(t, collector.Restart()) },
		func() {
			rewrite(strings.Replace(keepErrors("1h"), "decision_wait", "decision_wiat", 1))
			require.ErrorContains(t, collector.Reload(), "decision_wiat")
			rewrite(keepErrors("1h"))
			require.NoError(t, collector.Restart())
		},
	}
	for number, restart := range restarts {
		require.NoError(t, collector.Send(rig.Transport{}, requestOf(oneSpanEach(traces, numbered{span: uint64(number)})...)))
		restart()
	}
	require.NoError(t, collector.Send(rig.Transport{}, requestOf(oneSpanEach(traces, numbered{span: 9, failed: true})...)))
	require.Empty(t, backend.Take())

	rewrite(keepErrors("1s"))
	require.NoError(t, collector.Reload())
	for span, times := range awaitDistinctSpans(t, backend, traces*(len(restarts)+1)) {
		require.Equal(t, 1, times, span)
	}
}

func TestAReloadWhileTheBackendIsDownLosesNothing(t *testing.T) {
	backend := rig.NewBackend()
	collector := startProduction(t, backend, tempFile(t, "errors.yaml", keepErrors("1s")))
	require.NoError(t, collector.Send(rig.Transport{}, requestOf(oneSpanEach(2000, numbered{failed: true})...)))
	require.NoError(t, collector.AwaitLog("Exporting failed. Will retry"))
	require.NoError(t, collector.Reload())

	require.NoError(t, backend.Start())
	defer backend.Stop()
	awaitDistinctSpans(t, backend, 2000)
}

func TestSendersAreToldToRetryWhenTheExportersQueueIsFull(t *testing.T) {
	backend := rig.NewBackend()
	collector := startProduction(t, backend, tempFile(t, "default.yaml", ""),
		"yaml:exporters::otlp_http::sending_queue: {queue_size: 300000}")
	acknowledged := 0
	for ; acknowledged < 1500; acknowledged++ {
		if err := collector.Send(rig.Transport{}, requestOf(numbered{trace: uint64(acknowledged), padding: 10_000})); err != nil {
			require.ErrorContains(t, err, "status 503")
			break
		}
	}
	require.Less(t, acknowledged, 40)
	collector.Crash()

	require.NoError(t, backend.Start())
	defer backend.Stop()
	require.NoError(t, collector.Restart())
	require.Len(t, awaitDistinctSpans(t, backend, acknowledged), acknowledged)
}

func TestRequestsStayUnderOneMiBAndALargerSpanIsSentAlone(t *testing.T) {
	var tooLarge atomic.Int32
	backend := rig.NewBackend()
	backend.Inspect = func(body []byte) int {
		if len(body) >= 1<<20 {
			tooLarge.Add(1)
		}
		return http.StatusOK
	}
	require.NoError(t, backend.Start())
	defer backend.Stop()
	collector := startProduction(t, backend, tempFile(t, "errors.yaml", keepErrors("1s")))

	for request := range uint64(200) {
		require.NoError(t, collector.Send(rig.Transport{}, requestOf(oneSpanEach(100, numbered{trace: 100 * request, failed: true, padding: 500})...)))
	}
	require.NoError(t, collector.Send(rig.Transport{}, requestOf(oneSpanEach(2100, numbered{span: 1, failed: true, padding: 10_000})...)), "21 MB")
	awaitDistinctSpans(t, backend, 22_100)
	require.Zero(t, tooLarge.Load())

	require.NoError(t, collector.Send(rig.Transport{}, requestOf(numbered{span: 2, failed: true, padding: 2 << 20})))
	awaitDistinctSpans(t, backend, 1)
}

func TestSmallRequestsAreBatchedForASlowBackend(t *testing.T) {
	const spans = 1200
	var requests atomic.Int32
	backend := rig.NewBackend()
	backend.Inspect = func([]byte) int {
		requests.Add(1)
		time.Sleep(200 * time.Millisecond)
		return http.StatusOK
	}
	require.NoError(t, backend.Start())
	defer backend.Stop()
	collector := startProduction(t, backend, tempFile(t, "default.yaml", ""))
	for _, span := range oneSpanEach(spans, numbered{}) {
		require.NoError(t, collector.Send(rig.Transport{}, requestOf(span)))
	}
	require.NoError(t, collector.Stop())
	require.NoError(t, collector.Restart())
	awaitDistinctSpans(t, backend, spans)
	require.Less(t, int(requests.Load()), spans/2)
}

func TestARequestOfMillionsOfEmptySpansGets400AndJamsNothing(t *testing.T) {
	backend := startBackend(t)
	collector := startProduction(t, backend, tempFile(t, "errors.yaml", keepErrors("1s")))
	body := []byte(strings.Repeat("\x12\x00", 2_200_000))
	for _, tag := range []byte{0x12, 0x0a} { // A scope's spans, in a resource's.
		body = append(binary.AppendUvarint([]byte{tag}, uint64(len(body))), body...)
	}
	status, reply, err := collector.Post("/v1/traces", http.Header{"Content-Type": {"application/x-protobuf"}}, body)
	require.NoError(t, err)
	require.Equal(t, http.StatusBadRequest, status, string(reply))
	require.NoError(t, collector.AwaitCounter(1, "batches_refused_total"))

	require.NoError(t, collector.Send(rig.Transport{}, requestOf(numbered{failed: true})))
	awaitDistinctSpans(t, backend, 1)
}
