package worker

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"strings"
	"syscall"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"tarn/format/patch"
	"tarn/format/record"
)

const (
	controlDescriptor = 3
	configVariable    = "TARN_WORKER_CONFIG"
)

// Session is the engine as one query uses it.
type Session interface {
	Load(ctx context.Context, table string, types []string, batches array.RecordReader) error
	LoadDeletions(key int64, batches array.RecordReader) error
	KeepFooters(ctx context.Context) error
	Query(ctx context.Context, sql string, begin func(*arrow.Schema), emit func(arrow.RecordBatch) error) error
	Close()
}

// verbs has what the statements need that are not the engine's.
type verbs struct {
	patcher *patch.Patcher
	open    record.Opener
}

// Serve answers the supervisor's queries with sessions of the engine that open starts.
func Serve(ctx context.Context, open func(Config) (func() (Session, error), error)) error {
	var config Config
	if err := json.Unmarshal([]byte(os.Getenv(configVariable)), &config); err != nil {
		return errors.New("the worker is started by the server, not by hand")
	}
	control, err := adopt(controlDescriptor)
	if err != nil {
		return err
	}
	if err := yieldCPU(); err != nil {
		slog.Warn("Queries will compete with requests for the CPU", "error", err)
	}
	connect, err := open(config)
	if err != nil {
		return err
	}
	own := verbs{patch.New(config.MemoryCap / patchShare), config.Opener()}
	for {
		conn, err := receive(control)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		go answer(ctx, conn, connect, own)
	}
}

func receive(control *net.UnixConn) (*net.UnixConn, error) {
	rights := make([]byte, syscall.CmsgSpace(4))
	_, size, _, _, err := control.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil {
		return nil, err
	}
	messages, err := syscall.ParseSocketControlMessage(rights[:size])
	if err != nil || len(messages) != 1 {
		return nil, fmt.Errorf("no socket came with the request: %w", errors.Join(err, io.EOF))
	}
	descriptors, err := syscall.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	return adopt(descriptors[0])
}

// answer ignores errors of its own socket: they mean that the supervisor has stopped listening.
func answer(ctx context.Context, conn *net.UnixConn, connect func() (Session, error), own verbs) {
	defer conn.Close()
	out := bufio.NewWriterSize(conn, bufferSize)
	stream := ipc.NewWriter(out, ipc.WithSchema(arrow.NewSchema(nil, nil)))
	session, err := connect()
	if err == nil {
		defer session.Close()
		err = execute(ctx, session, own, bufio.NewReaderSize(conn, bufferSize),
			func(schema *arrow.Schema) { stream = ipc.NewWriter(out, ipc.WithSchema(schema)) },
			func(batch arrow.RecordBatch) error { return stream.Write(batch) })
	}
	var end trailer
	if err != nil {
		end.Error = err.Error()
	}
	_ = errors.Join(stream.Close(), json.NewEncoder(out).Encode(end), out.Flush())
}

func execute(
	ctx context.Context, session Session, own verbs, in *bufio.Reader, begin func(*arrow.Schema), emit func(arrow.RecordBatch) error,
) error {
	var asked request
	if err := readLine(in, &asked); err != nil {
		return err
	}
	for _, input := range asked.Inputs {
		batches, err := ipc.NewReader(in)
		if err != nil {
			return err
		}
		if input.DeletionsKey != 0 {
			err = session.LoadDeletions(input.DeletionsKey, batches)
		} else {
			err = session.Load(ctx, input.Table, input.Types, batches)
		}
		if batches.Release(); err != nil {
			return err
		}
	}
	if asked.KeepFooters {
		if err := session.KeepFooters(ctx); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		_, _ = in.ReadByte() // returns only when either end closes
		cancel()
	}()
	if request, isPatch := strings.CutPrefix(asked.SQL, patchVerb); isPatch {
		return answerPatch(ctx, own.patcher, request, begin, emit)
	}
	if job, isSurvey := strings.CutPrefix(asked.SQL, surveyVerb); isSurvey {
		return answerSurvey(ctx, own.open, job, begin, emit)
	}
	return session.Query(ctx, asked.SQL, begin, emit)
}
