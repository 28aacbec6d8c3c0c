package importer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
)

// refusal is a source's answer other than 200. Its methods are those that the SDK's retry rules ask for.
type refusal struct {
	status  int
	Type    string `json:"__type"`
	Message string `json:"message"`
}

func (r *refusal) Error() string {
	return strings.TrimSpace(cmp.Or(r.ErrorCode(), http.StatusText(r.status)) + ": " + r.Message)
}

func (r *refusal) ErrorCode() string { return r.Type[strings.LastIndexByte(r.Type, '#')+1:] }

func (r *refusal) HTTPStatusCode() int { return r.status }

// sources gives up on a request that hangs, which persevere then repeats.
var sources = &http.Client{Timeout: sourceTimeout}

const sourceTimeout = 2 * time.Minute

// exchange sends a request to a source, and decodes its JSON answer.
func exchange(request *http.Request, out any) error {
	request.Header.Set("User-Agent", "tarn-import")
	response, err := sources.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		refused := &refusal{status: response.StatusCode}
		_ = json.NewDecoder(response.Body).Decode(refused) // the status alone will do
		return refused
	}
	if err := json.NewDecoder(response.Body).Decode(out); err != nil {
		return fmt.Errorf("%s did not answer with the JSON of a catalog: %w", request.URL.Host, err)
	}
	return nil
}

var retries = retry.NewStandard(func(o *retry.StandardOptions) {
	o.Retryables = append(o.Retryables, retry.RetryableHTTPStatusCode{Codes: map[int]struct{}{http.StatusTooManyRequests: {}}})
})

// A source that throttles is there, and worth more patience than one that does not answer.
const maxAttempts, maxRefusedAttempts = 3, 8

// persevere repeats a read that was throttled, or met a passing fault.
func persevere(ctx context.Context, read func() error) error {
	for attempt := 1; ; attempt++ {
		err := read()
		_, refused := errors.AsType[*refusal](err)
		if err == nil || !retries.IsErrorRetryable(err) || attempt >= maxRefusedAttempts || attempt >= maxAttempts && !refused {
			return err
		}
		delay, _ := retries.RetryDelay(attempt-1, err) // without one, it tries at once
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(delay):
		}
	}
}
