package postgres

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// Postgres reaches its folder through an inherited descriptor. Its account then needs no way
	// through the parents, and the socket's path stays under the limit of 107 bytes.
	inheritedDir = "/proc/self/fd/3"
	startTimeout = 5 * time.Minute // crash recovery can be slow
	// A killed Tarn leaves a Postgres that is still shutting down, so early exits are retried.
	maxFailedStarts = 40
	restartDelay    = 250 * time.Millisecond
)

// Private is a supervised Postgres that listens only on a socket in its own closed folder.
type Private struct {
	dir, log *os.File
	programs string
	account  *syscall.Credential
	stop     context.CancelFunc
	stopped  chan struct{}
}

// StartPrivate runs the cluster in dir, creating it at first use, and returns once it accepts connections.
func StartPrivate(ctx context.Context, dir string) (_ *Private, err error) {
	p := &Private{stopped: make(chan struct{})}
	if p.account, err = serverAccount(); err != nil {
		return nil, err
	}
	if err := p.open(dir); err != nil {
		return nil, err
	}
	if err := p.initialize(ctx); err != nil {
		return nil, errors.Join(err, p.dir.Close(), p.log.Close())
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	p.stop = stop
	exits := make(chan struct{}, maxFailedStarts)
	go p.supervise(running, exits)
	if err := p.await(ctx, exits); err != nil {
		return nil, errors.Join(fmt.Errorf("start PostgreSQL (see %s): %w", p.log.Name(), err), p.Close())
	}
	return p, nil
}

// URL connects to the cluster for as long as this process runs.
func (p *Private) URL() string {
	return fmt.Sprintf("host=/proc/%d/fd/%d/data port=5432 user=tarn dbname=postgres sslmode=disable", os.Getpid(), p.dir.Fd())
}

// Close shuts the cluster down cleanly.
func (p *Private) Close() error {
	p.stop()
	<-p.stopped
	return errors.Join(p.dir.Close(), p.log.Close())
}

func (p *Private) open(dir string) (err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if p.account != nil {
		// A folder that was copied or restored belongs to whoever copied it.
		err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if err == nil {
				err = os.Lchown(path, int(p.account.Uid), int(p.account.Gid))
			}
			if errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	if p.log, err = os.OpenFile(dir+".log", os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600); err != nil {
		return err
	}
	p.dir, err = os.Open(dir)
	return err
}

// initialize picks the programs that match the cluster, and creates the cluster if there is none.
func (p *Private) initialize(ctx context.Context) (err error) {
	data := filepath.Join(p.dir.Name(), "data")
	if p.programs, err = ProgramsFor(ctx, p.dir.Name()); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(data, "PG_VERSION")); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// Built aside and renamed, so that an interrupted first start leaves no half-made cluster.
	if err := os.RemoveAll(data + ".new"); err != nil {
		return err
	}
	initdb := p.command(ctx, "initdb", "-D", inheritedDir+"/data.new",
		"--username=tarn", "--auth=trust", "--encoding=UTF8", "--locale=C", "--data-checksums")
	if err := initdb.Run(); err != nil {
		return fmt.Errorf("create the database (see %s): %w", p.log.Name(), err)
	}
	return errors.Join(os.Rename(data+".new", data), p.dir.Sync())
}

func (p *Private) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(p.programs, program), args...)
	cmd.Dir, cmd.Env = "/", []string{"LC_ALL=C", "TZ=UTC"}
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = p.log, p.log, []*os.File{p.dir}
	// SIGINT is Postgres' fast, clean shutdown. Its own process group keeps Ctrl-C for Tarn alone.
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: p.account, Pdeathsig: syscall.SIGINT, Setpgid: true}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGINT) }
	return cmd
}

func (p *Private) supervise(ctx context.Context, exits chan<- struct{}) {
	// Pdeathsig fires when the spawning thread exits, so this thread must outlive the child.
	runtime.LockOSThread()
	defer close(p.stopped)
	for {
		err := p.command(ctx, "postgres", "-D", inheritedDir+"/data", "-h", "", "-k", ".", "-c", "log_checkpoints=off").Run()
		if ctx.Err() != nil {
			return
		}
		slog.Warn("PostgreSQL exited; starting it again", "error", err, "log", p.log.Name())
		select {
		case exits <- struct{}{}:
		default:
		}
		time.Sleep(restartDelay)
	}
}

func (p *Private) await(ctx context.Context, exits chan struct{}) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		conn, err := pgconn.Connect(ctx, p.URL())
		if err == nil {
			return conn.Close(ctx)
		}
		if ctx.Err() != nil || len(exits) == cap(exits) {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// ProgramsFor returns the folder of the programs that run the private cluster in dir, or would create it.
func ProgramsFor(ctx context.Context, dir string) (string, error) {
	version, err := os.ReadFile(filepath.Join(dir, "data", "PG_VERSION"))
	if errors.Is(err, fs.ErrNotExist) {
		return findPrograms(ctx, 0)
	}
	major, parseErr := strconv.Atoi(strings.TrimSpace(string(version)))
	if err := errors.Join(err, parseErr); err != nil {
		return "", fmt.Errorf("read the version of the database in %s: %w", dir, err)
	}
	return findPrograms(ctx, major)
}
