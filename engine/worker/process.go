package worker

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// At a few gigabytes a second, a runaway allocation overshoots the cap by little in this time.
const watchEvery = 10 * time.Millisecond

// process is one life of the worker.
type process struct {
	child   *exec.Cmd
	control *net.UnixConn
	exited  chan struct{}
	// queries counts those that are running, and started all that ever did.
	queries, started atomic.Int64
	overCap          atomic.Bool
	// hasRun holds the statements of [Query.Setup].
	hasRun    sync.Map
	settingUp sync.Mutex
}

func startProcess(command []string, config Config) (*process, error) {
	encoded, err := json.Marshal(config)
	if err != nil {
		return nil, err
	}
	if err := os.RemoveAll(config.SpillDir); err != nil {
		return nil, err
	}
	control, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	child := exec.Command(command[0], command[1:]...) //nolint:noctx // it lives until it is killed or its socket closes
	// Nothing of the server's environment, where cloud credentials live, is passed on.
	child.Env = []string{configVariable + "=" + string(encoded)}
	child.Dir, child.Stderr, child.ExtraFiles = "/", os.Stderr, []*os.File{theirs}
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := child.Start(); err != nil {
		return nil, errors.Join(fmt.Errorf("start the worker: %w", err), control.Close())
	}
	// If the machine runs out of memory first, the kernel should pick the worker. Not all sandboxes allow this.
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", child.Process.Pid), []byte("1000"), 0)

	p := &process{child: child, control: control, exited: make(chan struct{})}
	go func() {
		err := child.Wait()
		slog.Debug("The worker exited", "error", errors.Join(err, control.Close()))
		close(p.exited)
	}()
	go p.enforce(config.MemoryCap)
	return p, nil
}

func (p *process) enforce(memoryCap int64) {
	ticker := time.NewTicker(watchEvery)
	defer ticker.Stop()
	for {
		select {
		case <-p.exited:
			return
		case <-ticker.C:
			if p.queries.Load() > 0 && p.residentBytes() > memoryCap {
				p.overCap.Store(true)
				p.kill()
			}
		}
	}
}

// residentBytes is zero for a process that has gone. It leaves out the pages of the program's own file: the
// server shares them, and they would take a hundred megabytes of the room that a query needs to spill.
func (p *process) residentBytes() int64 {
	var virtual, resident, shared int64
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", p.child.Process.Pid))
	_, _ = fmt.Sscan(string(status), &virtual, &resident, &shared)
	return (resident - shared) * int64(os.Getpagesize())
}

func (p *process) kill() {
	_ = p.child.Process.Kill() // fails only if it has exited already
	<-p.exited
}

func (p *process) alive() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// dial opens a socket for one query.
func (p *process) dial() (*net.UnixConn, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	if _, _, err := p.control.WriteMsgUnix([]byte{0}, syscall.UnixRights(int(theirs.Fd())), nil); err != nil {
		return nil, errors.Join(&lostError{err}, ours.Close())
	}
	return ours, nil
}
