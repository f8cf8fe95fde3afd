package spansieveprocessor

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer/consumererror"
)

func TestTracesWaitOnAfterAStopOrACrashAndDowntimeDoesNotCount(t *testing.T) {
	for _, crashes := range []bool{true, false} {
		d := newDisk()
		first := start(t, keepErrors, d)
		first.send(calls(200, 0))
		first.runFor(30 * time.Second)
		left := d.snapshot()
		first.stop()
		if !crashes {
			left = d
		}
		require.Zero(t, first.sink.SpanCount())

		moveClocks(time.Hour)
		second := start(t, keepErrors, left)
		second.runFor(8 * time.Second)
		second.send(failed(calls(150, 0)))
		require.Zero(t, second.sink.SpanCount())
		second.runFor(24 * time.Second)
		second.awaitSpans(300)
		second.stop()
		require.EqualValues(t, 200, second.figure("spans_recovered_total"))

		third := start(t, keepErrors, left)
		third.runFor(2 * time.Minute)
		third.stop()
		require.Zero(t, third.sink.SpanCount())
	}
}

func TestAJumpOfTheWallClockDecidesNothing(t *testing.T) {
	g := start(t, keepAll, nil)
	g.send(calls(3, 0))
	wallAhead.Add(int64(time.Hour))
	g.runFor(20 * time.Second)
	require.EqualValues(t, 3, g.figure("spans_held"))
	wallAhead.Add(int64(-3 * time.Hour))
	g.runFor(44 * time.Second)
	g.awaitSpans(3)
}

func TestASamplerThatWaitsNeedsAStorageThatExists(t *testing.T) {
	err := newGateway(t, Config{Config: keepAll}).create()
	require.ErrorContains(t, err, "  spansieve:\n    storage: file_storage\n")
	require.ErrorContains(t, err, "storage: none")
	require.NoError(t, newGateway(t, Config{Config: strings.Replace(keepAll, "1m", "0s", 1)}).create())

	g := newGateway(t, Config{Config: keepAll, Storage: &diskID})
	require.NoError(t, g.create())
	require.ErrorContains(t, g.Start(t.Context(), componenttest.NewNopHost()), "service.extensions")
}

func TestWithoutStorageAShutdownSaysHowManyTracesItDecidedEarly(t *testing.T) {
	g := start(t, keepAll, nil)
	g.send(calls(7, 0))
	g.stop()
	require.Equal(t, 7, g.sink.SpanCount())
	require.Equal(t, 1, g.log.FilterMessageSnippet("decides 7 waiting traces early").Len())
	require.EqualValues(t, 7, g.figure("traces_decided_at_shutdown_total"))
}

func TestAReplicaThatLeavesDrainsItsJournal(t *testing.T) {
	d := newDisk()
	first := start(t, keepAll, d)
	first.send(calls(7, 0))
	first.stop()
	for _, want := range []int{7, 0} {
		leaving := newGateway(t, Config{Config: keepAll, DrainOnShutdown: true}).startOn(d)
		leaving.stop()
		require.Equal(t, want, leaving.sink.SpanCount())
	}
}

func TestNoPromptReachesTheDisk(t *testing.T) {
	for config, isWritten := range map[string]bool{keepErrors: false, "": false, holdPrompts: true} {
		d := newDisk()
		g := start(t, config, d)
		g.refuseWith(errOutage)
		g.send(calls(1, 0))
		var all []byte
		for _, value := range d.snapshot().values {
			all = append(all, value...)
		}
		require.Contains(t, string(all), "in-house")
		require.Equal(t, isWritten, bytes.Contains(all, []byte("CANARY")))
	}
}

func TestAFullDiskTurnsSendersAwayUntilThereIsRoom(t *testing.T) {
	d := newDisk()
	g := start(t, keepAll, d)
	g.send(calls(100, 0))
	stored := d.bytes()
	d.isFull.Store(true)
	for trace := range 3 {
		err := g.ConsumeTraces(t.Context(), callsFrom(100+trace, 1, 0))
		require.ErrorContains(t, err, "cannot write the journal")
		require.False(t, consumererror.IsPermanent(err))
	}
	// Only the first of the three was taken in. What waits still leaves, which makes room.
	g.runFor(70 * time.Second)
	g.awaitSpans(101)
	g.runFor(time.Second)
	require.Less(t, d.bytes(), stored/10)
	require.Positive(t, g.figure("journal_write_errors_total"))

	d.isFull.Store(false)
	g.runFor(time.Second)
	g.send(callsFrom(200, 1, 0))
}

func TestTheJournalStopsGrowingAtItsLimit(t *testing.T) {
	g := newGateway(t, Config{Config: holdPrompts, MaxJournalBytes: 1 << 20}).startOn(newDisk())
	g.send(calls(20, 100_000))
	require.ErrorContains(t, g.ConsumeTraces(t.Context(), calls(1, 0)), "max_journal_bytes")
	g.runFor(70 * time.Second)
	g.awaitSpans(20)
	g.runFor(time.Second)
	g.send(callsFrom(100, 1, 0))
}

func TestRefusedOutputOutlivesACrashAndATornRecordIsSkipped(t *testing.T) {
	d := newDisk()
	first := newGateway(t, Config{Config: keepPrompts, MaxBatchBytes: 15_000}).startOn(d)
	first.refuseWith(errOutage)
	first.send(calls(3, 10_000))

	whole, torn := d.snapshot(), d.snapshot()
	second := start(t, keepPrompts, whole)
	second.awaitSpans(3)
	second.stop()
	require.Less(t, whole.bytes(), 1000)

	const key = "output/0000000000000002"
	torn.values[key] = torn.values[key][:5000]
	third := start(t, keepPrompts, torn)
	third.awaitSpans(2)
	require.EqualValues(t, 1, third.figure("journal_records_damaged_total"))
}

func TestAJournalOfALaterVersionIsRefusedAndLeftAsItIs(t *testing.T) {
	d := newDisk()
	first := start(t, keepAll, d)
	first.send(calls(3, 0))
	first.stop()
	for key, value := range d.values {
		d.values[key] = slices.Concat([]byte("ssj\x02"), value[4:])
	}
	before := d.snapshot()

	second := newGateway(t, Config{Config: keepAll, Storage: &diskID})
	require.NoError(t, second.create())
	require.ErrorContains(t, second.Start(t.Context(), d), "the journal has version 2")
	require.NoError(t, second.Shutdown(context.Background()))
	require.Equal(t, before.values, d.values)
}
