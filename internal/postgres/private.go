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
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// Postgres reaches its folder through an inherited descriptor. Its account then needs no way
	// through the parents, and the socket's path stays under the limit of 107 bytes.
	inheritedDir = "/proc/self/fd/3"
	dataFolder   = "data"
	startTimeout = 5 * time.Minute // crash recovery can be slow
	// A killed Tarn leaves a Postgres that is still shutting down, so early exits are retried.
	maxFailedStarts = 40
	restartDelay    = 250 * time.Millisecond
)

// Private is a supervised Postgres that listens only on a socket in its own closed folder.
type Private struct {
	dir, log *os.File
	account  *syscall.Credential
	plan     Plan
	// data is the cluster's folder in dir. Its server gets env and settings besides the usual ones.
	data          string
	env, settings []string
	halt          func()
}

// StartPrivate runs the cluster in dir, and returns once it accepts connections. It first creates or upgrades it, if need be.
func StartPrivate(ctx context.Context, dir string) (_ *Private, err error) {
	p := &Private{data: dataFolder}
	if p.account, err = serverAccount(); err != nil {
		return nil, err
	}
	if p.plan, err = PlanFor(ctx, dir); err != nil {
		return nil, err
	}
	if err := p.open(dir); err != nil {
		return nil, err
	}
	if p.plan.Stored == 0 {
		err = p.create(ctx)
	} else if p.plan.Stored != p.plan.Major {
		if err = p.upgrade(ctx); err != nil {
			err = fmt.Errorf("upgrade the database, which installing PostgreSQL %d would make needless: %w", p.plan.Stored, err)
		}
	}
	if err == nil {
		err = p.start(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, p.dir.Close(), p.log.Close())
	}
	return p, nil
}

func (p *Private) start(ctx context.Context) error {
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	exits, stopped := make(chan struct{}, maxFailedStarts), make(chan struct{})
	p.halt = func() { stop(); <-stopped }
	go func() {
		defer close(stopped)
		p.supervise(running, exits)
	}()
	if err := p.await(ctx, exits); err != nil {
		p.halt()
		return fmt.Errorf("start PostgreSQL (see %s): %w", p.log.Name(), err)
	}
	return nil
}

// URL connects to the cluster for as long as this process runs.
func (p *Private) URL() string {
	return fmt.Sprintf("host=/proc/%d/fd/%d/%s port=5432 user=tarn dbname=postgres sslmode=disable", os.Getpid(), p.dir.Fd(), p.data)
}

// Close shuts the cluster down cleanly.
func (p *Private) Close() error {
	p.halt()
	return errors.Join(p.dir.Close(), p.log.Close())
}

func (p *Private) open(dir string) (err error) {
	// A folder that was copied or restored belongs to whoever copied it.
	if err := errors.Join(os.MkdirAll(dir, 0o700), p.giveToAccount(dir)); err != nil {
		return err
	}
	if p.log, err = os.OpenFile(dir+".log", os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600); err != nil {
		return err
	}
	p.dir, err = os.Open(dir)
	return err
}

func (p *Private) giveToAccount(dir string) error {
	if p.account == nil {
		return nil
	}
	return filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err == nil {
			err = os.Lchown(path, int(p.account.Uid), int(p.account.Gid))
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

// create builds the cluster aside and renames it, so that an interrupted first start leaves no half-made one.
func (p *Private) create(ctx context.Context) error {
	draft, err := p.newCluster(ctx)
	if err != nil {
		return err
	}
	return errors.Join(os.Rename(filepath.Join(p.dir.Name(), draft.data), filepath.Join(p.dir.Name(), p.data)), p.dir.Sync())
}

// newCluster makes an empty one beside p's.
func (p *Private) newCluster(ctx context.Context) (*Private, error) {
	draft := *p
	draft.data += ".new"
	if err := os.RemoveAll(filepath.Join(p.dir.Name(), draft.data)); err != nil {
		return nil, err
	}
	initdb := p.command(ctx, "initdb", "-D", inheritedDir+"/"+draft.data,
		"--username=tarn", "--auth=trust", "--encoding=UTF8", "--locale=C", "--data-checksums")
	if err := initdb.Run(); err != nil {
		return nil, fmt.Errorf("create the database (see %s): %w", p.log.Name(), err)
	}
	return &draft, nil
}

func (p *Private) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(p.plan.Programs, program), args...)
	cmd.Dir, cmd.Env = "/", append([]string{"LC_ALL=C", "TZ=UTC"}, p.env...)
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = p.log, p.log, []*os.File{p.dir}
	// SIGINT is Postgres' fast, clean shutdown. Its own process group keeps Ctrl-C for Tarn alone.
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: p.account, Pdeathsig: syscall.SIGINT, Setpgid: true}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGINT) }
	return cmd
}

func (p *Private) supervise(ctx context.Context, exits chan<- struct{}) {
	// Pdeathsig fires when the spawning thread exits, so this thread must outlive the child.
	runtime.LockOSThread()
	args := append([]string{"-D", inheritedDir + "/" + p.data, "-h", "", "-k", ".", "-c", "log_checkpoints=off"}, p.settings...)
	for {
		err := p.command(ctx, "postgres", args...).Run()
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
