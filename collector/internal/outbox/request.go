package outbox

import (
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// request is a ptrace.Traces, a pmetric.Metrics or a plog.Logs.
type request interface {
	// items counts the spans, data points or log records.
	items() int
	// size is in bytes, as the Collector encodes it.
	size() int
	// without returns a copy from which each item is gone for which remove, called once for each in
	// order, says so.
	without(remove func() bool) request
}

func decode(route Route, payload []byte) (request, error) {
	switch route {
	case Traces:
		data, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(payload)
		return traces{data}, err
	case Logs:
		data, err := new(plog.ProtoUnmarshaler).UnmarshalLogs(payload)
		return logs{data}, err
	default:
		data, err := new(pmetric.ProtoUnmarshaler).UnmarshalMetrics(payload)
		return metrics{data}, err
	}
}

// split returns parts of at most maxBytes. The module has split its output already, so this is rarely
// needed: for a metric of very many points, or since the Collector also writes fields that are empty.
func split(whole request, maxBytes int) []request {
	size := whole.size()
	if size <= maxBytes || whole.items() < 2 {
		return []request{whole}
	}
	half, seen := whole.items()/2, 0
	first := whole.without(func() bool { seen++; return seen > half })
	seen = 0
	second := whole.without(func() bool { seen++; return seen <= half })
	// Both halves repeat a resource. If that alone is too large, splitting only multiplies it.
	if repeated := first.size() + second.size() - size; repeated > maxBytes-maxBytes/8 {
		return []request{whole}
	}
	return append(split(first, maxBytes), split(second, maxBytes)...)
}

type traces struct{ ptrace.Traces }

func (r traces) items() int { return r.SpanCount() }
func (r traces) size() int  { return new(ptrace.ProtoMarshaler).TracesSize(r.Traces) }

func (r traces) without(remove func() bool) request {
	part := ptrace.NewTraces()
	r.CopyTo(part)
	part.ResourceSpans().RemoveIf(func(resource ptrace.ResourceSpans) bool {
		resource.ScopeSpans().RemoveIf(func(scope ptrace.ScopeSpans) bool { return empties(scope.Spans(), remove) })
		return resource.ScopeSpans().Len() == 0
	})
	return traces{part}
}

type logs struct{ plog.Logs }

func (r logs) items() int { return r.LogRecordCount() }
func (r logs) size() int  { return new(plog.ProtoMarshaler).LogsSize(r.Logs) }

func (r logs) without(remove func() bool) request {
	part := plog.NewLogs()
	r.CopyTo(part)
	part.ResourceLogs().RemoveIf(func(resource plog.ResourceLogs) bool {
		resource.ScopeLogs().RemoveIf(func(scope plog.ScopeLogs) bool { return empties(scope.LogRecords(), remove) })
		return resource.ScopeLogs().Len() == 0
	})
	return logs{part}
}

type metrics struct{ pmetric.Metrics }

func (r metrics) items() int { return r.DataPointCount() }
func (r metrics) size() int  { return new(pmetric.ProtoMarshaler).MetricsSize(r.Metrics) }

func (r metrics) without(remove func() bool) request {
	part := pmetric.NewMetrics()
	r.CopyTo(part)
	part.ResourceMetrics().RemoveIf(func(resource pmetric.ResourceMetrics) bool {
		resource.ScopeMetrics().RemoveIf(func(scope pmetric.ScopeMetrics) bool {
			scope.Metrics().RemoveIf(func(metric pmetric.Metric) bool { return emptiesMetric(metric, remove) })
			return scope.Metrics().Len() == 0
		})
		return resource.ScopeMetrics().Len() == 0
	})
	return metrics{part}
}

func emptiesMetric(metric pmetric.Metric, remove func() bool) bool {
	switch metric.Type() {
	case pmetric.MetricTypeGauge:
		return empties(metric.Gauge().DataPoints(), remove)
	case pmetric.MetricTypeSum:
		return empties(metric.Sum().DataPoints(), remove)
	case pmetric.MetricTypeHistogram:
		return empties(metric.Histogram().DataPoints(), remove)
	case pmetric.MetricTypeExponentialHistogram:
		return empties(metric.ExponentialHistogram().DataPoints(), remove)
	case pmetric.MetricTypeSummary:
		return empties(metric.Summary().DataPoints(), remove)
	default:
		return true
	}
}

type itemList[T any] interface {
	RemoveIf(func(T) bool)
	Len() int
}

// empties removes items from a list, and says whether none is left.
func empties[T any](list itemList[T], remove func() bool) bool {
	list.RemoveIf(func(T) bool { return remove() })
	return list.Len() == 0
}
