package guest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// ErrTrapped marks the error of a call that killed its instance, with all that it held.
var ErrTrapped = errors.New("the WebAssembly instance trapped")

// Options is what the host knows and the config does not.
type Options struct {
	// Environment holds NAME=value pairs, as from os.Environ.
	Environment []string
	// Pipeline chooses among several of a signal's service.pipelines. It may be empty.
	Pipeline string
	// ReadFile supplies a file that the config names.
	ReadFile func(name string) ([]byte, error)
	// InstanceID tells this pipeline from its replicas. It may be empty.
	InstanceID string
	// MaxBatchBytes is the size above which output is split.
	MaxBatchBytes uint32
	// Journal says that the host stores a journal.
	Journal bool
}

// Instance is one running pipeline with a memory of its own. Calls must not overlap.
type Instance struct {
	module    api.Module
	memory    *linearMemory
	functions map[export]api.Function
	processor uint64
	// trap is the first failure. Once it is set, no call reaches the guest.
	trap error
}

// export names a function of the core module. It is in two parts so that a call joins no strings.
type export struct{ prefix, name string }

const (
	witPrefix     = witInterface + "#"
	cleanUpPrefix = "cabi_post_" + witPrefix
)

// Create starts an instance on the bytes of a config file. A bad config gives a *ConfigError.
func (m *Module) Create(config []byte, options Options) (*Instance, error) {
	memory := new(linearMemory)
	ctx := experimental.WithMemoryAllocator(context.Background(), memory)
	module, err := m.runtime.InstantiateModule(ctx, m.compiled, wazero.NewModuleConfig().WithName(""))
	if err != nil {
		return nil, err
	}
	in := &Instance{module: module, memory: memory, functions: map[export]api.Function{}}
	if err := in.create(config, options); err != nil {
		in.Close()
		return nil, err
	}
	return in, nil
}

func (in *Instance) create(configFile []byte, options Options) error {
	config, err := invoke(in, "config-text", in.lowerBytes(configFile), infallible((*cursor).string))
	if err != nil {
		return err
	}
	handle := in.call(export{witPrefix, "[constructor]options"}, rand.Uint64())
	set := func(setter string, args []uint64) {
		in.call(export{witPrefix, "[method]options." + setter}, append([]uint64{handle}, args...)...)
	}
	for _, variable := range options.Environment {
		name, value, _ := strings.Cut(variable, "=")
		set("set-env", in.lowerStrings(name, value))
	}
	if options.Pipeline != "" {
		set("select-pipeline", in.lowerStrings(options.Pipeline))
	}
	if options.InstanceID != "" {
		set("set-instance-id", in.lowerStrings(options.InstanceID))
	}
	if options.Journal {
		set("set-journal", []uint64{1})
	}
	set("set-max-batch-bytes", []uint64{uint64(options.MaxBatchBytes)})
	names, err := invoke(in, "named-files", append(in.lowerStrings(config), handle), func(c *cursor) ([]string, error) {
		return liftResult(c, 4, func(c *cursor) []string { return liftList(c, (*cursor).string) }, liftConfigError)
	})
	if err != nil {
		return err
	}
	for _, name := range names {
		contents, err := options.ReadFile(name)
		if err != nil {
			return err
		}
		set("set-file", append(in.lowerStrings(name), in.lowerBytes(contents)...))
	}
	processor, err := invoke(in, "create", append(in.lowerStrings(config), handle), func(c *cursor) (uint32, error) {
		return liftResult(c, 4, (*cursor).u32, liftConfigError)
	})
	in.processor = uint64(processor)
	return err
}

// Process takes one request in and returns what is ready. A refusal is a *BatchError.
func (in *Instance) Process(batch Batch, now time.Time) (Output, error) {
	const protobuf = 0
	pointer := in.lower(batch.Payload)
	args := []uint64{in.processor, uint64(batch.Signal), protobuf, pointer, uint64(len(batch.Payload))}
	return invoke(in, "[method]processor.process", appendTime(args, now), func(c *cursor) (Output, error) {
		return liftResult(c, 4, liftOutput, liftBatchError)
	})
}

// Tick returns what has become due without new input.
func (in *Instance) Tick(now time.Time) (Output, error) {
	return invoke(in, "[method]processor.tick", appendTime([]uint64{in.processor}, now), infallible(liftOutput))
}

// Drain decides and releases everything that is held.
func (in *Instance) Drain(now time.Time) (Output, error) {
	return invoke(in, "[method]processor.drain", appendTime([]uint64{in.processor}, now), infallible(liftOutput))
}

// Suspend releases everything that is held and is not in the journal.
func (in *Instance) Suspend(now time.Time) (Output, error) {
	return invoke(in, "[method]processor.suspend", appendTime([]uint64{in.processor}, now), infallible(liftOutput))
}

// SetClock moves the pipeline's clock to now, without counting the step toward any wait.
func (in *Instance) SetClock(now time.Time) {
	in.call(export{witPrefix, "[method]processor.set-clock"}, in.processor, timestamp(now))
}

// HoldsSpans says whether the config has a sampler that makes spans wait.
func (in *Instance) HoldsSpans() bool {
	return in.call(export{witPrefix, "[method]processor.holds-spans"}, in.processor) != 0
}

// SyncJournal returns the changes since the last call. The first `delivered` batches of the instance's
// output are safe with the next component.
func (in *Instance) SyncJournal(delivered uint64) (JournalChanges, error) {
	return invoke(in, "[method]processor.sync-journal", []uint64{in.processor, delivered}, func(c *cursor) (JournalChanges, error) {
		return liftResult(c, 8, liftJournalChanges, liftMessage)
	})
}

// LoadRecord supplies a record that SyncJournal has asked for.
func (in *Instance) LoadRecord(record Record) {
	pointer := in.lower(record.Bytes)
	in.call(export{witPrefix, "[method]processor.load-record"}, in.processor, record.Key, pointer, uint64(len(record.Bytes)))
}

// Report returns the figures and the active warnings.
func (in *Instance) Report() (Report, error) {
	return invoke(in, "[method]processor.report", []uint64{in.processor}, infallible(liftReport))
}

// MemoryBytes is the instance's memory, as memory_limiter counts it. It never shrinks.
func (in *Instance) MemoryBytes() int64 { return int64(len(in.memory.bytes)) }

// MemoryInUse is the part of MemoryBytes that the instance has allocated and not freed.
func (in *Instance) MemoryInUse() int64 {
	return int64(in.call(export{witPrefix, "memory-in-use"}, 0 /* room for the result */))
}

// Close frees the instance's memory.
func (in *Instance) Close() {
	_ = in.module.Close(context.Background()) // Only open files could make it fail, and it has none.
}

func appendTime(args []uint64, now time.Time) []uint64 {
	const some = 1
	return append(args, some, timestamp(now))
}

func timestamp(now time.Time) uint64 { return uint64(max(now.UnixNano(), 0)) }

func infallible[T any](lift func(*cursor) T) func(*cursor) (T, error) {
	return func(c *cursor) (T, error) { return lift(c), nil }
}

// invoke calls a WIT function whose result is in memory, copies the result out, and lets the guest free it.
func invoke[T any](in *Instance, name string, args []uint64, lift func(*cursor) (T, error)) (result T, err error) {
	pointer := in.call(export{witPrefix, name}, args...)
	if in.trap == nil {
		c := cursor{memory: in.module.Memory(), offset: uint32(pointer)}
		result, err = lift(&c)
		in.trap = c.err
		in.call(export{cleanUpPrefix, name}, pointer)
	}
	if in.trap != nil {
		var none T
		return none, fmt.Errorf("%w: %w", ErrTrapped, in.trap)
	}
	return result, err
}

// call returns the function's result, which has 32 bits if it has any. A trap is reported by the next invoke.
func (in *Instance) call(name export, args ...uint64) uint64 {
	if in.trap != nil {
		return 0
	}
	function, ok := in.functions[name]
	if !ok {
		// Each look-up makes a new stack, so keep what it returns.
		function = in.module.ExportedFunction(name.prefix + name.name)
		in.functions[name] = function
	}
	if function == nil {
		in.trap = fmt.Errorf("the module does not export %s", name.prefix+name.name)
		return 0
	}
	in.trap = function.CallWithStack(context.Background(), args)
	return uint64(uint32(args[0]))
}

// lower copies data into a new allocation, which the function that it is passed to will own.
func (in *Instance) lower(data []byte) (pointer uint64) {
	pointer = in.call(export{name: "cabi_realloc"}, 0, 0, 1, uint64(len(data)))
	if in.trap == nil && !in.module.Memory().Write(uint32(pointer), data) {
		in.trap = errOutOfBounds
	}
	return pointer
}

func (in *Instance) lowerBytes(data []byte) []uint64 {
	return []uint64{in.lower(data), uint64(len(data))}
}

func (in *Instance) lowerStrings(values ...string) (args []uint64) {
	for _, value := range values {
		value = strings.ToValidUTF8(value, "\uFFFD") // The guest takes that on trust.
		args = append(args, in.lowerBytes([]byte(value))...)
	}
	return args
}
