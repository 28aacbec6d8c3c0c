// Package errs is the vocabulary of failures that every layer shares.
//
// An [Error] says what happened; each protocol chooses its own envelope. Any other error is a fault in
// Tarn, and [From] keeps its text away from clients.
package errs

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"syscall"
)

// Code is the broad kind of a failure.
type Code uint8

// The kinds of failure.
const (
	Internal Code = iota
	Invalid
	Unauthenticated
	Denied
	NotFound
	Exists
	Conflict
	Unsupported
	TooLarge
	Canceled
	Unavailable
	// OutcomeUnknown means that a change may or may not have been committed.
	OutcomeUnknown
	// Throttled means that the caller has asked for more than its share, and that nothing was done.
	Throttled
)

const statusClientClosedRequest = 499

var codes = [...]struct {
	name   string
	status int
}{
	Internal:        {"INTERNAL", http.StatusInternalServerError},
	Invalid:         {"INVALID_ARGUMENT", http.StatusBadRequest},
	Unauthenticated: {"UNAUTHENTICATED", http.StatusUnauthorized},
	Denied:          {"PERMISSION_DENIED", http.StatusForbidden},
	NotFound:        {"NOT_FOUND", http.StatusNotFound},
	Exists:          {"ALREADY_EXISTS", http.StatusConflict},
	Conflict:        {"ABORTED", http.StatusConflict},
	Unsupported:     {"INVALID_ARGUMENT", http.StatusBadRequest},
	TooLarge:        {"RESOURCE_EXHAUSTED", http.StatusRequestEntityTooLarge},
	Canceled:        {"CANCELLED", statusClientClosedRequest},
	Unavailable:     {"TEMPORARILY_UNAVAILABLE", http.StatusServiceUnavailable},
	// Not 503, which clients retry by themselves.
	OutcomeUnknown: {"UNKNOWN", http.StatusInternalServerError},
	Throttled:      {"REQUEST_LIMIT_EXCEEDED", http.StatusTooManyRequests},
}

func (c Code) String() string { return codes[c].name }

// Status is the HTTP status that describes c.
func (c Code) Status() int { return codes[c].status }

// Passing reports whether the same request may succeed shortly.
func (c Code) Passing() bool { return c == Unavailable || c == Throttled }

// Error is a failure that is safe to show to the caller.
type Error struct {
	Code Code
	// Class is Spark's error class where one fits, such as DIVIDE_BY_ZERO.
	Class   string
	Message string
	// Concealed marks a denial that is reported as NotFound. Only the audit log tells them apart.
	Concealed bool
	// Cause is for the server's log, never for the caller.
	Cause error
}

func (e *Error) Error() string { return "[" + e.Class + "] " + e.Message }

func (e *Error) Unwrap() error { return e.Cause }

// Because records what led to e.
func (e *Error) Because(cause error) *Error {
	e.Cause = cause
	return e
}

// New formats an error.
func New(code Code, class, format string, args ...any) *Error {
	return &Error{Code: code, Class: class, Message: fmt.Sprintf(format, args...)}
}

// Invalidf reports bad input under a class of its own.
func Invalidf(class, format string, args ...any) *Error {
	return New(Invalid, class, format, args...)
}

// BadValuef reports a bad field or argument of a request.
func BadValuef(format string, args ...any) *Error {
	return New(Invalid, "INVALID_PARAMETER_VALUE", format, args...)
}

// Unsupportedf names something valid elsewhere that Tarn does not do.
func Unsupportedf(format string, args ...any) *Error {
	return New(Unsupported, "UNSUPPORTED_FEATURE", format+" is not supported.", args...)
}

// Deniedf refuses a caller who may know that the object exists.
func Deniedf(format string, args ...any) *Error {
	return New(Denied, "INSUFFICIENT_PERMISSIONS", format, args...)
}

// Limitf refuses input that is past a stated limit.
func Limitf(format string, args ...any) *Error {
	return New(TooLarge, "LIMIT_EXCEEDED", format, args...)
}

// Throttledf refuses a caller who is past a limit on its own load.
func Throttledf(format string, args ...any) *Error {
	return New(Throttled, "TOO_MANY_REQUESTS", format+" Try again shortly.", args...)
}

// Overloadedf refuses a caller because all together are past a limit.
func Overloadedf(format string, args ...any) *Error {
	return New(Unavailable, "SERVER_OVERLOADED", format+" Try again shortly.", args...)
}

// From returns the form of a non-nil err that a caller may see.
func From(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return Limitf("The request body is larger than %d bytes.", tooLarge.Limit)
	}
	if errors.Is(err, context.Canceled) {
		return New(Canceled, "OPERATION_CANCELED", "The operation was canceled.").Because(err)
	}
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return New(Unavailable, "DISK_FULL", "The server's disk is full.").Because(err)
	}
	return New(Internal, "INTERNAL_ERROR", "Tarn met an unexpected fault. The server's log has the details.").Because(err)
}

// Is reports whether err carries code.
func Is(err error, code Code) bool { return err != nil && From(err).Code == code }

// Ignore returns nil if err carries code, and err otherwise.
func Ignore(err error, code Code) error {
	if Is(err, code) {
		return nil
	}
	return err
}
