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
}

// Instance is one running pipeline with a memory of its own. Calls must not overlap.
type Instance struct {
	module    api.Module
	functions map[string]api.Function
	processor uint64
	// trap is the first failure. Once it is set, no call reaches the guest.
	trap error
}

// Create starts an instance on config. A bad config gives a *ConfigError.
func (m *Module) Create(config string, options Options) (*Instance, error) {
	ctx := experimental.WithMemoryAllocator(context.Background(), doublingAllocator)
	module, err := m.runtime.InstantiateModule(ctx, m.compiled, wazero.NewModuleConfig().WithName(""))
	if err != nil {
		return nil, err
	}
	in := &Instance{module: module, functions: map[string]api.Function{}}
	if err := in.create(config, options); err != nil {
		in.Close()
		return nil, err
	}
	return in, nil
}

func (in *Instance) create(config string, options Options) error {
	handle := in.call(witInterface+"#[constructor]options", rand.Uint64())
	set := func(setter string, args []uint64) {
		in.call(witInterface+"#[method]options."+setter, append([]uint64{handle}, args...)...)
	}
	for _, variable := range options.Environment {
		name, value, _ := strings.Cut(variable, "=")
		set("set-env", in.lowerStrings(name, value))
	}
	if options.Pipeline != "" {
		set("select-pipeline", in.lowerStrings(options.Pipeline))
	}
	names, err := invoke(in, "named-files", append(in.lowerStrings(config), handle), func(c *cursor) ([]string, error) {
		return liftResult(c, func(c *cursor) []string { return liftList(c, (*cursor).string) }, liftConfigError)
	})
	if err != nil {
		return err
	}
	for _, name := range names {
		contents, err := options.ReadFile(name)
		if err != nil {
			return err
		}
		set("set-file", append(in.lowerStrings(name), in.lower(contents), uint64(len(contents))))
	}
	processor, err := invoke(in, "create", append(in.lowerStrings(config), handle), func(c *cursor) (uint32, error) {
		return liftResult(c, (*cursor).u32, liftConfigError)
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
		return liftResult(c, liftOutput, liftBatchError)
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

// Report returns the figures and the standing warnings.
func (in *Instance) Report() (Report, error) {
	return invoke(in, "[method]processor.report", []uint64{in.processor}, infallible(liftReport))
}

// MemoryBytes is the size of the instance's memory, which never shrinks.
func (in *Instance) MemoryBytes() uint32 { return in.module.Memory().Size() }

// Close frees the instance's memory.
func (in *Instance) Close() {
	_ = in.module.Close(context.Background()) // Only open files could make it fail, and it has none.
}

func appendTime(args []uint64, now time.Time) []uint64 {
	const some = 1
	return append(args, some, uint64(max(now.UnixNano(), 0)))
}

func infallible[T any](lift func(*cursor) T) func(*cursor) (T, error) {
	return func(c *cursor) (T, error) { return lift(c), nil }
}

// invoke calls a WIT function whose result is in memory, copies the result out, and lets the guest free it.
func invoke[T any](in *Instance, name string, args []uint64, lift func(*cursor) (T, error)) (result T, err error) {
	pointer := in.call(witInterface+"#"+name, args...)
	if in.trap == nil {
		c := cursor{memory: in.module.Memory(), offset: uint32(pointer)}
		result, err = lift(&c)
		in.trap = c.err
		in.call("cabi_post_"+witInterface+"#"+name, pointer)
	}
	if in.trap != nil {
		var none T
		return none, fmt.Errorf("%w: %w", ErrTrapped, in.trap)
	}
	return result, err
}

func (in *Instance) call(export string, args ...uint64) uint64 {
	if in.trap != nil {
		return 0
	}
	function, ok := in.functions[export]
	if !ok {
		// Each look-up makes a new stack, so keep what it returns.
		function = in.module.ExportedFunction(export)
		in.functions[export] = function
	}
	if function == nil {
		in.trap = fmt.Errorf("the module does not export %s", export)
		return 0
	}
	in.trap = function.CallWithStack(context.Background(), args)
	return uint64(uint32(args[0]))
}

// lower copies data into a new allocation, which the function that it is passed to will own.
func (in *Instance) lower(data []byte) (pointer uint64) {
	pointer = in.call("cabi_realloc", 0, 0, 1, uint64(len(data)))
	if in.trap == nil && !in.module.Memory().Write(uint32(pointer), data) {
		in.trap = errOutOfBounds
	}
	return pointer
}

func (in *Instance) lowerStrings(values ...string) (args []uint64) {
	for _, value := range values {
		value = strings.ToValidUTF8(value, "\uFFFD") // The guest takes that on trust.
		args = append(args, in.lower([]byte(value)), uint64(len(value)))
	}
	return args
}
