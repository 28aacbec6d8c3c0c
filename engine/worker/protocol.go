// Package worker runs the execution engine in a supervised child process, so that a crash, a corrupt
// file or a runaway allocation fails queries and never the server.
//
// [Supervisor] is the server's end and [Serve] the child's. They share one socket pair that has no name.
// For each query the supervisor passes the child a fresh socket over it, on which go:
//
//	request  a JSON line, then an Arrow stream for each input
//	reply    an Arrow stream, then a JSON line with the error, if any
//
// Closing a query's socket cancels it; closing the shared one ends the child.
package worker

import (
	"bufio"
	"encoding/json"
	"errors"
	"net"
	"os"
	"syscall"
)

const bufferSize = 64 << 10

// Config confines a worker. It holds no secrets.
type Config struct {
	// Dirs are the only folders that queries can read and write.
	Dirs     []string
	SpillDir string
	// MemoryCap is the resident size, in bytes, at which the worker is killed.
	MemoryCap int64
}

type request struct {
	SQL         string
	Inputs      []inputHeader
	KeepFooters bool
}

type inputHeader struct {
	Table string
	Types []string
	// DeletionsKey is set instead of the others for [Deletions].
	DeletionsKey int64
}

type trailer struct{ Error string }

func readLine(reader *bufio.Reader, into any) error {
	line, err := reader.ReadBytes('\n')
	if err != nil {
		return err
	}
	return json.Unmarshal(line, into)
}

// socketPair returns this process's end, and the end to hand over and then close.
func socketPair() (*net.UnixConn, *os.File, error) {
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	theirs := os.NewFile(uintptr(ends[1]), "worker")
	ours, err := adopt(ends[0])
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return ours, theirs, nil
}

func adopt(descriptor int) (*net.UnixConn, error) {
	file := os.NewFile(uintptr(descriptor), "worker")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	// With the default, the two ends would wake each other for every other batch.
	return conn.(*net.UnixConn), conn.(*net.UnixConn).SetWriteBuffer(1 << 20)
}
