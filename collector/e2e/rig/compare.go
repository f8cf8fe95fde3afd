package rig

import (
	"fmt"
	"maps"
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/pmetric/pmetricotlp"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
)

// Compare checks that two lists of requests hold the same spans, metrics and log records under the
// same resources and scopes, however they are batched and ordered.
func Compare(got, want []Request) error {
	gotItems, wantItems := items(got), items(want)
	if slices.Equal(gotItems, wantItems) {
		return nil
	}
	same := 0
	for same < min(len(gotItems), len(wantItems)) && gotItems[same] == wantItems[same] {
		same++
	}
	return fmt.Errorf("got %d items, want %d; in sorted order the first to differ is\n%.3000s\nwant\n%.3000s",
		len(gotItems), len(wantItems), append(gotItems, "nothing")[same], append(wantItems, "nothing")[same])
}

// items writes each span, metric and log record as a request of its own, and sorts those.
func items(requests []Request) []string {
	var all []string
	add := func(single Request) {
		text, _ := single.MarshalJSON() // It writes to memory.
		all = append(all, string(text))
	}
	for _, request := range requests {
		switch request := request.(type) {
		case ptraceotlp.ExportRequest:
			eachSpan(request, add)
		case pmetricotlp.ExportRequest:
			eachMetric(request, add)
		case plogotlp.ExportRequest:
			eachLogRecord(request, add)
		}
	}
	slices.Sort(all)
	return all
}

func eachSpan(request ptraceotlp.ExportRequest, visit func(Request)) {
	for _, resource := range request.Traces().ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			single := ptraceotlp.NewExportRequest()
			singleResource := single.Traces().ResourceSpans().AppendEmpty()
			resource.Resource().CopyTo(singleResource.Resource())
			sortKeys(singleResource.Resource().Attributes())
			singleScope := singleResource.ScopeSpans().AppendEmpty()
			scope.Scope().CopyTo(singleScope.Scope())
			slot := singleScope.Spans().AppendEmpty()
			for _, span := range scope.Spans().All() {
				span.CopyTo(slot)
				sortKeys(slot.Attributes())
				visit(single)
			}
		}
	}
}

func eachMetric(request pmetricotlp.ExportRequest, visit func(Request)) {
	for _, resource := range request.Metrics().ResourceMetrics().All() {
		for _, scope := range resource.ScopeMetrics().All() {
			single := pmetricotlp.NewExportRequest()
			singleResource := single.Metrics().ResourceMetrics().AppendEmpty()
			resource.Resource().CopyTo(singleResource.Resource())
			singleScope := singleResource.ScopeMetrics().AppendEmpty()
			scope.Scope().CopyTo(singleScope.Scope())
			slot := singleScope.Metrics().AppendEmpty()
			for _, metric := range scope.Metrics().All() {
				metric.CopyTo(slot)
				visit(single)
			}
		}
	}
}

func eachLogRecord(request plogotlp.ExportRequest, visit func(Request)) {
	for _, resource := range request.Logs().ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			single := plogotlp.NewExportRequest()
			singleResource := single.Logs().ResourceLogs().AppendEmpty()
			resource.Resource().CopyTo(singleResource.Resource())
			singleScope := singleResource.ScopeLogs().AppendEmpty()
			scope.Scope().CopyTo(singleScope.Scope())
			slot := singleScope.LogRecords().AppendEmpty()
			for _, record := range scope.LogRecords().All() {
				record.CopyTo(slot)
				visit(single)
			}
		}
	}
}

// sortKeys evens out the order of attributes, which the stock processors change when they delete one.
func sortKeys(attributes pcommon.Map) {
	values := maps.Collect(attributes.All())
	sorted := pcommon.NewMap()
	for _, key := range slices.Sorted(maps.Keys(values)) {
		values[key].CopyTo(sorted.PutEmpty(key))
	}
	sorted.MoveTo(attributes)
}
