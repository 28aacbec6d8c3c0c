// Package harness runs the real tarn program on loopback, for tests and benchmarks.
package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"tarn/internal/client"
)

// Binary is $TARN_BIN, or else a build of this checkout in its bin folder.
var Binary = sync.OnceValue(func() string {
	if built := os.Getenv("TARN_BIN"); built != "" {
		return built
	}
	module, err := exec.CommandContext(context.Background(), "go", "env", "GOMOD").Output()
	if err != nil {
		panic(err)
	}
	binary := filepath.Join(filepath.Dir(string(module)), "bin", "tarn")
	if output, err := exec.CommandContext(context.Background(), "go", "build", "-o", binary, "tarn/cmd/tarn").CombinedOutput(); err != nil {
		panic(string(output))
	}
	return binary
})

// Process is one tarn serve.
type Process struct {
	DataDir, URL string
	Flags        []string
	// Env is added to the server's environment.
	Env []string

	cmd    *exec.Cmd
	exited chan error
	// earlier is what it printed before it last started.
	earlier string
}

// Start runs the server, or runs it again, and waits until it is ready.
func (p *Process) Start(ctx context.Context) error {
	if p.URL == "" {
		port, err := ReservePort()
		if err != nil {
			return err
		}
		p.URL = "http://127.0.0.1:" + port
	}
	p.earlier += p.Log()
	log, err := os.Create(p.DataDir + ".log")
	if err != nil {
		return err
	}
	defer log.Close()
	args := append([]string{"serve", "--data-dir", p.DataDir, "--listen", strings.TrimPrefix(p.URL, "http://")}, p.Flags...)
	p.cmd, p.exited = exec.CommandContext(context.WithoutCancel(ctx), Binary(), args...), make(chan error, 1)
	p.cmd.Stdout, p.cmd.Stderr = log, log
	p.cmd.Env = append(append(os.Environ(), "AWS_EC2_METADATA_DISABLED=true"), p.Env...)
	if err := p.cmd.Start(); err != nil {
		return err
	}
	go func(cmd *exec.Cmd, exited chan error) {
		exited <- cmd.Wait()
		close(exited)
	}(p.cmd, p.exited)
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for (&client.Client{URL: p.URL}).Do(ctx, "GET", "/readyz", nil, nil) != nil {
		select {
		case err := <-p.exited:
			return fmt.Errorf("the server exited (%w): %s", err, p.Log())
		case <-ctx.Done():
			return errors.Join(fmt.Errorf("the server is not ready: %s", p.Log()), p.Stop(syscall.SIGKILL))
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}

// Stop signals the server, if it is running, and returns how it exited.
func (p *Process) Stop(signal syscall.Signal) error {
	_ = p.cmd.Process.Signal(signal) // fails only if it has exited
	return <-p.exited
}

// PID is the server's process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Log is what the server has printed since it last started.
func (p *Process) Log() string {
	content, _ := os.ReadFile(p.DataDir + ".log") // no file is an empty log
	return string(content)
}

// WholeLog is [Process.Log] since the first start.
func (p *Process) WholeLog() string { return p.earlier + p.Log() }

// Races returns what a build with -race has reported. The log is the only witness: a worker is always killed, so it has
// no exit status, and its empty environment cannot hold GORACE.
func (p *Process) Races() error {
	if reports := raceReport.FindAllString(p.WholeLog(), -1); reports != nil {
		return errors.New(strings.Join(reports, "\n"))
	}
	return nil
}

var raceReport = regexp.MustCompile(`(?s)WARNING: DATA RACE.*?(==================|$)`)

// AdminToken reads the token that the first start wrote.
func (p *Process) AdminToken() (string, error) {
	secret, err := os.ReadFile(filepath.Join(p.DataDir, "admin.token"))
	return strings.TrimSpace(string(secret)), err
}
