// Package rig runs spansieve's real hosts on loopback, with senders before them and a backend
// behind, for the end-to-end tests, the benchmark and the soak.
package rig

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// patience bounds every wait. It is long because it only has to end a hang, on however busy a machine.
const patience = 3 * time.Minute

// Root is the repository that holds the working directory. Hosts run there, as the docs have users do.
var Root = sync.OnceValue(func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "collector", "builder.yaml")); err == nil {
			return dir
		}
	}
	return "."
})

// Path resolves a path that starts at the repository's root.
func Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(Root(), path)
}

// Command runs a program of the repository, such as dist/spansieve, in its root.
func Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(Path(program), args...)
	cmd.Dir = Root()
	return cmd
}

// Until waits for check to pass, and returns its last error if it never does.
func Until(check func() error) error {
	deadline := time.Now().Add(patience)
	for {
		err := check()
		if err == nil || errors.Is(err, errExited) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
}

var (
	firstPort  = 20000 + rand.Int32N(10000)
	portsTaken atomic.Int32
)

// FreeAddress returns a loopback address that nothing listens on. Its port is below the range that
// outgoing connections draw from, so none can take it before the host does.
func FreeAddress() string {
	for {
		address := fmt.Sprintf("127.0.0.1:%d", firstPort+portsTaken.Add(1))
		if listener, err := net.Listen("tcp", address); err == nil {
			listener.Close()
			return address
		}
	}
}

var errExited = errors.New("the process has exited")

// Process is a running server whose output is kept.
type Process struct {
	cmd    *exec.Cmd
	exited chan struct{}
	mu     sync.Mutex
	log    []byte
}

// Start runs cmd, and waits until its log matches ready.
func Start(cmd *exec.Cmd, ready string) (*Process, error) {
	p := &Process{cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = p, p
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("%w; `make collector-e2e` builds all that is needed", err)
	}
	go func() {
		_ = cmd.Wait() // Stop reads the outcome from ProcessState.
		close(p.exited)
	}()
	if err := p.AwaitLog(ready); err != nil {
		p.Kill()
		return nil, err
	}
	return p, nil
}

func (p *Process) Write(output []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.log = append(p.log, output...)
	return len(output), nil
}

// Log is all that the process has printed so far.
func (p *Process) Log() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return string(p.log)
}

// AwaitLog waits until the log matches a regular expression.
func (p *Process) AwaitLog(pattern string) error {
	wanted := regexp.MustCompile(pattern)
	return Until(func() error {
		state := errors.New("the process is running")
		select {
		case <-p.exited:
			state = errExited
		default:
		}
		if log := p.Log(); !wanted.MatchString(log) {
			return fmt.Errorf("%w, and its log has no %q:\n%s", state, pattern, log)
		}
		return nil
	})
}

// Stop sends SIGTERM, and expects a clean exit.
func (p *Process) Stop() error {
	if err := p.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.Kill()
	}
	if !p.cmd.ProcessState.Success() {
		return fmt.Errorf("%s after SIGTERM:\n%s", p.cmd.ProcessState, p.Log())
	}
	return nil
}

// Kill ends the process, if it still runs.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.exited
}

// CPUTime is what the process has used so far, or in all if it has exited.
func (p *Process) CPUTime() (time.Duration, error) {
	select {
	case <-p.exited:
		return p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime(), nil
	default:
	}
	times, err := (&process.Process{Pid: int32(p.cmd.Process.Pid)}).Times()
	if err != nil {
		return 0, err
	}
	return time.Duration((times.User + times.System) * float64(time.Second)), nil
}
